"""`func`: a function is a graph, and several results are a tuple."""

from xdsl.dialects.func import CallOp, FuncOp, ReturnOp

from ...dialect import GraphOp
from .building.converter import Converter
from .building.patterns import Lowerings
from .building.values import Type, Unsupported, Value

LOWERINGS = Lowerings()

LOWERINGS.terminators(ReturnOp)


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


@LOWERINGS.of(CallOp, elementwise=True)
def _call(b: Converter, op: CallOp, *arguments: Value) -> list[Value]:
    name = op.callee.string_value()
    if name not in b.functions:
        raise Unsupported(f"@{name} is not a function that can be lowered")
    function, graph = b.functions[name]
    if b.space is None:
        return b.unpack(b.call(graph, arguments), len(op.results))
    body = function.regions[0]
    if body.first_block is None or body.first_block is not body.last_block:
        raise Unsupported("in the body of a tensor op, a callee must be one block")
    return b.inline(body.block, arguments)
