"""Views, which 2.x makes so that a part of a tensor can be changed in place."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any, Unpack, cast

import numpy as np

from ...abstract import Abstract, AbstractRef, AbstractSequence, AbstractTensor
from ...values import Array, Ref
from ..definition import Facts, Kernel, PrimitiveDef


class View(Ref):
    """Some elements of another Ref, which it reads from and writes to."""

    __slots__ = ("base", "positions")

    def __init__(self, base: Ref, positions: Array) -> None:
        self.key = ""
        self.base: Ref = base.base if isinstance(base, View) else base
        self.positions = positions

    @property
    def value(self) -> Array:
        return np.asarray(self.base.value.take(self.positions))

    @value.setter
    def value(self, new: Array) -> None:  # pyright: ignore[reportIncompatibleVariableOverride]
        whole = self.base.value.copy()
        whole.put(self.positions, new)
        self.base.value = whole


def _positions(x: Ref) -> Array:
    if isinstance(x, View):
        return x.positions
    return np.arange(x.value.size).reshape(x.value.shape)


def as_ref(x: Abstract) -> Abstract:
    if isinstance(x, AbstractSequence):
        return x.map(as_ref)
    x = cast(AbstractTensor, x)
    return AbstractRef(x.dtype, x.shape, x.bounds, inplace=True)


def view(definition: PrimitiveDef, *names: str, **facts: Unpack[Facts]) -> PrimitiveDef:
    """The view made by a primitive that only picks elements, under new names if any."""
    pick = cast(Kernel, definition.kernel)
    infer = cast(Callable[..., Abstract], definition.infer)

    @wraps(pick)
    def kernel(x: Any, *operands: Any, **options: Any) -> Any:
        if not isinstance(x, Ref):
            return pick(x, *operands, **options)
        picked = pick(_positions(x), *operands, **options)
        if isinstance(picked, tuple):
            return tuple(View(x, part) for part in cast(tuple[Array, ...], picked))
        return View(x, picked)

    @wraps(infer)
    def rule(*operands: Abstract, **options: Any) -> Abstract:
        return as_ref(infer(*operands, **options))

    name, *aliases = names or (definition.name, *definition.aliases)
    return replace(
        replace(definition, **facts),
        name=name,
        aliases=aliases,
        kernel=kernel,
        infer=rule,
        fold=False,
        may_write=(0,),
        view=True,
        pure=definition,
        derived=None,
        white_listed=False,
    )
