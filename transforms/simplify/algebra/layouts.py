"""Computes a stretch of elementwise nodes in the layout that needs the fewest moves.

A *move* is a reshape or a transpose. Elementwise nodes do not care for the layout, so
the moves into and out of a connected group of them may cancel:

    %a = Transpose(%x, NHWC)
    %b = Transpose(%y, NHWC)                %sum = Add(%x, %y)
    %sum = Add(%a, %b)                ->    %z = ReLU(%sum)
    %z = Transpose(ReLU(%sum), NCHW)

This removes the transposes between the convolutions of an NHWC model, and the reshapes
around the `Dense` layers of a transformer.
"""

from collections import Counter
from dataclasses import dataclass
from typing import cast

from xdsl.ir import Attribute, Operation, SSAValue, Use
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint

from ....dialect import NodeOp, PrimitiveOp, TupleGetItemOp, primitive_of
from ....dialect.internals import set_type
from ....dialect.types import as_tensor
from ....evaluator.abstract import Shape
from ....evaluator.primitives import creation
from ....evaluator.primitives.activations import softmax
from ....evaluator.primitives.common.pointwise import Elementwise
from ....evaluator.primitives.common.shapes import with_rank
from ....evaluator.primitives.matching import Match, definition_of
from ....evaluator.primitives.normalisation import layer_norm
from ....evaluator.values import DType
from ...builder import (
    Builder,
    dtype_of,
    infer_type,
    shape_of,
    static_shape_of,
    tensor_of,
)
from .. import movement
from ..facts import Facts
from .rule import TensorPattern, elements_of, only_first_is_used


@dataclass(frozen=True)
class _Layout:
    """Another layout for tensors of the shape `old`."""

    old: Shape
    new: Shape
    permutation: Shape | None
    """None for a reshape."""

    def reversed(self) -> "_Layout":
        back = self.permutation and movement.inverse(self.permutation)
        return _Layout(self.new, self.old, back)

    def then(self, other: "_Layout") -> "_Layout | None":
        """Both moves as one, if they are of a kind."""
        first, second = self.permutation, other.permutation
        if first is None or second is None:
            return _Layout(self.old, other.new, None) if first is second else None
        return _Layout(self.old, other.new, tuple(first[axis] for axis in second))

    @property
    def cost(self) -> int:
        """How many nodes the move takes."""
        if self.permutation is None:
            return int(self.old != self.new)
        return int(list(self.permutation) != sorted(self.permutation))

    def apply(self, b: Builder, x: SSAValue) -> SSAValue:
        if self.permutation is None:
            return movement.reshaped(b, x, self.new)
        x = movement.reshaped(b, x, self.old)
        return movement.transposed(b, x, self.permutation)

    def for_operand(self, shape: Shape) -> "_Layout | None":
        """The move for an operand that is broadcast to `old`, if there is one."""
        if shape == self.old:
            return self
        if self.permutation is not None and set(shape) - {1}:
            full = with_rank(shape, len(self.old))
            new = tuple(full[axis] for axis in self.permutation)
            return _Layout(full, new, self.permutation) if -1 not in shape else None
        # Without its leading 1s, it must be an end that both layouts have.
        end = shape[next((i for i, n in enumerate(shape) if n != 1), len(shape)) :]
        if end and self.old[-len(end) :] != self.new[-len(end) :]:
            return None
        return _Layout(
            shape, shape if len(shape) <= len(self.new) else end or (1,), None
        )


def _layout_of(node: Match | None) -> _Layout | None:
    """What a move does."""
    if node is None:
        return None
    if node.definition in movement.TRANSPOSES:
        old, new = shape_of(node.x), shape_of(node.op.result)
        permutation = movement.permutation_of(node)
        return _Layout(old, new, permutation) if old and new and permutation else None
    old, new = static_shape_of(node.x), static_shape_of(node.op.result)
    return _Layout(old, new, None) if old and new else None


_MOVES = (*movement.RESHAPES, *movement.TRANSPOSES)

_MAX_TRIES = 4
"""A node is tried in so many layouts in one sweep, which keeps the sweep linear."""


class ChangeLayout(TensorPattern):
    """Tries the nodes on either side of a move in the layout of the other side."""

    def __init__(self, facts: Facts) -> None:
        super().__init__(facts)
        self._tried: set[tuple[Operation, _Layout]] = set()
        self._tries = Counter[Operation]()

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if not isinstance(op, PrimitiveOp) or definition_of(op) not in _MOVES:
            return
        if (move := self.move(op.result)) is None:
            return
        x, layout = move
        sides = [(use.operation, layout.reversed()) for use in op.result.uses]
        for start, change in (*sides, (x.owner, layout)):
            if not isinstance(start, NodeOp) or (start, change) in self._tried:
                continue
            if self._tries[start] >= _MAX_TRIES:
                continue
            group = Group(self, start, change)
            self._tried.update((member, change) for member in group.members)
            self._tries.update(group.members.keys())
            if group.saving() > 0:
                return group.change(Builder.before(op, rewriter), rewriter)

    def move(self, value: SSAValue) -> tuple[SSAValue, _Layout] | None:
        """The operand of the move that gives `value`, and what the move does."""
        node = self.source(value, *_MOVES)
        layout = _layout_of(node)
        return None if node is None or layout is None else (node.x, layout)


class Group:
    """The connected nodes around `start` that could compute in another layout."""

    def __init__(self, rule: ChangeLayout, start: NodeOp, layout: _Layout) -> None:
        self._rule, self._layout = rule, layout
        self.members: dict[NodeOp, dict[int, _Layout]] = {}
        """For each, the move that each of its tensor operands would need."""
        pending, seen = [start], {start}
        for op in pending:
            if (operands := self._operand_moves(op)) is None:
                continue
            self.members[op] = operands
            around = [op.operands[i].owner for i, m in operands.items() if m == layout]
            for other in (*around, *(use.operation for use in op.result.uses)):
                if isinstance(other, NodeOp) and other not in seen:
                    seen.add(other)
                    pending.append(other)

    def _operand_moves(self, op: NodeOp) -> dict[int, _Layout] | None:
        """None if `op` depends on the layout."""
        layout = self._layout
        if isinstance(op, TupleGetItemOp):
            norm = self._rule.source(op.input, layer_norm)
            return {0: layout} if norm and self._is_by_rows(norm) else None
        definition = definition_of(op)
        if definition is None or not (
            isinstance(definition, Elementwise)
            or definition in (creation.cast, softmax, layer_norm)
        ):
            return None
        if (node := self._rule.source(op.result, definition)) is None:
            return None
        if definition in (softmax, layer_norm):
            return {0: layout} if self._is_by_rows(node) else None
        if shape_of(op.result) != layout.old:
            return None
        moves: dict[int, _Layout] = {}
        for index, operand in enumerate(op.operands[: len(node.data)]):
            if (shape := shape_of(operand)) is not None:
                if (move := layout.for_operand(shape)) is None:
                    return None
                moves[index] = move
            elif dtype_of(operand) is None or as_tensor(operand.type) is not None:
                return None
        return moves if layout in moves.values() else None

    def _is_by_rows(self, node: Match) -> bool:
        """Whether it works along the last axis alone, and the layout keeps that."""
        old, new = self._layout.old, self._layout.new
        if self._layout.permutation or old[-1] != new[-1] or shape_of(node.x) != old:
            return False
        if node.definition is softmax:
            return node.axis == (-1,)
        axes = node.begin_norm_axis, node.begin_params_axis
        return axes == (-1, -1) and only_first_is_used(node)

    def _inputs(self) -> dict[tuple[SSAValue, _Layout], list[tuple[Operation, int]]]:
        """Each tensor that comes in, with the move that it needs and its readers."""
        inputs: dict[tuple[SSAValue, _Layout], list[tuple[Operation, int]]] = {}
        for op, moves in self.members.items():
            for index, move in moves.items():
                if op.operands[index].owner not in self.members:
                    inputs.setdefault((op.operands[index], move), []).append(
                        (op, index)
                    )
        return inputs

    def _uses_outside(self, value: SSAValue) -> list[Use]:
        return [
            use
            for use in value.uses
            if use.index not in self.members.get(cast(NodeOp, use.operation), ())
        ]

    def _merged_input(self, value: SSAValue, move: _Layout) -> tuple[SSAValue, _Layout]:
        """Where to take an input from: before the move that made it, if that merges."""
        before = self._rule.move(value)
        if before is None or before[1].new != move.old or not move.cost:
            return value, move
        merged = before[1].then(move)
        return (value, move) if merged is None else (before[0], merged)

    def _merged_output(self, use: Use) -> _Layout | None:
        """If the user is a move, one that does as much from the new layout."""
        op = use.operation
        after = self._rule.move(op.result) if isinstance(op, PrimitiveOp) else None
        return None if after is None else self._layout.reversed().then(after[1])

    def saving(self) -> int:
        """How many moves fewer there would be."""
        saved = 0
        for value, move in self._inputs():
            origin, merged = self._merged_input(value, move)
            if (before := self._rule.move(value)) and before[0].owner in self.members:
                return 0  # That move would be both an input and an output.
            if elements_of(value) is None or not value.has_one_use():
                saved -= merged.cost + (shape_of(origin) != merged.old)
            saved += origin is not value and not self._uses_outside(value)
        for op in self.members:
            moves = list(map(self._merged_output, self._uses_outside(op.result)))
            saved += sum(1 - move.cost for move in moves if move is not None)
            saved -= None in moves
        return saved

    def change(self, b: Builder, rewriter: PatternRewriter) -> None:
        members, inputs = self.members, self._inputs()
        outputs = {
            op: [
                (use, self._merged_output(use)) for use in self._uses_outside(op.result)
            ]
            for op in members
        }
        for (value, move), readers in inputs.items():
            origin, merged = self._merged_input(value, move)
            _move_after(b, origin, readers[0][0])
            moved = merged.apply(b, origin)
            for op, index in readers:
                op.operands[index] = moved
            if origin is not value and value.first_use is None:
                rewriter.erase(cast(Operation, value.owner))
        for op in members:
            set_type(op.result, self._new_type(op))
            rewriter.notify_op_modified(op)
        for op, uses in outputs.items():
            restored = None
            for use, move in uses:
                # Each time, since the op that followed may have been replaced.
                _move_after(b, op.result, op)
                user = use.operation
                if move is None:
                    restored = restored or self._layout.reversed().apply(b, op.result)
                    user.operands[use.index] = restored
                else:
                    rewriter.replace(user, [], [move.apply(b, op.result)])

    def _new_type(self, op: NodeOp) -> Attribute:
        if isinstance(op, PrimitiveOp) and definition_of(op) is layer_norm:
            x = tensor_of(cast(DType, dtype_of(op.operands[0])), self._layout.new)
            return infer_type(primitive_of(op), [x, *op.operands[1:]])
        return tensor_of(cast(DType, dtype_of(op.result)), self._layout.new)


def _move_after(b: Builder, value: SSAValue, like: Operation) -> None:
    """Goes on just after `value` is made, with the location of `like`."""
    owner, b.location = value.owner, like.location
    is_node = isinstance(owner, Operation)
    b.insertion_point = (
        InsertPoint.after(owner) if is_node else InsertPoint.at_start(owner)
    )
