"""Nodes that give back their operand, and plainer spellings of others."""

from functools import cached_property
from typing import ClassVar, cast

import numpy as np
from xdsl.ir import SSAValue

from ....dialect import ConstantOp, MetaGraphAttr, PrimitiveOp
from ....evaluator.primitives import binary, creation, identities, joining, unary
from ....evaluator.primitives.activations import relu
from ....evaluator.primitives.common.numbers import is_integral
from ....evaluator.primitives.definition import PrimitiveDef
from ....evaluator.primitives.matching import Match, definition_of
from ....evaluator.primitives.reshaping import broadcast_to
from ....evaluator.values import Array, DType
from ...builder import Builder, dtype_of, static_shape_of
from .rule import Rule, elements_of, if_same_type, rank_of


class DropCopy(Rule):
    """`Identity(x)` becomes `x`, and so does a cast to the dtype that `x` has."""

    primitives = (
        creation.identity,
        creation.clone,
        creation.copy,
        creation.cast,
        creation.to,
        identities.tensor_move,
    )

    def rewrite(self, node: Match, b: Builder) -> SSAValue | None:
        if (
            node.definition is identities.tensor_move
            and self.facts.calls.has_any_effect
        ):
            return None  # Its operand may share the memory of a Ref.
        return if_same_type(node.x, node)


class DropStopGradient(Rule):
    """`StopGradient(x)` becomes `x` once no gradient is left to derive."""

    primitives = (identities.stop_gradient,)

    def rewrite(self, node: Match, b: Builder) -> SSAValue | None:
        x = if_same_type(node.x, node)
        return None if x is None or self._is_unexpanded else x

    @cached_property
    def _is_unexpanded(self) -> bool:
        for op in self.facts.module.walk():
            if isinstance(op, ConstantOp) and isinstance(op.value, MetaGraphAttr):
                return True
            if isinstance(op, PrimitiveOp):
                definition = definition_of(op)
                if definition is None or definition.unexpanded:
                    return True
        return False


class DropRepetition(Rule):
    """A `BroadcastTo` or `Tile` that leaves the shape as it is becomes its operand."""

    primitives = (broadcast_to, joining.tile)

    def rewrite(self, node: Match, b: Builder) -> SSAValue | None:
        return None if static_shape_of(node.x) is None else if_same_type(node.x, node)


class DropNeutralOperand(Rule):
    """`x * 1`, `x / 1`, `x ** 1`, `x - 0`, `x + -0.0` and `max(x, -inf)` become `x`.

    `x + 0.0` stays, since it makes 0.0 of -0.0. So does all complex arithmetic, in
    which `inf * 1` has a NaN.
    """

    _NEUTRAL: ClassVar[dict[PrimitiveDef, float]] = {
        binary.add: -0.0,
        binary.sub: 0.0,
        binary.mul: 1.0,
        binary.div: 1.0,
        binary.divs: 1.0,
        binary.real_div: 1.0,
        binary.pow_: 1.0,
        binary.maximum: -np.inf,
        binary.minimum: np.inf,
        binary.logical_and: 1.0,
        binary.logical_or: -0.0,
    }
    _COMMUTATIVE = (
        binary.add,
        binary.mul,
        binary.maximum,
        binary.minimum,
        binary.logical_and,
        binary.logical_or,
    )
    primitives = tuple(_NEUTRAL)

    def rewrite(self, node: Match, b: Builder) -> SSAValue | None:
        dtype = dtype_of(node.op.result)
        if dtype is None or dtype.kind == "c":
            return None
        orders = [(node.x, node.y)]
        if node.definition in self._COMMUTATIVE:
            orders.append((node.y, node.x))
        for x, other in orders:
            constant = elements_of(other)
            if constant is None or not _keeps_shape(x, constant):
                continue
            if _is_all(constant, self._NEUTRAL[node.definition], dtype):
                return if_same_type(x, node)
        return None


def _keeps_shape(x: SSAValue, constant: Array) -> bool:
    """Whether equal types mean equal shapes: an unknown size may be 1, and grow."""
    return static_shape_of(x) is not None or constant.size == 1


def _is_all(constant: Array, number: float, dtype: DType) -> bool:
    """Among floats, the sign of a zero counts."""
    if not constant.size or constant.flat[0] != number:
        return False
    stored = constant if any(constant.strides) else np.asarray(constant.flat[0])
    has_sign = is_integral(dtype) or (np.signbit(stored) == np.signbit(number)).all()
    return bool(has_sign and (stored == number).all())


class CancelInvolution(Rule):
    """`-(-x)` and `not not x` become `x`."""

    primitives = (unary.neg, unary.logical_not)

    def rewrite(self, node: Match, b: Builder) -> SSAValue | None:
        inner = self.source(node.x, node.definition)
        return None if inner is None else if_same_type(inner.x, node)


class MergeIdempotent(Rule):
    """`ReLU(ReLU(x))` becomes `ReLU(x)`, and likewise `Abs`, `Floor` and `Ceil`."""

    primitives = (relu, unary.abs_, unary.floor, unary.ceil)

    def rewrite(self, node: Match, b: Builder) -> SSAValue | None:
        is_twice = self.source(node.x, node.definition) is not None
        return if_same_type(node.x, node) if is_twice else None


class MergeCasts(Rule):
    """`Cast(Cast(x, a), b)` becomes `Cast(x, b)` if the first loses nothing.

    Both casts must stay within floats, or within integers: the ways between the two
    differ in what they do to a number that does not fit.
    """

    primitives = (creation.cast,)

    def rewrite(self, node: Match, b: Builder) -> SSAValue | None:
        inner = self.source(node.x, creation.cast)
        if inner is None or rank_of(inner.x) < 0:
            return None
        first, middle, last = cast(DType, dtype_of(inner.x)), inner.dtype, node.dtype
        kinds = {dtype.kind for dtype in (first, middle, last)}
        is_alike = kinds == {"f"} or kinds <= {"i", "u"} or first.kind == "b"
        if not is_alike or not np.can_cast(first, middle, "safe"):
            return None
        return b.apply(creation.cast, inner.x, last)


class ChooseOperand(Rule):
    """`Select(c, x, y)` becomes `x` or `y` if all of `c` is true, or none of it."""

    primitives = (binary.select,)

    def rewrite(self, node: Match, b: Builder) -> SSAValue | None:
        condition = elements_of(node.condition)
        if condition is None or static_shape_of(node.op.result) is None:
            return None
        if _is_all(condition, 1, condition.dtype):
            return if_same_type(node.x, node)
        is_false = _is_all(condition, 0, condition.dtype)
        return if_same_type(node.y, node) if is_false else None


class DropUnitAlpha(Rule):
    """`AddExt(x, y, alpha=1)` becomes `Add(x, y)`, and `SubExt` likewise `Sub`."""

    primitives = (binary.add_ext, binary.sub_ext)

    def rewrite(self, node: Match, b: Builder) -> SSAValue | None:
        if node.alpha != 1 or min(rank_of(node.x), rank_of(node.y)) < 0:
            return None
        if dtype_of(node.x) != dtype_of(node.y):
            return None
        plain = binary.add if node.definition is binary.add_ext else binary.sub
        return b.apply(plain, node.x, node.y)
