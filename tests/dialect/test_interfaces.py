"""What xDSL's generic machinery can ask of the dialect."""

from xdsl.dialect_interfaces.constant_materialization import (
    ConstantMaterializationInterface,
)
from xdsl.traits import CallableOpInterface, ConstantLike

from support.mlir import parse
from xdsl_anf.dialect import ANF, entry_of, to_attribute

PROGRAM = """anf.graph @main(%x: i64) {
  %known = anf.constant 2
  %hidden = anf.constant #anf.tensor<? : tensor<f32>>
  %placeholder = anf.constant unused 0
  anf.return %hidden
}"""


def test_only_a_constant_that_is_known_in_full_folds():
    *constants, _ = entry_of(parse(PROGRAM)).block.ops
    values = [ConstantLike.get_constant_value(op.result) for op in constants]
    assert values == [to_attribute(2), None, None]
    interface = ANF.get_interface(ConstantMaterializationInterface)
    again = interface.materialize_constant(values[0], constants[0].result.type)
    assert again.is_structurally_equivalent(constants[0])


def test_a_graph_is_callable():
    graph = entry_of(parse(PROGRAM))
    interface = graph.get_trait(CallableOpInterface)
    types = *interface.get_argument_types(graph), *interface.get_result_types(graph)
    assert list(map(str, types)) == ["i64", "tensor<f32>"]
