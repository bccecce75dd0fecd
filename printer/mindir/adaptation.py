"""Rewrites that keep a module's meaning and bring it into a form that MindSpore runs.

Its loader infers types but does not optimise, so its backend sees the graphs as they
are written, and accepts little that its own compiler would not have left there.
"""

from collections.abc import Iterable
from typing import cast

from xdsl.dialects.builtin import IntegerAttr, ModuleOp, SymbolRefAttr, i64
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialect import (
    FUNC,
    CallOp,
    ClosureOp,
    ConstantOp,
    GraphOp,
    IOMonadAttr,
    ListAttr,
    MakeTupleOp,
    NodeOp,
    NoneValueAttr,
    PartialOp,
    PrimitiveAttr,
    ProblemAttr,
    ReturnOp,
    StructuralOp,
    SwitchOp,
    TupleAttr,
    TupleGetItemOp,
    UMonadAttr,
    apply_primitive,
    graphs_of,
    type_of,
)
from ...dialect.constants import leaves
from ...dialect.module import copy_of
from ...dialect.nodes import constant_of
from ..layout import Layout
from ..rewrites import captures_to_partials
from .hollow import fill_hollow_values

_NOT_ELEMENTS = (
    NoneValueAttr,
    UMonadAttr,
    IOMonadAttr,
    PrimitiveAttr,
    ProblemAttr,
    SymbolRefAttr,
)
"""What the loader does not read from inside a constant tuple."""

_RENAMED = {
    "make_tuple": "MakeTuple",
    "MakeList": "make_list",
    "tuple_getitem": "TupleGetItem",
    "ListGetItem": "list_getitem",
    "switch": "Switch",
    "SwitchLayer": "switch_layer",
    "depend": "Depend",
}


def adapt(module: ModuleOp) -> Layout:
    """The layout of a rewritten copy of `module`."""
    module = copy_of(module)
    captures_to_partials(module)
    constants = _Constants(module)
    for op in _ops(module):
        if isinstance(op, ConstantOp):
            constants.rewrite(op)
        elif isinstance(op, StructuralOp):
            _rewrite_structural(op)
    for op in reversed(_ops(module)):
        if isinstance(op, CallOp) or (
            isinstance(op, PartialOp) and op.result.first_use is not None
        ):
            _bind_at_once(op)
    fill_hollow_values(module)
    return Layout(module)


def _ops(module: ModuleOp) -> list[Operation]:
    return [op for graph in graphs_of(module).values() for op in graph.body.walk()]


class _Constants:
    """Rewrites the constants that the loader cannot read or the backend cannot pass."""

    def __init__(self, module: ModuleOp) -> None:
        self._module = module
        self._stand_in: GraphOp | None = None

    def rewrite(self, op: ConstantOp) -> None:
        value, added = op.properties["value"], list[NodeOp]()
        if isinstance(value, ProblemAttr | PrimitiveAttr) or _needs_building(value):
            self._build(value, op.unused is not None, added)
            Rewriter.replace_op(op, added)

    def _build(self, value: Attribute, unused: bool, added: list[NodeOp]) -> NodeOp:
        op: NodeOp
        if isinstance(value, ProblemAttr):
            op = ConstantOp(0)
        elif isinstance(value, PrimitiveAttr) and unused:
            op = ClosureOp(self._unused_graph().reference, (), FUNC)
        elif _needs_building(value):
            items = cast(Iterable[Attribute], value)
            elements = [self._build(item, unused, added) for item in items]
            name = "make_list" if isinstance(value, ListAttr) else "MakeTuple"
            op = MakeTupleOp(elements, type_of(value), primitive=PrimitiveAttr(name))
        else:
            op = ConstantOp(value)
        added.append(op)
        return op

    def _unused_graph(self) -> GraphOp:
        """A graph to stand for a function that nothing calls."""
        if self._stand_in is None:
            name, taken = "unused", graphs_of(self._module)
            while name in taken:
                name += "_"
            self._stand_in = GraphOp(name, public=False)
            self._stand_in.block.add_ops([zero := ConstantOp(0), ReturnOp(zero)])
            self._module.body.block.add_op(self._stand_in)
        return self._stand_in


def _needs_building(value: Attribute) -> bool:
    return isinstance(value, TupleAttr | ListAttr) and any(
        isinstance(leaf, _NOT_ELEMENTS) for leaf in leaves(value)
    )


def _rewrite_structural(op: StructuralOp) -> None:
    if (name := _RENAMED.get(op.primitive.prim_name)) is not None:
        op.prim = PrimitiveAttr(name, op.primitive.attrs)
    if isinstance(op, SwitchOp):
        # Inference would leave the other arm untyped, and the backend fail on it.
        if isinstance(condition := constant_of(op.condition), IntegerAttr):
            arm = op.if_true if condition.value.data else op.if_false
            Rewriter.replace_op(op, [], [arm])
    elif isinstance(op, TupleGetItemOp):
        index = constant_of(op.index)
        if isinstance(index, IntegerAttr) and index.get_type() != i64:
            Rewriter.insert_op(
                wide := ConstantOp(index.value.data), InsertPoint.before(op)
            )
            op.operands = (op.input, wide.result)


def _bind_at_once(op: CallOp | PartialOp) -> None:
    """Takes over the arguments of the partials that `op` applies.

    The backend binds arguments only to a graph, and calls a primitive only by name.
    """
    function, *arguments = op.operands
    groups: list[Iterable[SSAValue]] = [arguments]
    partials: list[PartialOp] = []
    while isinstance(partial := function.owner, PartialOp):
        function, *arguments = partial.operands
        groups.append(arguments)
        partials.append(partial)
    arguments = [argument for group in reversed(groups) for argument in group]
    primitive = constant_of(function)
    if isinstance(op, CallOp) and isinstance(primitive, PrimitiveAttr):
        type, location = op.result.type, op.location
        new = apply_primitive(primitive, arguments, type, location=location)
        Rewriter.replace_op(op, new)
    elif partials:
        op.operands = (function, *arguments)
    for partial in partials:
        if partial.result.first_use is None:
            Rewriter.erase_op(partial)
