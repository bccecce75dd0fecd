"""The layer that each frame runs in, and the layer that made a value.

A node's own scope may mislead: a function such as `ops.add` is parsed once, and keeps
the scope of its first use. So the layer changes only where the stack enters a cell.
"""

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import BlockArgument

from ...dialect import CallOp, entry_of
from ...dialect.layers import Layers, is_within
from ...dialect.layers.scopes import scope_of
from ...dialect.names import looked_up
from ...dialect.weights import weight_name
from .operations import namespace_of
from .stack import Frame, Value


class StackLayers:
    def __init__(self, module: ModuleOp, frames: list[Frame], layers: Layers) -> None:
        self._layers = layers
        entry = entry_of(module)
        self._weights = [*map(weight_name, entry.parameters if entry else ())]
        self._of: dict[Frame | None, str | None] = {None: None}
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
        return self._member(value, around) or self._earlier_cell(value) or around

    def _entered(self, frame: Frame) -> str | None:
        """The layer that `frame` is the first to run in."""
        outer = self._of[frame.caller]
        ops = (frame.op, frame.graph.return_op)
        op = max(ops, key=lambda op: len(self._layers.of(op) or ""))
        layer, scope = self._layers.of(op), scope_of(op)
        if layer is None or scope is None or not scope.classes:
            return None
        head, name = frame.graph.provenance.source, frame.graph.graph_name
        is_cell = (
            frame.caller is None
            or "def construct(" in ((head and head.text) or "")
            or "construct" in name
            or scope.classes[-1] in name
        )
        if not is_cell or (outer is not None and not is_within(layer, outer)):
            return None
        self.classes[layer] = scope.classes[-1]
        return layer

    def _member(self, call: Value, around: str | None) -> str | None:
        """`around.fc` for `self.fc(x)`, if weights show that to be a layer."""
        callee = call.operands[0]
        namespace = namespace_of(callee)
        if not (callee.op and namespace and namespace.kind.data == "ClassMember"):
            return None
        layer = ".".join(filter(None, (around, looked_up(callee.op))))
        return layer if any(w.startswith(f"{layer}.") for w in self._weights) else None

    def _earlier_cell(self, call: Value) -> str | None:
        """`body.0` for round 0 of a loop whose round 1 calls `body.1` at this place."""
        for frame in reversed(self._frames):
            if (caller := frame.caller) is not None and caller.op is call.op:
                container, dot, index = (self._of[frame] or "").rpartition(".")
                if index == str(caller.round):
                    return f"{container}{dot}{call.frame.round}"
        return None
