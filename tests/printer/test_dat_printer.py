"""The `.dat` printer's Python API, and that any module reads back with its meaning."""

import random
from io import StringIO

import pytest
from xdsl.dialects.builtin import i64

from support.dat_dumps import dat_text
from support.mlir import parse, show
from xdsl_anf.dialect import (
    CallOp,
    ClosureOp,
    ConstantOp,
    FaultError,
    GraphOp,
    MakeTupleOp,
    OpaqueAttr,
    OpaqueType,
    PrimitiveAttr,
    PrimitiveOp,
    Provenance,
    ReturnOp,
    SourceLine,
    entry_of,
    graphs_of,
    make_module,
)
from xdsl_anf.evaluator import run
from xdsl_anf.printer.dat import AnfTarget, print_dat
from xdsl_anf.reader.dat import read_dat
from xdsl_anf.transforms.analysis.free_variables import find_origins
from xdsl_anf.transforms.closures import captures_to_partials


def random_program(rng):
    """Graphs that call later ones, through closures that bind any values."""
    shapes = [(0, 2)] + [(rng.randint(0, 3), rng.randint(0, 1)) for _ in range(4)]
    graphs = []
    for index, (captures, parameters) in enumerate(shapes):
        graph = GraphOp(
            f"g{index}",
            [i64] * (captures + parameters),
            captures=captures,
            public=not index,
        )
        ops = [ConstantOp(rng.randint(1, 99))]
        values = [*graph.arguments, ops[0].result]
        for _ in range(rng.randint(1, 4)):
            target = rng.randint(index + 1, len(shapes) + 1)
            if target < len(shapes):
                bound, passed = (rng.choices(values, k=n) for n in shapes[target])
                ops.append(ClosureOp(f"g{target}", bound))
                ops.append(CallOp(ops[-1], passed))
            else:
                ops.append(MakeTupleOp(rng.choices(values, k=2)))
            # Nodes that print alike must not be mixed up.
            ops[-1].location = Provenance("same").to_location()
            values.append(ops[-1].result)
        result = MakeTupleOp(rng.choices(values, k=3))
        graph.block.add_ops([*ops, result, ReturnOp(result)])
        graphs.append(graph)
    return make_module(graphs, graphs[0])


def result_of(module):
    module.verify()
    return run(module, [100, 200]).value


def test_any_closures_read_back_with_their_meaning():
    forms = set()
    for seed in range(100):
        module = random_program(random.Random(seed))
        before, expected = show(module), result_of(module)
        text = dat_text(module)
        assert result_of(read_dat(text)) == expected, seed
        assert dat_text(read_dat(text)) == text, seed
        captures_to_partials(converted := module.clone())
        assert not any(graph.capture_count for graph in graphs_of(converted).values())
        assert result_of(converted) == expected, seed
        assert show(module) == before
        forms.update(form for form in ("$(", "[fg_") if form in text)
        if find_origins(module)[1]:
            forms.add("a capture that becomes a parameter")
    assert len(forms) == 3


@pytest.mark.parametrize(
    "text",
    [
        *(
            "",
            " ",
            "a b",
            "%1",
            '"',
            "a, b",
            "(",
            "]",
            "a = b",
            "x):",
            "/#",
            "#",
            "----> 1",
        ),
        *(
            "a\nb",
            "\n}\n",
            "\n    %9 = f() #scope: x\n",
            "\nfuncgraph fg_1(\n",
            "[No.1] x",
        ),
    ],
)
def test_awkward_text_in_any_place_reads_back(text):
    about = Provenance(text, None, text, (SourceLine(text, 1, text), text))
    graph = GraphOp(text or "g", [OpaqueType(text)], location=about.to_location())
    graph.arguments[0].location = about.to_location()
    constants = [ConstantOp(text), ConstantOp(OpaqueAttr(text))]
    primitive = PrimitiveAttr(text, {text: 1})
    node = PrimitiveOp(
        primitive, [*graph.arguments, *constants], location=about.to_location()
    )
    graph.block.add_ops([*constants, node, ReturnOp(node)])
    graph.order_text = text
    again = read_dat(dat_text(make_module([graph], error_text=text)))
    (read,) = entry_of(again).nodes()
    assert isinstance(read, PrimitiveOp)
    assert len(read.operands) == 3


UNUSED = """
anf.graph @main(%x) {
  %c = anf.constant #anf.opaque<"Future[1]">
  %unused = anf.primitive "Neg"(%c)
  anf.return %x
}"""


def test_a_tagged_node_is_printed_even_if_unused():
    module = parse(UNUSED)
    constant, unused, end = entry_of(module).block.ops
    assert "Neg" not in dat_text(module)
    text = dat_text(module, tagged=[end, unused])
    assert "> 1\n    %1 = Primitive::Neg" in text
    assert "> 0\n    Primitive::Return" in text
    with pytest.raises(FaultError, match="only a node"):
        dat_text(module, tagged=[constant])
    with pytest.raises(FaultError, match="no node to tag is called typo"):
        AnfTarget(tagged=("typo",)).emit(None, module, StringIO())


def test_nothing_is_written_if_the_integrity_check_fails():
    stream = StringIO()
    module = parse(UNUSED.replace("return %x", "return %unused"))
    with pytest.raises(FaultError, match=r"Need to process type: Future\[1\]"):
        print_dat(module, stream, check_integrity=True)
    assert not stream.getvalue()
    assert dat_text(parse(UNUSED), check_integrity=True) == dat_text(parse(UNUSED))


def test_a_type_note_goes_when_the_operand_changes():
    text = dat_text(parse("anf.graph @main(%x: f32) { anf.return %x }"))
    module = read_dat(text.replace("#(F32)", "#(F16)"))
    assert "#(F16)" in dat_text(module)
    retyped = parse(show(module).replace("%x: f32", "%x: i64"))
    assert "#(I64)" in dat_text(retyped)


@pytest.mark.parametrize("monad", ["", ", %u"])
def test_writes_that_only_the_block_orders_keep_their_order(monad):
    module = parse(f"""
        anf.graph @main(%w: !anf.ref<tensor<f32>>, %x: tensor<f32>, %y: tensor<f32>) {{
          %u = anf.constant #anf.u
          %first = anf.primitive "Assign"(%w, %x{monad})
          %second = anf.primitive "Assign"(%w, %y{monad})
          %both = anf.make_tuple(%second, %first)
          anf.return %both
        }}""")
    text = dat_text(module)
    assert text.index("(%para1, %para2") < text.index("(%para1, %para3")
    assert dat_text(read_dat(text)) == text
