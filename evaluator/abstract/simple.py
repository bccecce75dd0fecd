"""Abstract values without parts: scalars, tensors, Refs, atoms, types and functions."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, TypeAlias, cast

import numpy as np
from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute

from ...dialect import types
from ...dialect.conversion import to_attribute
from ...dialect.dtypes import DTYPE_BY_NUMPY
from ...dialect.literals import TupleAttr
from ...dialect.primitive import PrimitiveAttr
from ..errors import NotConstantError
from ..values import Array, DType

Shape: TypeAlias = tuple[int, ...]
"""Sizes, with -1 for one that is unknown."""


class _Any(Enum):
    ANY = "ANY"

    def __repr__(self) -> str:
        return "ANY"


ANY: Any = _Any.ANY
"""The `value` of an abstract value that is not a known constant."""


class Abstract:
    """`type` is its dialect type, and `value` its run-time value or `ANY`."""

    __slots__ = ()

    @property
    def type(self) -> Attribute:
        raise NotImplementedError

    @property
    def constant(self) -> Any:
        """The value, which a rule cannot do without."""
        if (value := self.value) is ANY:
            raise NotConstantError
        return value

    @property
    def value(self) -> Any:
        return ANY

    def broaden(self) -> Abstract:
        """The same without the numbers that it is known to hold."""
        return self

    def __str__(self) -> str:
        return str(self.type)


def _same_bits(value: Any) -> Hashable:
    """A key under which NaN equals itself and 0.0 differs from -0.0."""
    return value if value is ANY or type(value) is int else np.asarray(value).tobytes()


@dataclass(frozen=True, slots=True)
class AbstractScalar(Abstract):
    dtype: DType
    value: Any = field(default=ANY, compare=False)
    filler: bool = False
    """Whether it may be the literal 0 that MindSpore puts in a dead tuple slot."""
    _bits: Hashable = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_bits", _same_bits(self.value))

    @property
    def type(self) -> Attribute:
        return DTYPE_BY_NUMPY[self.dtype].type

    def broaden(self) -> AbstractScalar:
        return self if self.value is ANY else replace(self, value=ANY)


MAX_CONSTANT_SIZE = 1024
"""Inference does not carry the elements of a larger tensor."""


@dataclass(frozen=True, slots=True)
class AbstractTensor(Abstract):
    """A `shape` of None is an unknown rank. `bounds` are the extreme shapes."""

    dtype: DType
    shape: Shape | None
    bounds: tuple[Shape, Shape] | None = None
    value: Any = field(default=ANY, compare=False)
    value_bounds: tuple[Shape, Shape] | None = None
    """The least and largest elements of a tensor that holds a shape."""
    _bits: Hashable = field(init=False, repr=False)

    def __post_init__(self) -> None:
        assign = object.__setattr__
        assign(self, "dtype", np.dtype(self.dtype))
        if self.shape is not None:
            assign(self, "shape", tuple(map(int, self.shape)))
        if self.shape is None or -1 not in self.shape:
            assign(self, "bounds", None)
        if self.value is not ANY and cast(Array, self.value).size > MAX_CONSTANT_SIZE:
            assign(self, "value", ANY)
        assign(self, "_bits", _same_bits(self.value))

    @property
    def tensor_type(self) -> Attribute:
        type = types.tensor_type(DTYPE_BY_NUMPY[self.dtype].type, self.shape)
        if self.bounds is None:
            return type
        low, high = (cast(TupleAttr, to_attribute(shape)) for shape in self.bounds)
        ranked = cast(TensorType[Attribute], type)
        return TensorType(
            ranked.element_type, ranked.shape, types.BoundsAttr(low, high)
        )

    @property
    def type(self) -> Attribute:
        return self.tensor_type

    def broaden(self) -> AbstractTensor:
        return self if self.value is ANY else replace(self, value=ANY)


@dataclass(frozen=True, slots=True)
class AbstractRef(AbstractTensor):
    """A tensor that can be changed in place, so never a constant."""

    key: str = ""
    parameter: bool = False
    inplace: bool = False

    @property
    def tensor(self) -> AbstractTensor:
        return AbstractTensor(self.dtype, self.shape, self.bounds)

    @property
    def type(self) -> Attribute:
        return types.RefType(
            self.tensor_type, self.key, parameter=self.parameter, inplace=self.inplace
        )


@dataclass(frozen=True, slots=True)
class AbstractAtom(Abstract):
    """A value with no parts, or one of a type that inference does not look into."""

    type: Attribute = field()  # pyright: ignore[reportIncompatibleMethodOverride]
    value: Any = ANY


@dataclass(frozen=True, slots=True)
class AbstractUnused(AbstractAtom):
    """A placeholder. Nothing reads it, so a join with it is the other value."""


@dataclass(frozen=True, slots=True)
class AbstractType(Abstract):
    """A type used as a value."""

    value: Any = ANY

    @property
    def type(self) -> Attribute:
        return types.TYPE_TYPE


class Target:
    """Something that a call may reach. Inference makes one for each place."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class PrimitiveTarget(Target):
    primitive: PrimitiveAttr


@dataclass(frozen=True, slots=True)
class AbstractFunction(Abstract):
    """A graph, a partial or a primitive, or a union of them.

    `targets` is None for a function that comes from outside the module.
    """

    targets: frozenset[Target] | None = None

    @property
    def type(self) -> Attribute:
        return types.FUNC


NONE = AbstractAtom(types.NONE_TYPE, None)
ELLIPSIS = AbstractAtom(types.ELLIPSIS_TYPE, ...)
STRING = AbstractAtom(types.STRING)
U_MONAD = AbstractAtom(types.UMONAD)
IO_MONAD = AbstractAtom(types.IOMONAD)
ENVIRONMENT = AbstractAtom(types.ENV)
UNDETERMINED = AbstractAtom(types.UNDETERMINED)
"""Not decided yet. Most primitives give it back when they are given it."""
UNKNOWN = AbstractAtom(types.UNKNOWN)
"""It may be anything, so a join with it is unknown."""
DEAD = AbstractUnused(types.PROBLEM)


def is_monad(value: Abstract) -> bool:
    return isinstance(value, AbstractAtom) and types.is_monad(value.type)


def is_vague(value: Abstract) -> bool:
    """Whether too little is known of it to refuse it or to compute with it."""
    return isinstance(value, AbstractAtom) and (
        isinstance(value, AbstractUnused) or not isinstance(value.type, _PRECISE)
    )


_PRECISE = (
    type(types.NONE_TYPE),
    types.EllipsisType,
    types.StringType,
    types.UMonadType,
    types.IOMonadType,
    types.EnvType,
    types.SymbolicKeyType,
    types.RefKeyType,
)
