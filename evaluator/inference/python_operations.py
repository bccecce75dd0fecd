"""Infers Python's operators and the common tensor methods, before they are expanded.

MindSpore implements these as meta graphs and library functions, which a dump names but
does not hold. A rule here refuses only what every release refuses, and gives
`UNKNOWN` for a use that it does not know.
"""

from collections.abc import Callable, Sequence
from functools import partial
from math import prod
from typing import TypeAlias

import numpy as np

from ...dialect.primitive import PrimitiveAttr, Version
from ...dialect.version import in_version
from ..abstract import (
    ANY,
    ELLIPSIS,
    NONE,
    UNKNOWN,
    Abstract,
    AbstractScalar,
    AbstractSequence,
    AbstractSlice,
    AbstractTensor,
    AbstractTuple,
)
from ..abstract.abstraction import from_value
from ..errors import PrimitiveError
from .evaluators import evaluate

_Apply: TypeAlias = Callable[..., Abstract]
"""Infers a primitive, from its name and its operands."""
_Rule: TypeAlias = Callable[[_Apply, Sequence[Abstract]], Abstract]


def is_python(name: str) -> bool:
    """Whether `name` is an operator such as `add`, a `.property` or a `.method()`."""
    return name in _RULES or name.startswith(".")


def evaluate_python(
    name: str, operands: Sequence[Abstract], version: Version | None
) -> Abstract:
    """A receiver is the first operand. Raises `PrimitiveError` if they do not fit."""

    def apply(name: str, *operands: Abstract) -> Abstract:
        primitive = PrimitiveAttr(name, kind="DoSignaturePrimitive")
        return evaluate(in_version(primitive, version), operands).abstract

    return _RULES[name](apply, operands) if name in _RULES else UNKNOWN


def _integer(value: Abstract) -> int | None:
    is_integer = isinstance(value, AbstractScalar) and value.dtype.kind == "i"
    return int(value.value) if is_integer and value.value is not ANY else None


def _floats(tensors: Sequence[Abstract]) -> list[Abstract]:
    """So that only their shapes count: the releases differ in the types they mix."""
    shapes = (x.shape if isinstance(x, AbstractTensor) else () for x in tensors)
    return [AbstractTensor(np.dtype(np.float32), shape) for shape in shapes]


def _arithmetic(
    on_tensors: str, on_scalars: str, apply: _Apply, operands: Sequence[Abstract]
) -> Abstract:
    if all(isinstance(x, AbstractScalar) for x in operands):
        return apply(on_scalars, *operands)
    if on_tensors == "Add" and all(isinstance(x, AbstractSequence) for x in operands):
        return _if_accepted(apply, "SequenceAdd", operands)
    if not all(isinstance(x, AbstractTensor | AbstractScalar) for x in operands):
        return UNKNOWN
    apply(on_tensors, *_floats(operands))
    return _if_accepted(apply, on_tensors, operands)


def _if_accepted(apply: _Apply, name: str, operands: Sequence[Abstract]) -> Abstract:
    try:
        return apply(name, *operands)
    except PrimitiveError:
        return UNKNOWN


def _matmul(apply: _Apply, operands: Sequence[Abstract]) -> Abstract:
    if len(operands) != 2 or not all(isinstance(x, AbstractTensor) for x in operands):
        return UNKNOWN
    apply("MatMulExt", *_floats(operands))
    return _if_accepted(apply, "MatMulExt", operands)


def _getitem(apply: _Apply, operands: Sequence[Abstract]) -> Abstract:
    match operands:
        case [AbstractSequence() as items, index] if _integer(index) is not None:
            return apply("TupleGetItem", items, index)
        case [AbstractSequence() as items, AbstractSlice() as part]:
            return _slice(items, part)
        case [AbstractTensor(shape=tuple(shape)), AbstractTuple(indexes)]:
            _check_indexes(shape, indexes)
        case [AbstractTensor(shape=tuple(shape)), index]:
            _check_indexes(shape, [index])
        case _:
            pass
    return UNKNOWN


def _slice(items: AbstractSequence, part: AbstractSlice) -> Abstract:
    is_known = all(x == NONE or _integer(x) is not None for x in part.elements)
    bounds = slice(*map(_integer, part.elements))
    if not is_known or bounds.step == 0:
        return UNKNOWN
    return items.with_elements(items.elements[bounds])


def _check_indexes(shape: Sequence[int], indexes: Sequence[Abstract]) -> None:
    """Those of `x[1, :, -2]`. Masks and tensors take other numbers of axes."""
    indexes = [index for index in indexes if index != NONE]
    plain = [
        x for x in indexes if isinstance(x, AbstractSlice) or _integer(x) is not None
    ]
    if len(plain) > len(shape):
        raise PrimitiveError(f"too many indexes: {len(plain)} for shape {list(shape)}")
    understood = len(plain) + 1 if ELLIPSIS in indexes else len(plain)
    if understood < len(indexes):
        return
    for position, index in enumerate(indexes):
        is_from_end = ELLIPSIS in indexes[:position]
        axis = position + (len(shape) - len(indexes) if is_from_end else 0)
        if (number := _integer(index)) is None or (size := shape[axis]) < 0:
            continue
        if not -size <= number < size:
            raise PrimitiveError(
                f"index {number} is outside axis {axis} of shape {list(shape)}"
            )


def _with_integers(name: str, apply: _Apply, operands: Sequence[Abstract]) -> Abstract:
    """`x.reshape(2, 3)` or `x.reshape((2, 3))`."""
    tensor, *numbers = operands
    if len(numbers) == 1 and isinstance(numbers[0], AbstractSequence):
        numbers = [*numbers[0].elements]
    if not isinstance(tensor, AbstractTensor) or not numbers:
        return UNKNOWN
    if not all(isinstance(x, AbstractScalar) and x.dtype.kind == "i" for x in numbers):
        return UNKNOWN
    if name == "Transpose" and len(numbers) == 2 != len(tensor.shape or ()):
        return UNKNOWN  # Later releases swap the two axes.
    return apply(name, tensor, AbstractTuple(tuple(numbers)))


def _of_shape(
    compute: Callable[[tuple[int, ...]], object],
    _: _Apply,
    operands: Sequence[Abstract],
) -> Abstract:
    match operands:
        case [AbstractTensor(shape=tuple(shape))] if -1 not in shape:
            return from_value(compute(shape))
        case _:
            return UNKNOWN


def _length(apply: _Apply, operands: Sequence[Abstract]) -> Abstract:
    match operands:
        case [AbstractSequence(elements)]:
            return from_value(len(elements))
        case [AbstractTensor(shape=(_, *_))]:
            return _of_shape(lambda shape: shape[0], apply, operands)
        case _:
            return UNKNOWN


def _iterate(_: _Apply, operands: Sequence[Abstract]) -> Abstract:
    is_sequence = len(operands) == 1 and isinstance(operands[0], AbstractSequence)
    return operands[0] if is_sequence else UNKNOWN


_SPELLINGS: dict[str, _Rule] = {
    "add": partial(_arithmetic, "Add", "ScalarAdd"),
    "sub": partial(_arithmetic, "Sub", "ScalarSub"),
    "mul": partial(_arithmetic, "Mul", "ScalarMul"),
    "div truediv": partial(_arithmetic, "RealDiv", "ScalarDiv"),
    "floordiv": partial(_arithmetic, "FloorDiv", "ScalarFloorDiv"),
    "mod": partial(_arithmetic, "FloorMod", "ScalarMod"),
    "pow": partial(_arithmetic, "Pow", "ScalarPow"),
    "negative neg": partial(_arithmetic, "Neg", "ScalarUsub"),
    "equal eq": partial(_arithmetic, "Equal", "ScalarEq"),
    "not_equal ne": partial(_arithmetic, "NotEqual", "ScalarNe"),
    "less lt": partial(_arithmetic, "Less", "ScalarLt"),
    "less_equal le": partial(_arithmetic, "LessEqual", "ScalarLe"),
    "greater gt": partial(_arithmetic, "Greater", "ScalarGt"),
    "greater_equal ge": partial(_arithmetic, "GreaterEqual", "ScalarGe"),
    "matmul .matmul()": _matmul,
    "getitem": _getitem,
    "len ms_len": _length,
    "iter ms_iter": _iterate,
    "range": lambda apply, operands: _if_accepted(apply, "make_range", operands),
    "shape .shape": partial(_of_shape, tuple),
    ".ndim": partial(_of_shape, len),
    ".size": partial(_of_shape, prod),
    ".reshape() .view()": partial(_with_integers, "Reshape"),
    ".transpose() .permute()": partial(_with_integers, "Transpose"),
}
_RULES = {name: rule for names, rule in _SPELLINGS.items() for name in names.split()}
