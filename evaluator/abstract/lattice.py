"""Joining abstract values, and completing one from another."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..errors import PrimitiveError
from . import (
    ANY,
    UNDETERMINED,
    UNKNOWN,
    Abstract,
    AbstractAtom,
    AbstractFunction,
    AbstractRef,
    AbstractScalar,
    AbstractTensor,
    AbstractType,
    AbstractUnused,
    Compound,
    Shape,
    is_vague,
)


class JoinError(PrimitiveError):
    """Two values have no common type."""


def join(a: Abstract, b: Abstract, *, strict: bool = True) -> Abstract:
    """What is known of a value that is `a` or `b`.

    Where MindSpore has no such type it raises `JoinError`. If it is not `strict` it
    gives an unknown rank, or an unknown value.
    """
    return _join(a, b, strict, in_slot=False)


def _join(a: Abstract, b: Abstract, strict: bool, in_slot: bool) -> Abstract:
    if a is b or isinstance(b, AbstractUnused) or a == b:
        return a
    if isinstance(a, AbstractUnused):
        return b
    if is_vague(a) or is_vague(b):
        return UNDETERMINED if UNDETERMINED in (a, b) else UNKNOWN
    match a, b:
        case AbstractScalar(), AbstractScalar() if a.dtype == b.dtype:
            same = replace(a, filler=False) == replace(b, filler=False)
            value = a.value if same else ANY
            return AbstractScalar(a.dtype, value, filler=a.filler and b.filler)
        case _, AbstractScalar(filler=True) if in_slot:
            return a.broaden()
        case AbstractScalar(filler=True), _ if in_slot:
            return b.broaden()
        case AbstractTensor(), AbstractTensor() if a.dtype == b.dtype:
            return _join_tensors(a, b, strict)
        case Compound(), Compound() if _same_form(a, b):
            pairs = zip(a.elements, b.elements, strict=True)
            return a.with_elements(_join(x, y, strict, True) for x, y in pairs)
        case AbstractFunction(), AbstractFunction():
            if a.targets is None or b.targets is None:
                return AbstractFunction()
            return AbstractFunction(a.targets | b.targets)
        case AbstractType(), AbstractType():
            return AbstractType()
        case AbstractAtom(), AbstractAtom() if a.type == b.type:
            return AbstractAtom(a.type)
        case _ if strict:
            raise JoinError(f"{a} and {b} have no common type")
        case _:
            return UNKNOWN


def _same_form(a: Compound, b: Compound) -> bool:
    """Whether they differ in nothing but what their elements are."""
    same_length = len(a.elements) == len(b.elements)
    return same_length and a.with_elements(()) == b.with_elements(())


def _join_tensors(a: AbstractTensor, b: AbstractTensor, strict: bool) -> Abstract:
    shape = bounds = None
    if a.shape is not None and b.shape is not None:
        if len(a.shape) == len(b.shape):
            pairs = zip(a.shape, b.shape, strict=True)
            shape = tuple(m if m == n else -1 for m, n in pairs)
            if (first := _bounds(a)) and (second := _bounds(b)):
                low = tuple(map(min, first[0], second[0]))
                bounds = low, tuple(map(max, first[1], second[1]))
        elif {a.shape, b.shape} == {(), (1,)} and strict:
            shape = (1,)
        elif strict:
            raise JoinError(f"{a} and {b} differ in rank")
    if isinstance(a, AbstractRef) and isinstance(b, AbstractRef):
        return AbstractRef(
            a.dtype,
            shape,
            bounds,
            key=a.key if a.key == b.key else "",
            parameter=a.parameter and b.parameter,
            inplace=a.inplace or b.inplace,
        )
    return AbstractTensor(a.dtype, shape, bounds)


def _bounds(tensor: AbstractTensor) -> tuple[Shape, Shape] | None:
    if tensor.shape is None or -1 in tensor.shape:
        return tensor.bounds
    return tensor.shape, tensor.shape


def complete(inferred: Abstract, declared: Abstract) -> Abstract:
    """`inferred`, with what it leaves open taken from `declared`.

    Whether a tensor is a Ref is open too: in 2.x it depends on its later users.
    """
    if declared is UNKNOWN:
        return inferred
    if is_vague(inferred) and not isinstance(inferred, AbstractUnused):
        return declared
    match inferred, declared:
        case AbstractTensor(), AbstractTensor() if inferred.dtype == declared.dtype:
            known = declared if _is_narrower(declared, inferred) else inferred
            if isinstance(declared, AbstractRef):
                return replace(declared, shape=known.shape, bounds=known.bounds)
            return known.tensor if isinstance(known, AbstractRef) else known
        case Compound(), Compound() if _same_form(inferred, declared):
            others = iter(declared.elements)
            return inferred.map(lambda element: complete(element, next(others)))
        case _:
            return inferred


def _is_narrower(a: AbstractTensor, b: AbstractTensor) -> bool:
    if a.shape is None or b.shape is None:
        return a.shape is not None
    if a.shape == b.shape:
        return b.bounds is None and a.bounds is not None
    return len(a.shape) == len(b.shape) and all(
        n in (m, -1) for m, n in zip(a.shape, b.shape, strict=True)
    )


def leaves(value: Abstract) -> Iterator[Abstract]:
    """What is inside tuples and the like, at any depth, or `value` itself."""
    stack = [value]
    while stack:
        if isinstance(item := stack.pop(), Compound):
            stack.extend(item.elements)
        else:
            yield item
