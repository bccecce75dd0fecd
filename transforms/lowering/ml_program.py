"""`ml_program`: a global is a constant, or a weight of the entry if it may change."""

from typing import Any

from numpy.typing import NDArray
from xdsl.ir import Operation, SSAValue

from ...dialect import RefType, TensorAttr, TupleAttr
from ...evaluator.primitives.assignments import assign
from .building.constants import array_in, attribute_of
from .building.converter import Converter
from .building.patterns import Lowerings
from .building.values import Type, Unsupported, Value

LOWERINGS = Lowerings()


def _global(b: Converter, op: Operation) -> Operation:
    # xDSL's own `global_load_const` has another name for the property.
    reference = op.get_attr_or_prop("global_attr") or attribute_of(op, "global")
    found = b.symbols.get(str(reference).removeprefix("@"))
    if found is None or found.get_attr_or_prop("value") is None:
        raise Unsupported(f"the module has no value for {reference}")
    return found


def _initial(variable: Operation) -> NDArray[Any]:
    type = Type.of(attribute_of(variable, "type"))
    return array_in(variable, attribute_of(variable, "value"), type)


def _weight(b: Converter, op: Operation, variable: Operation) -> SSAValue:
    """The parameter that holds `variable`. It is added at its first mention."""
    function, graph = b.functions.get(b.entry or "", (None, None))
    if function is None or graph is None or not function.is_ancestor(op):
        raise Unsupported("only an entry that nothing calls may use a mutable global")
    name = attribute_of(variable, "sym_name").data
    for parameter in graph.arguments:
        if isinstance(parameter.type, RefType) and parameter.type.key.data == name:
            return parameter
    initial = TensorAttr.from_numpy(_initial(variable))
    graph.defaults = TupleAttr([*graph.weights, initial])
    type = RefType(initial.type, name, parameter=True)
    return graph.block.insert_arg(type, len(graph.arguments), variable.location)


@LOWERINGS.of("ml_program.global_load", "ml_program.global_load_const")
def _load(b: Converter, op: Operation) -> Value:
    variable, type = _global(b, op), b.type_of(op.results[0])
    if variable.get_attr_or_prop("is_mutable") is None:
        return b.constant(_initial(variable))
    # A copy, which later stores do not reach.
    return b.primitive("TensorMove", [Value(type, _weight(b, op, variable))], type)


@LOWERINGS.of("ml_program.global_store")
def _store(b: Converter, op: Operation, value: Value) -> None:
    b.kept.add(b.builder.apply(assign, _weight(b, op, _global(b, op)), value.ssa))
