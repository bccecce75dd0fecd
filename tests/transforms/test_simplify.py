"""What of `anf-simplify` and its passes does not show in a lit test."""

import pytest
from xdsl.utils.exceptions import PassFailedException

from support.corpus import SHARED, needs_corpus
from support.counting import node_count
from support.differential import snapshot
from support.mlir import parse, run_passes
from xdsl_anf.dialect import CallOp, PrimitiveOp, Provenance, SourceLine
from xdsl_anf.dialect.layers import Layers
from xdsl_anf.dialect.sources import users_line
from xdsl_anf.driver import load


def ops(module, kind):
    return [op for op in module.walk() if isinstance(op, kind)]


def graph(name, parameters, *lines):
    visibility = "" if name == "main" else "private"
    return f"anf.graph {visibility} @{name}({parameters}) {{\n{' '.join(lines)}\n}}\n"


def calls_twice(name, callee):
    return graph(
        name,
        "%x",
        f"%f = anf.closure @{callee} %a = anf.call %f(%x) %b = anf.call %f(%a)",
        "anf.return %b",
    )


SINE = graph("g0", "%x", '%y = anf.primitive "Sin"(%x) anf.return %y')


def test_a_tree_of_calls_does_not_explode():
    levels = [calls_twice(f"g{n + 1}", f"g{n}") for n in range(39)]
    module = parse(calls_twice("main", "g39") + SINE + "".join(levels))
    assert node_count(run_passes(module, "anf-inline")) < 1000
    once = snapshot(module)
    assert snapshot(run_passes(module, "anf-inline")) == once


def test_a_constant_is_counted_down_a_nest_deeper_than_the_limit_on_rounds():
    def level(name, inner):
        return graph(
            name,
            "%c, %k",
            '%one = anf.constant 1 %next = anf.primitive "ScalarAdd"(%k, %one)',
            f"%g = anf.closure @{inner} %f = anf.partial(%g, %c, %next)",
            "%arm = anf.switch(%c, %f, %c) %r = anf.call %arm() anf.return %r",
        )

    main = graph(
        "main",
        "%c",
        "%k = anf.constant 0 %f = anf.closure @g0 %r = anf.call %f(%c, %k)",
        "anf.return %r",
    )
    levels = "".join(level(f"g{n}", f"g{n + 1}") for n in range(100))
    module = parse(main + levels + graph("g100", "%c, %k", "anf.return %k"))
    assert ops(run_passes(module, "anf-fold"), PrimitiveOp) == []


@pytest.mark.parametrize(
    ("file", "lines", "layers"),
    [
        ("net.py", [1, 1], ["own", "own"]),
        ("site-packages/mindspore/ops/math.py", [10, 11], ["first", "second"]),
    ],
    ids=["the user's function keeps its own", "a library's gets the caller's"],
)
def test_inlined_nodes_have_a_source_line_and_a_layer(file, lines, layers):
    def place(scope, source):
        return Provenance(scope=scope, trail=(source,)).to_location()

    module = parse(calls_twice("main", "g0") + SINE)
    scope = "Default/own-Cell" if file == "net.py" else "Default"
    ops(module, PrimitiveOp)[0].location = place(scope, SourceLine(file, 1))
    for line, (call, name) in enumerate(
        zip(ops(module, CallOp), ("first", "second"), strict=True), 10
    ):
        call.location = place(f"Default/{name}-Cell", SourceLine("net.py", line))

    nodes = ops(run_passes(module, "anf-inline"), PrimitiveOp)
    assert [users_line(node).line for node in nodes] == lines
    assert [node.provenance.source.file for node in nodes] == [file, file]
    assert list(map(Layers().of, nodes)) == layers


@needs_corpus
@pytest.mark.parametrize("passes", ["anf-simplify", "anf-dce{specialize=true}"])
def test_a_seeded_generator_is_not_copied(passes):
    module = run_passes(load(SHARED / "faults/wrong/dropout_twice.mindir"), passes)
    names = [op.prim.prim_name for op in ops(module, PrimitiveOp)]
    assert sum(name.startswith("Dropout") for name in names) == 1


def test_a_negative_limit_is_refused():
    with pytest.raises(PassFailedException, match="max_growth cannot be negative"):
        run_passes(parse(SINE), "anf-inline{max_growth=-1}")
