"""`func`: a function is a graph, and several results are a tuple."""

from xdsl.dialects.func import CallOp, FuncOp, ReturnOp

from .building.converter import Converter
from .building.patterns import Lowerings
from .building.values import Graph, Type, Unsupported, Value

LOWERINGS = Lowerings()

LOWERINGS.terminators(ReturnOp)


def is_public(op: FuncOp) -> bool:
    return op.sym_visibility is None or op.sym_visibility.data == "public"


def declare(b: Converter, op: FuncOp) -> None:
    """Makes the graph of a function known, so that calls may come before it."""
    name = op.sym_name.data
    try:
        result = Type.packed(b.types_of(op.function_type.outputs))
    except Unsupported as reason:
        b.refused[op] = str(reason)
    else:
        public = is_public(op) and not op.is_declaration
        b.functions[name] = op, Graph(name, name, result, op.location, public)


@LOWERINGS.of(FuncOp)
def _function(b: Converter, op: FuncOp) -> None:
    declared, graph = b.functions.get(op.sym_name.data, (None, None))
    if graph is None or declared is not op:
        raise Unsupported("it is nested, or another function has its name")
    if (entry := op.body.first_block) is None:
        b.graphs.append(graph)
    else:
        b.define(graph, b.types_of(entry.args), lambda *given: b.run(entry, given))


@LOWERINGS.of(CallOp, elementwise=True)
def _call(b: Converter, op: CallOp, *arguments: Value) -> list[Value]:
    name = op.callee.string_value()
    if name not in b.functions:
        raise Unsupported(f"@{name} is not a function that can be lowered")
    function, graph = b.functions[name]
    if b.space is None:
        return b.unpack(b.call(graph, arguments))
    body = function.regions[0]
    if body.first_block is None or body.first_block is not body.last_block:
        raise Unsupported("in the body of a tensor op, a callee must be one block")
    return b.inline(body.block, arguments)
