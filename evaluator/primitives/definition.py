"""One definition holds all that is known of a primitive."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any, TypeAlias, TypedDict, Unpack

from ..abstract import Abstract
from .signature import Signature


@dataclass(frozen=True)
class Inferred:
    """What a rule returns when it also adds attributes to its primitive."""

    abstract: Abstract
    attributes: Mapping[str, object] = field(default_factory=dict[str, object])


Rule: TypeAlias = Callable[..., Abstract | Inferred]
Kernel: TypeAlias = Callable[..., Any]


@dataclass(frozen=True, eq=False)
class PrimitiveDef:
    """A primitive's meaning. Its signature is that of its kernel, else of its rule."""

    name: str
    kernel: Kernel | None = None
    """Computes the result from run-time values."""
    _: KW_ONLY
    infer: Rule | None = None
    """Takes the data operands as abstract values, and by name any options it wants."""
    check: Callable[..., None] | None = None
    """Called like `infer` and before it, only to object."""
    fold: bool | Kernel = False
    """True runs the kernel in inference when every operand is known. A function is
    MindSpore's `infer_value`: called like `infer`, it gives a constant or None."""
    aliases: Sequence[str] = ()
    attributes: Mapping[str, str] = field(default_factory=dict[str, str])
    """The attribute that holds a parameter, where their names differ."""
    same_dtype: Sequence[Sequence[str]] = ()
    """Groups of parameters that DoSignature casts to one dtype."""
    white_listed: bool = False
    """Whether the validator accepts it as a built-in."""
    effect: bool = False
    """Whether it must run even if unused, and is never merged. `writes` implies it."""
    writes: tuple[int, ...] = ()
    """The operands that it changes in place. A tensor among them must be a Ref."""
    may_write: tuple[int, ...] = ()
    """Operands that it changes in some modes: they stay Refs if they are Refs."""
    view: bool = False
    """Whether its result shares memory with its first operand."""
    raw: bool = False
    """Whether operands and result pass untouched, as a container's do: Refs are not
    read, values may be missing or unknown, and a NumPy scalar stays a scalar."""
    uniform: bool = False
    """Whether it is one of MindSpore's uniform scalar primitives."""
    takes_undetermined: bool = False
    """Whether its rule runs even when an operand is Undetermined."""

    def __post_init__(self) -> None:
        if self.writes:
            object.__setattr__(self, "effect", True)

    @cached_property
    def signature(self) -> Signature | None:
        function = self.kernel or self.infer
        return None if function is None else Signature.of(function, self.attributes)

    @property
    def kept_operands(self) -> int:
        """Trailing monads are dropped, but not from among this many first operands.

        A container may hold a monad, so it loses only those that it has no room for.
        """
        if not self.raw or self.signature is None:
            return 0
        return sys.maxsize if self.signature.variadic else self.signature.required


class _Options(TypedDict, total=False):
    infer: Rule
    check: Callable[..., None]
    fold: bool | Kernel
    aliases: Sequence[str]
    attributes: Mapping[str, str]
    same_dtype: Sequence[Sequence[str]]
    white_listed: bool
    effect: bool
    writes: tuple[int, ...]
    may_write: tuple[int, ...]
    view: bool
    raw: bool
    uniform: bool
    takes_undetermined: bool


def primitive(
    name: str, **options: Unpack[_Options]
) -> Callable[[Kernel], PrimitiveDef]:
    """Turns the kernel below it into a `PrimitiveDef`, whose fields are the options."""
    return lambda kernel: PrimitiveDef(name, kernel, **options)
