"""`func`: a function is a graph, and several results are a tuple."""

from xdsl.dialects.builtin import FunctionType
from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.ir import Operation

from ...dialect import GraphOp
from .building.constants import attribute_of
from .building.converter import Converter
from .building.patterns import Lowerings
from .building.values import Type, Unsupported, Value

LOWERINGS = Lowerings()

LOWERINGS.terminators(ReturnOp)


_SIGNATURE = "anf.function_type"


def record_signature(graph: GraphOp, function: FuncOp) -> None:
    """Only a root keeps its parameters and results through every pass."""
    if graph.is_public:
        graph.attributes[_SIGNATURE] = function.function_type


def source_signature(graph: GraphOp) -> FunctionType | None:
    """The type of the function that a public graph came from.

    It tells `f32` from `tensor<f32>`, `index` from `i64`, and several results from one.
    """
    signature = graph.attributes.get(_SIGNATURE)
    return signature if isinstance(signature, FunctionType) else None


def is_public(op: FuncOp) -> bool:
    return op.sym_visibility is None or op.sym_visibility.data == "public"


def declare(b: Converter, op: FuncOp) -> GraphOp | None:
    """The empty graph of a function, so that calls may come before it."""
    name, entry = op.sym_name.data, op.body.first_block
    try:
        result = Type.packed(b.types_of(op.function_type.outputs))
        types = None if entry is None else [t.attribute for t in b.types_of(entry.args)]
    except Unsupported as reason:
        b.refused[op] = str(reason)
        return None
    public = is_public(op) and not op.is_declaration
    graph = GraphOp(name, types, public=public, location=op.location)
    for parameter in graph.arguments:
        parameter.location = op.location
    b.builder.declare(graph, result.attribute)
    b.functions[name] = op, graph
    return graph


@LOWERINGS.of(FuncOp)
def _function(b: Converter, op: FuncOp) -> None:
    declared, graph = b.functions.get(op.sym_name.data, (None, None))
    if graph is None or declared is not op:
        raise Unsupported("it is nested, or another function has its name")
    if (entry := op.body.first_block) is not None:
        parameters = [Value.of(parameter) for parameter in graph.arguments]
        b.builder.define(graph, lambda: b.run(entry, parameters))


def _callee(b: Converter, name: str) -> tuple[Operation, GraphOp]:
    if name not in b.functions:
        raise Unsupported(f"@{name} is not a function that can be lowered")
    return b.functions[name]


@LOWERINGS.of("func.constant")
def _constant(b: Converter, op: Operation) -> Value:
    return b.bind(_callee(b, attribute_of(op, "value").string_value())[1])


@LOWERINGS.of("func.call_indirect")
def _call_indirect(b: Converter, op: Operation, *operands: Value) -> list[Value]:
    type = Type.packed(b.types_of(op.results))
    result = b.builder.call(*(x.ssa for x in operands), result_type=type.attribute)
    return b.unpack(Value(type, result), len(op.results))


@LOWERINGS.of(CallOp, elementwise=True)
def _call(b: Converter, op: CallOp, *arguments: Value) -> list[Value]:
    function, graph = _callee(b, op.callee.string_value())
    if b.space is None:
        return b.unpack(b.call(graph, arguments), len(op.results))
    body = function.regions[0]
    if body.first_block is None or body.first_block is not body.last_block:
        raise Unsupported("in the body of a tensor op, a callee must be one block")
    return b.inline(body.block, arguments)
