"""A module's MindSpore version, and with it its arithmetic, survives each format."""

import pytest
from xdsl.utils.exceptions import DiagnosticException

from support.mlir import parse
from xdsl_anf import dialect as anf
from xdsl_anf.driver import apply_passes, load, save, to_text
from xdsl_anf.evaluator import run


def remainder(record="", spelling=""):
    return parse(f"""
    builtin.module attributes {{{record}}} {{
      anf.graph @main(%a : i64) {{
        %three = anf.constant 3 : i64
        %r = anf.primitive "ScalarMod"(%a, %three) {spelling} : i64
        anf.return %r
      }}
    }}""")


CASES = [
    ("", "", -1),
    ("", "<prim_type = #anf.none>", 2),
    ('anf.version = "1.x"', "", -1),
    ('anf.version = "1.x"', "<prim_type = #anf.none>", -1),
    ('anf.version = "1.x"', '<kind = "PrimFunc", prim_type = #anf.none>', 2),
    ('anf.version = "2.x"', "", 2),
]


@pytest.mark.parametrize("format", ["mlir", "dat", "ir"])
@pytest.mark.parametrize(("record", "spelling", "expected"), CASES)
def test_arithmetic_survives_text(record, spelling, expected, format, tmp_path):
    module = remainder(record, spelling)
    assert run(module, [-7]).value == expected
    save(module, tmp_path / f"m.{format}")
    assert run(load(tmp_path / f"m.{format}"), [-7]).value == expected


@pytest.mark.parametrize(("record", "spelling", "expected"), CASES)
def test_folding_follows_the_record(record, spelling, expected):
    text = to_text(remainder(record, spelling), "mlir", locations=False)
    text = text.replace("(%a, ", "(%seven, ").replace(
        "%three =", "%seven = anf.constant -7 : i64\n%three ="
    )
    for passes in ("canonicalize", "anf-infer{fold=true}"):
        module = parse(text)
        apply_passes(module, passes)
        assert "ScalarMod" not in to_text(module, "mlir")
        assert run(module, [0]).value == expected


def test_an_ir_dump_of_1x_is_known_by_its_header(tmp_path):
    text = to_text(remainder('anf.version = "2.x"'), "ir")
    path = tmp_path / "old.ir"
    path.write_text(text.replace("# IR entry:", "#IR entry      :"))
    assert anf.version_of(load(path)) is anf.Version.V1


def test_a_wrong_record_is_refused():
    with pytest.raises(DiagnosticException, match="version is"):
        run(remainder('anf.version = "3"'), [1])
