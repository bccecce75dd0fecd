"""One definition holds all that is known of a primitive."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any, TypeAlias, TypedDict, Unpack

from ..abstract import Abstract
from .signature import AttributeNames, Signature


@dataclass(frozen=True)
class Inferred:
    """What a rule returns when it also adds attributes to its primitive."""

    abstract: Abstract
    attributes: Mapping[str, object] = field(default_factory=dict[str, object])


Rule: TypeAlias = Callable[..., Abstract | Inferred]
Kernel: TypeAlias = Callable[..., Any]
WhiteListed: TypeAlias = bool | Sequence[str]
"""For all the names of a primitive, or only for these."""


@dataclass(frozen=True, eq=False, repr=False)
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
    attributes: AttributeNames = field(default_factory=dict[str, str])
    """The attributes that may hold a parameter, where their names differ from its."""
    fixed: Mapping[str, object] = field(default_factory=dict[str, object])
    """Attributes that MindSpore defines and of which one value only is supported."""
    options_of: PrimitiveDef | None = None
    """Another definition, whose options the kernel takes as `**options`."""
    prim_func: bool = True
    """Whether MindSpore 2.10 exports it as a `PrimFunc`, with options as operands."""
    inputs: int | None = None
    """How many parameters are operands where it is no `PrimFunc`, as in 1.x. By
    default those before the `/` are, and the others are attributes."""
    derived: Callable[..., Mapping[str, object]] | None = None
    """The further attributes that MindSpore needs on a new node. It is given the data
    as abstract values, and every option by name."""
    same_dtype: Sequence[Sequence[str]] = ()
    """Groups of parameters that DoSignature casts to one dtype."""
    white_listed: WhiteListed = False
    """Whether the validator of MindSpore 1.6 accepts it as a built-in."""
    effect: bool = False
    """Whether it must run even if unused, and is never merged. `writes` implies it."""
    random: bool = False
    """Whether each node draws from a generator of its own. Copies of a seeded node
    would all draw the same numbers, so none may be made. It implies `effect`."""
    writes: tuple[int, ...] = ()
    """The operands that it changes in place. A tensor among them must be a Ref."""
    may_write: tuple[int, ...] = ()
    """Operands that it changes in some modes: they stay Refs if they are Refs."""
    writes_if: str | None = None
    """The option that turns on the mode in which it changes `may_write`."""
    view: bool = False
    """Whether its result shares memory with its first operand."""
    pure: PrimitiveDef | None = None
    """For a view or an in-place primitive, the one that gives a new tensor instead."""
    raw: bool = False
    """Whether operands and result pass untouched, as a container's do: Refs are not
    read, values may be missing or unknown, and a NumPy scalar stays a scalar."""
    uniform: bool = False
    """Whether it is one of MindSpore's uniform scalar primitives."""
    takes_undetermined: bool = False
    """Whether its rule runs even when an operand is Undetermined."""
    unexpanded: bool = False
    """Whether the compiler must replace it before a program can run."""

    def __post_init__(self) -> None:
        if self.writes or self.random:
            object.__setattr__(self, "effect", True)

    @cached_property
    def signature(self) -> Signature | None:
        function = self.kernel or self.infer
        if function is None:
            return None
        other = self.options_of and self.options_of.signature
        shared = [p for p in other.parameters if p.is_option] if other else []
        fixed = {**(other.fixed if other else {}), **self.fixed}
        return Signature.of(function, self.attributes, fixed, shared)

    @property
    def is_prim_func(self) -> bool:
        """The compiler's own primitives, whose names are in lower case, never are."""
        return self.prim_func and self.name[:1].isupper()

    def __repr__(self) -> str:
        return f"<primitive {self.name}>"

    @cached_property
    def kept_operands(self) -> int:
        """Trailing monads are dropped, but not from among this many first operands.

        A container may hold a monad, so it loses only those that it has no room for.
        """
        if not self.raw or self.signature is None:
            return 0
        return sys.maxsize if self.signature.variadic else self.signature.required


class Facts(TypedDict, total=False):
    """The keyword fields of `PrimitiveDef`, for functions that pass them on."""

    infer: Rule
    check: Callable[..., None]
    fold: bool | Kernel
    aliases: Sequence[str]
    attributes: AttributeNames
    fixed: Mapping[str, object]
    options_of: PrimitiveDef
    prim_func: bool
    inputs: int
    derived: Callable[..., Mapping[str, object]]
    same_dtype: Sequence[Sequence[str]]
    white_listed: WhiteListed
    effect: bool
    random: bool
    writes: tuple[int, ...]
    may_write: tuple[int, ...]
    writes_if: str
    view: bool
    raw: bool
    uniform: bool
    takes_undetermined: bool
    unexpanded: bool


def primitive(name: str, **facts: Unpack[Facts]) -> Callable[[Kernel], PrimitiveDef]:
    """Turns the kernel below it into a `PrimitiveDef` with these fields."""
    return lambda kernel: PrimitiveDef(name, kernel, **facts)
