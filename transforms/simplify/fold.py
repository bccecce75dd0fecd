"""Computes at compile time what does not depend on the inputs."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, cast

import numpy as np
from xdsl.ir import Attribute, SSAValue
from xdsl.pattern_rewriter import (
    PatternRewriter,
    RewritePattern,
    op_type_rewrite_pattern,
)

from ...dialect import (
    UNKNOWN,
    ConstantOp,
    DictType,
    ListType,
    MakeTupleOp,
    NodeOp,
    PrimitiveOp,
    TensorAttr,
    TupleGetItemOp,
    is_rounded,
    primitive_of,
    to_attribute,
    to_python,
    type_of,
)
from ...dialect.constants import is_exact
from ...dialect.rounding import has_printed_floats, looks_rounded
from ...dialect.weights import folded_from
from ...evaluator.abstract import ANY, Abstract, AbstractTensor, AbstractTuple, is_vague
from ...evaluator.abstract.abstraction import from_type
from ...evaluator.abstract.lattice import join, leaves
from ...evaluator.errors import OPERAND_ERRORS, NotConstantError
from ...evaluator.inference.evaluators import evaluate
from ...evaluator.primitives.application import application
from ...evaluator.primitives.matching import decode, is_changed, value_of
from ...evaluator.values import Array, is_tensor
from ..builder import dtype_of, infer_type, shape_of
from ..builder.constants import constant_attribute
from .facts import Facts
from .mutation import may_be_changed

_LARGEST_EXPANDED = 1 << 24
"""A kernel may expand a splat, so none is run on a splat of more elements."""

_CANNOT_FOLD = (NotConstantError, *OPERAND_ERRORS)
"""A node that fails is left to fail if it is ever run."""


@dataclass
class FoldPrimitive(RewritePattern):
    """Runs a pure primitive whose operands are constants.

        %y = Transpose(tensor<[[1, 2]]>, (1, 0))    ->    %y = tensor<[[1], [2]]>

    The result may have `max_elements` more than the constants that it replaces.
    """

    facts: Facts
    max_elements: int

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: PrimitiveOp, rewriter: PatternRewriter, /) -> None:
        if not all(map(_is_constant, op.operands)) or self.facts.has_effect(op):
            return
        if is_rounded(op) or any(map(is_changed, op.operands)):
            return
        try:
            with np.errstate(all="ignore"):
                result = self._compute(op)
        except _CANNOT_FOLD:
            return
        if result is not None:
            replace_by_constant(op, result, rewriter)

    def _compute(self, op: PrimitiveOp) -> Attribute | None:
        decode(op)  # It raises if the node has an option that the kernel lacks.
        values = [_value(operand) for operand in op.operands]
        room = stored_room = self.max_elements
        for operand, value in zip(op.operands, values, strict=True):
            # Each of the users of a constant may count a part of it as replaced.
            users = sum(1 for _ in islice(operand.uses, 64))
            for array in _arrays(value):
                if array.size > max(_stored_size(array), _LARGEST_EXPANDED):
                    return None
                room += array.size // users
                stored_room += _stored_size(array) // users
        if _result_size(op) > room:
            return None
        result = _attribute(application(primitive_of(op))(*values))
        stored = sum(map(_stored_size, _arrays_in(result)))
        return result if stored <= stored_room else None


def _parts(values: Iterable[SSAValue]) -> Iterator[SSAValue]:
    """The values, with the elements of each that is a `make_tuple` in its place."""
    for value in values:
        yield from (
            value.owner.operands if isinstance(value.owner, MakeTupleOp) else (value,)
        )


def _is_constant(value: SSAValue) -> bool:
    parts = _parts([value])
    return all(isinstance(p.owner, ConstantOp) and not p.owner.unused for p in parts)


def _value(operand: SSAValue) -> Any:
    is_list = isinstance(operand.owner, MakeTupleOp) and operand.owner.is_list
    return list(value_of(operand)) if is_list else value_of(operand)


def _arrays(value: object) -> Iterator[Array]:
    if isinstance(value, tuple | list):
        for element in cast(list[object], value):
            yield from _arrays(element)
    elif is_tensor(value):
        yield value


def _arrays_in(constant: Attribute) -> Iterator[Array]:
    return _arrays(to_python(constant))


def _stored_size(array: Array) -> int:
    return array.size if any(array.strides) else 1


def _result_size(op: PrimitiveOp) -> float:
    """How many elements the result has, told without computing it."""
    size = _size(from_type(op.result.type))
    if size == math.inf:
        size = _size(from_type(infer_type(primitive_of(op), list(op.operands))))
    return size


def _size(abstract: Abstract) -> float:
    size = 0
    for leaf in leaves(abstract):
        shape = leaf.shape if isinstance(leaf, AbstractTensor) else ()
        if is_vague(leaf) or shape is None or -1 in shape:
            return math.inf
        size += math.prod(shape)
    return size


def _attribute(value: object) -> Attribute:
    """Raises `TypeError` for what no constant can hold."""
    if isinstance(value, tuple):
        return to_attribute(tuple(map(_attribute, cast(tuple[object, ...], value))))
    return constant_attribute(value)[0]


def replace_by_constant(
    op: NodeOp, value: Attribute, rewriter: PatternRewriter
) -> None:
    """Does so unless the constant would mean something else than the node."""
    if not is_exact(value) or (has_printed_floats(op) and looks_rounded(value)):
        return
    type, declared = type_of(value), op.result.type
    if declared not in (type, UNKNOWN):
        general = from_type(declared)
        if join(general, from_type(type), strict=False) != general:
            return
    constant = ConstantOp(value, type, location=op.location)
    if isinstance(value, TensorAttr) and (weight := folded_from(_parts(op.operands))):
        constant.attributes = weight.attributes
    if not may_be_changed(op.result) and not may_be_changed(constant.result):
        rewriter.replace(op, constant)


@dataclass
class FoldKnownShape(RewritePattern):
    """Answers a question about a value from its type.

    %x : tensor<?x3xf32>
    %rank = Rank(%x)            ->    %rank = 2
    %size = Shape(%x)[1]              %size = 3
    """

    facts: Facts

    @op_type_rewrite_pattern
    def match_and_rewrite(
        self, op: PrimitiveOp | TupleGetItemOp, rewriter: PatternRewriter, /
    ) -> None:
        source = op if isinstance(op, PrimitiveOp) else op.input.owner
        if not isinstance(source, PrimitiveOp) or not _may_be_a_question(source):
            return
        if self.facts.has_effect(source) or self.facts.has_effect(op):
            return
        can_grow = isinstance(source.operands[0].type, ListType | DictType)
        if can_grow and self.facts.calls.has_any_effect:
            return
        try:
            known = self._inferred(source)
            if isinstance(op, TupleGetItemOp):
                if not isinstance(known, AbstractTuple):
                    return
                known = known.elements[int(value_of(op.index))]
            if known.value is ANY:
                return
            value = _attribute(known.value)
        except _CANNOT_FOLD:
            return
        replace_by_constant(op, value, rewriter)

    def _inferred(self, op: PrimitiveOp) -> Abstract:
        return evaluate(primitive_of(op), [from_type(op.operands[0].type)]).abstract


def _may_be_a_question(op: PrimitiveOp) -> bool:
    """Inference is slow, so only what may give a size, a shape or a type is asked."""
    if len(op.operands) != 1 or op.operands[0].type == UNKNOWN:
        return False
    shape, dtype = shape_of(op.result), dtype_of(op.result)
    return shape is None or (
        len(shape) <= 1 and dtype is not None and dtype.kind == "i"
    )
