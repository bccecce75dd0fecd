"""What the `.ir` printer writes reads back as the same program."""

from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xdsl.dialects.builtin import f32

from support.corpus import ROOT, corpus_paths, over_corpus
from support.ir_dumps import (
    SAMPLES,
    ambiguous_ops,
    entry_nodes,
    ir_file,
    ir_graph,
    ir_text,
    read_back,
    sizes,
)
from support.mlir import parse, run_passes, show
from support.programs import generate
from support.reference import TooLongError, evaluate
from xdsl_anf import dialect as anf
from xdsl_anf.dialect.dtypes import DTYPES
from xdsl_anf.dialect.nodes import constant_of
from xdsl_anf.driver import load
from xdsl_anf.reader.ir import read_ir

seeded = settings(max_examples=120, derandomize=True, database=None, deadline=None)

PIECES = [*"()[]{}<>\"',:=#%$@* \n\r1aé", ", ", '", "', ": ", "%para1_", "\n      : ("]
texts = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
values = st.recursive(
    texts | st.integers(-9, 9) | st.booleans() | st.none() | st.floats(width=32),
    lambda inner: st.lists(inner, max_size=3) | st.lists(inner, max_size=3).map(tuple),
    max_leaves=5,
)


def applying(constants, attrs=None):
    graph = anf.GraphOp("main")
    ops = [anf.ConstantOp(value) for value in constants]
    node = anf.PrimitiveOp(anf.PrimitiveAttr("Use", attrs), ops)
    graph.block.add_ops([*ops, node, anf.ReturnOp(node)])
    return anf.make_module([graph])


def constants_read_back(module):
    return [constant_of(v) for v in entry_nodes(read_back(module))[0].operands]


@seeded
@given(st.lists(values, max_size=3))
def test_constants_read_back(constants):
    expected = [str(anf.to_attribute(value)) for value in constants]
    assert list(map(str, constants_read_back(applying(constants)))) == expected


@seeded
@given(st.dictionaries(texts, values, max_size=3))
def test_attributes_read_back(attrs):
    module = applying([], attrs)
    before, after = (entry_nodes(m)[0].primitive for m in (module, read_back(module)))
    assert str(after.entries) == str(before.entries)


@seeded
@given(texts, texts, texts, texts)
def test_any_names_keep_the_wiring(graph_name, parameter, node, primitive):
    def named(name):
        return anf.Provenance(name).to_location()

    outer = anf.GraphOp(graph_name + "1", [f32])
    inner = anf.GraphOp(
        graph_name + "2", [f32, f32, anf.FUNC], captures=2, public=False
    )
    (x,), (a, b, f) = outer.arguments, inner.arguments
    x.location = f.location = named(parameter)
    first = anf.PrimitiveOp(primitive, [x], f32, location=named(node))
    second = anf.PrimitiveOp(primitive, [first, x], f32, location=named(node))
    closure = anf.ClosureOp(inner.reference, [first, x], anf.FUNC)
    call = anf.CallOp(closure, [second])
    outer.block.add_ops([first, second, closure, call, anf.ReturnOp(call)])
    call = anf.CallOp(f, [a, b])
    inner.block.add_ops([call, anf.ReturnOp(call)])
    again = read_back(anf.make_module([outer, inner], outer))
    first, second, call = entry_nodes(again)
    assert second.primitive.prim_name == primitive
    assert list(call.callee.owner.operands) == list(second.operands)
    assert second.operands[0].owner is first


@pytest.mark.parametrize("shape", [(), (0, 2), (1,), (24,), (50,), (2, 3, 8)])
def test_tensors_read_back_bit_for_bit(shape):
    random = np.random.default_rng(0)
    arrays = []
    for dtype in (one.numpy for one in DTYPES):
        array = random.normal(size=shape) * 40 + 1j * random.normal(size=shape)
        array = array if dtype.kind == "c" else abs(array.real)
        arrays.append(np.asarray(array).astype(dtype))
    expected = [anf.TensorAttr.from_numpy(array) for array in arrays]
    assert constants_read_back(applying(arrays)) == expected


def test_generated_programs_do_the_same_when_read_back():
    compared = 0
    for seed in range(40):
        program = generate(Random(seed))
        try:
            before = evaluate(program.module, program.result)
        except TooLongError:
            continue
        after = evaluate(read_back(program.module), program.result)
        assert (after.result, after.effects) == (before.result, before.effects), seed
        compared += 1
    assert compared > 30


def test_a_hand_written_module_keeps_its_roots_and_doubts_and_is_not_changed():
    module = parse((ROOT / "lit-tests/printer/ir/forms.mlir").read_text("utf-8"))
    before = show(module, locations=True)
    again = read_back(module)
    assert show(module, locations=True) == before
    assert [graph.graph_name for graph in anf.roots_of(again)] == ["main", "other"]
    assert [len(op.operands) for op in ambiguous_ops(again)] == [2]


def test_decorations_go_when_a_pass_changes_what_they_describe():
    number = "<Int64, NoShape>"
    pair = (
        "<Tuple[Int64*2], TupleShape(NoShape, NoShape),"
        " elements_use_flags={[const vector]{0, 1}}>"
    )
    graph = ir_graph(
        "main()",
        f"%0(a) = ScalarUsub(%para1_x)\n: ({number}) -> ({number})\n: (V:s1) -> (V:s2)",
        f"%1(t) = MakeTuple(%para1_x, %0)\n: ({number}, {number}) -> ({pair})"
        "\n: (V:s1, V:s2) -> (V:[s1, s2])",
        f"%2(y) = TupleGetItem(%1, I64(1))\n: ({pair}, {number}) -> ({number})",
        "Return(%2)",
    )
    module = read_ir(ir_file(graph, parameters=[f"x: {number}"]))
    assert ir_text(module).count("elements_use_flags") == 2
    text = ir_text(run_passes(module, "anf-dce"))
    assert ": (V:s1) -> (V:s2)" in text
    assert "V:[s1, s2]" not in text
    assert "elements_use_flags" not in text


def test_early_versions_print_in_the_spelling_of_2_10():
    text = ir_text(read_ir(SAMPLES["early_versions"]))
    assert (
        "%0(y) = Pool(%para1_x, I32(1), F64(2), (I8(0), Bool(0)), F16, UMonad[U])"
        ' primitive_attrs: {format: "NCHW", eps: F32(1e-05), same: Bool(1)}'
        ' cnode_primal_attrs: {forward_node_name: "Pool_7"}'
    ) in text
    assert "elements_use_flags={[const vector]{1, 0}}" in text
    assert "# In file net.py:7/        y = pool(x)/" in text


def test_another_dialect_is_refused():
    with pytest.raises(anf.FaultError, match="convert-to-anf"):
        ir_text(parse("func.func private @f()"))


@over_corpus(paths=corpus_paths("dat/*/*.dat", "wild/*.dat", "mindir/*/*.mindir")[::12])
def test_a_module_from_another_format_reads_back(path):
    module = load(path)
    assert sizes(read_back(module)) == sizes(module)
