"""Prints coverage.md, the table of what each exporter does with each primitive."""

from xdsl_anf.evaluator.primitives.assignments import assign
from xdsl_anf.evaluator.primitives.registry import built_ins
from xdsl_anf.transforms.export.decompositions import decompositions
from xdsl_anf.transforms.export.linalg.rules import RULES as LINALG
from xdsl_anf.transforms.export.onnx.rules import RULES as ONNX

INTRODUCTION = """\
# Primitives that can be exported

What [the ONNX exporter](formats/onnx.md) and [`convert-anf-to-linalg`](linalg.md) do
with each primitive:

- **rule**: the exporter has a rule of its own for it.
- **decomposed**: it is rewritten into simpler primitives, which both exporters share.
  Where a rule cannot honour an option or a dtype, the decomposition is tried too.
- **-**: it is refused by name. So is a primitive that is not listed, unless
  `anf-simplify` removes it first, as it does with constants and containers.

A rule or a decomposition may still refuse some options, dtypes or unknown sizes.
`python docs/coverage.py > docs/coverage.md` writes this page.

| primitive | other names | ONNX | linalg |
|---|---|---|---|"""


def treatment(definition, rules):
    if definition.view and definition.pure:
        definition = definition.pure
    if definition in rules or definition is assign:
        return "rule"
    return "decomposed" if definition in decompositions() else "-"


def page():
    lines = [INTRODUCTION]
    for each in sorted(
        set(built_ins().values()), key=lambda each: (each.name.lower(), each.name)
    ):
        cells = [treatment(each, rules) for rules in (ONNX, LINALG)]
        if cells != ["-", "-"]:
            row = " | ".join([each.name, ", ".join(each.aliases), *cells])
            lines.append(f"| {row} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(page())
