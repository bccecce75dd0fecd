"""The layer that each frame runs in, and the layer that made a value.

A node's own scope may mislead: a function such as `ops.add` is parsed once, and keeps
the scope of its first use. So the layer changes only where the stack enters a cell.
"""

import re

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import BlockArgument

from ...dialect import CallOp, GraphOp, entry_of
from ...dialect.layers import Layers
from ...dialect.layers.scopes import scope_of
from ...dialect.names import looked_up
from ...dialect.sources import Place
from ...dialect.weights import weight_name
from .operations import Operation, namespace_of, operation_of
from .stack import Frame, Value

_CONSTRUCT = re.compile(r"(?<![A-Za-z])construct(?!_?[A-Za-z])")
"""`Net_construct_9` or `def construct(`, but not `reconstruct` or `construct_mask`."""


class StackLayers:
    """The layers of one stack."""

    def __init__(self, module: ModuleOp, frames: list[Frame], layers: Layers) -> None:
        self._layers = layers
        entry = entry_of(module)
        self._weights = [*map(weight_name, entry.parameters if entry else ())]
        self._of: dict[Frame | None, str | None] = {None: None}
        self._unnamed: set[Frame] = set()
        """Those that call a cell whose name the file does not tell."""
        self.classes: dict[str | None, str] = {}
        """That of each layer on the stack."""
        for frame in frames:
            self._of[frame] = self._entered(frame) or self._of[frame.caller]
        self._frames = frames

    def of_frame(self, frame: Frame) -> str | None:
        return self._of.get(frame, self._of[frame.caller])

    def of_value(self, value: Value) -> str | None:
        """A weight's owner, the layer that a call calls, or else the one around it."""
        around = self.of_frame(value.frame)
        if isinstance(value.ssa, BlockArgument):
            return self._layers.of(value.ssa) or around
        if not isinstance(value.op, CallOp):
            return around
        member = _member(value.operands[0], around)
        if self._weights_in(member):
            return member  # Without weights, it may be a method or a primitive.
        return self._earlier_cell(value) or around

    def _entered(self, frame: Frame) -> str | None:
        """The layer that `frame` is the first to run in."""
        if frame.caller is None:
            return self._scoped(frame.op)
        # A node that only goes on after a branch may have the caller's scope.
        ops = (frame.op, frame.graph.return_op)
        op = max(ops, key=lambda op: len(self._layers.of(op) or ""))
        scope, is_construct = scope_of(op), _is_construct(frame.graph)
        if scope is None or not scope.path:
            is_cell = is_construct and frame.is_function
            return self._named(frame.caller) if is_cell else None
        is_cell = is_construct or scope.classes[-1] in frame.graph.graph_name
        return self._scoped(op) if is_cell else None

    def _named(self, caller: Frame) -> str | None:
        """The cell that `caller` calls, by the attributes that lead to it.

        A network that is called from a function has no scopes. Once a cell cannot be
        named, nor can those inside it.
        """
        callers = caller.outwards()
        if not any(_is_construct(f.graph) and f.is_users for f in callers):
            return None
        if isinstance(caller.op, CallOp) and self._unnamed.isdisjoint(callers):
            around, callee = self._of[caller], caller.node.operands[0]
            if layer := _member(callee, around) or self._item(callee, around):
                return layer
        self._unnamed.add(caller)
        return None

    def _item(self, callee: Value, around: str | None) -> str | None:
        """`blocks.2` for `block` in round 2 of `for block in self.blocks`."""
        match operation_of(callee):
            case Operation("getitem", [items, Value(ssa=BlockArgument()) as counter]):
                iterated = operation_of(items)
            case _:
                return None
        if iterated is None or iterated.name != "iter":
            return None
        cells = _member(iterated.operands[0], around)
        container = cells if callee.frame.is_users else around
        names = (w.removeprefix(f"{container}.") for w in self._weights_in(container))
        is_numbered = container is not None and all(n[:1].isdigit() for n in names)
        return f"{container}.{counter.frame.round}" if is_numbered else None

    def _weights_in(self, layer: str | None) -> list[str]:
        return [name for name in self._weights if name.startswith(f"{layer}.")]

    def _scoped(self, op: Place) -> str | None:
        layer, scope = self._layers.of(op), scope_of(op)
        if layer and scope and scope.path and layer.endswith(scope.path[-1]):
            self.classes[layer] = scope.classes[-1]
        return layer

    def _earlier_cell(self, call: Value) -> str | None:
        """`body.0` for round 0 of a loop whose round 1 calls `body.1` at this place."""
        for frame in reversed(self._frames):
            if (caller := frame.caller) is not None and caller.op is call.op:
                container, dot, index = (self._of[frame] or "").rpartition(".")
                if index == str(caller.round):
                    return f"{container}{dot}{call.frame.round}"
        return None


def _is_construct(graph: GraphOp) -> bool:
    head = graph.provenance.source
    names = f"{graph.graph_name} {head.text if head else ''}"
    return _CONSTRUCT.search(names) is not None


def _member(value: Value, around: str | None) -> str | None:
    """`around.fc`, if it is `self.fc`."""
    namespace = namespace_of(value)
    if not (value.op and namespace and namespace.kind.data == "ClassMember"):
        return None
    return ".".join(filter(None, (around, looked_up(value.op))))
