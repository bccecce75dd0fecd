import gc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from xdsl.builder import ImplicitBuilder
from xdsl.dialects.builtin import i64

from support.mlir import parse, show
from xdsl_anf import dialect as anf
from xdsl_anf.dialect.collector import paused_gc

quick = settings(max_examples=60, derandomize=True, database=None, deadline=None)


def module_with(value, location=None, name="main"):
    graph = anf.GraphOp(name, location=location)
    constant = anf.ConstantOp(value, location=location)
    graph.block.add_ops([constant, anf.ReturnOp(constant)])
    return anf.make_module([graph], graph)


def both_forms(module):
    for generic in (False, True):
        yield anf.entry_of(parse(show(module, locations=True, generic=generic)))


def test_a_graph_is_built_with_xdsls_builder():
    graph = anf.GraphOp("double", [i64])
    with ImplicitBuilder(graph.body) as (x,):
        pair = anf.MakeTupleOp([x, anf.ConstantOp(2)])
        anf.ReturnOp(anf.PrimitiveOp("AddN", [pair], i64))
    module = anf.make_module([graph])
    module.verify()
    assert [op.primitive.prim_name for op in graph.nodes()] == ["MakeTuple", "AddN"]
    assert anf.entry_of(module) is graph


def test_a_structural_primitive_gets_its_op_only_if_the_operands_fit():
    x, switch = anf.ConstantOp(1), anf.PrimitiveAttr("Switch", kind="PrimitivePy")
    fitting = anf.apply_primitive(switch, [x, x, x])
    assert (type(fitting), fitting.primitive) == (anf.SwitchOp, switch)
    assert type(anf.apply_primitive(switch, [x])) is anf.PrimitiveOp


@quick
@given(
    arrays.arrays(
        st.sampled_from("?bHqefdF"), arrays.array_shapes(min_dims=0, min_side=0)
    )
)
def test_a_tensor_keeps_every_bit(array):
    for graph in both_forms(module_with(array)):
        read = graph.block.first_op.value.to_numpy()
        assert (read.dtype, read.shape) == (array.dtype, array.shape)
        assert read.tobytes() == array.tobytes()


@quick
@given(st.sampled_from("efd").flatmap(lambda code: arrays.from_dtype(np.dtype(code))))
def test_a_float_keeps_its_value(number):
    for graph in both_forms(module_with(number)):
        read = number.dtype.type(anf.to_python(graph.block.first_op.value))
        assert read.tobytes() == number.tobytes() or np.isnan([read, number]).all()


@quick
@given(st.text(), st.none() | st.integers(0, 99))
def test_any_text_survives_as_a_name_a_value_and_a_location(text, number):
    source = anf.SourceLine(text, 3, text, number, None, number, text)
    provenance = anf.Provenance(text, number, text, (source, text), (("key", text),))
    primitive = anf.PrimitiveAttr(text, {text: {text: text}})
    module = module_with(primitive, provenance.to_location(), name=f"g{text}")
    for graph in both_forms(module):
        assert graph.graph_name == f"g{text}"
        assert graph.block.first_op.value == primitive
        assert graph.provenance == graph.block.first_op.provenance == provenance


def test_another_frontends_location_gives_a_source_line():
    module = parse(
        """anf.graph @main(%x) {
          anf.return %x loc(callsite("relu"("layer.py":4:9) at "net.py":12:1))
        }"""
    )
    trail = anf.entry_of(module).return_op.provenance.trail
    assert list(map(str, trail)) == ["layer.py:4", "net.py:12"]


def test_an_order_list_lapses_when_any_pass_changes_the_graph():
    graph = anf.entry_of(module_with(1))
    graph.order_text = "#   1: x"
    assert graph.order_text == "#   1: x"
    graph.block.insert_op_before(anf.MakeTupleOp([]), graph.return_op)
    assert graph.order_text is None


def test_the_collector_is_restored_after_an_error():
    with pytest.raises(KeyError), paused_gc():
        raise KeyError(gc.isenabled())
    assert gc.isenabled()
