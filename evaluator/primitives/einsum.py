"""Sums of products in Einstein's notation."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..abstract import Abstract, Shape
from ..errors import PrimitiveError
from ..values import Array
from .common.numbers import widen
from .common.shapes import broadcast, combine, same_dtype, show, tensors
from .definition import primitive


def _result_shape(equation: str, shapes: Sequence[Shape]) -> Shape:
    """A size of 1 broadcasts, as do the axes that `...` stands for."""
    left, arrow, result = equation.replace(" ", "").replace("...", ".").partition("->")
    if len(terms := left.split(",")) != len(shapes):
        raise PrimitiveError(
            f"{equation!r} is not an equation of {len(shapes)} tensors"
        )
    sizes: dict[str, Shape] = {".": ()}
    for term, shape in zip(terms, shapes, strict=True):
        spare = len(shape) - len(term.replace(".", ""))
        if spare < 0 or (spare and "." not in term):
            raise PrimitiveError(f"{equation!r} does not fit the shape {show(shape)}")
        for label in term:
            width = spare if label == "." else 1
            sizes[label] = broadcast(sizes.get(label, ()), shape[:width])
            shape = shape[width:]
    if not arrow:
        uses = Counter(label for label in left if label.isalpha())
        result = "." + "".join(sorted(label for label in uses if uses[label] == 1))
    if unknown := set(result) - set(sizes):
        raise PrimitiveError(f"no operand has the label {min(unknown)}")
    return tuple(size for label in result for size in sizes[label])


def _rule(xs: Abstract, *, equation: str) -> Abstract:
    def shape_of(*shapes: Shape) -> Shape:
        return _result_shape(equation, shapes)

    return combine(shape_of, *tensors(xs), dtype=same_dtype(*tensors(xs)))


def _contract(equation: str, xs: Sequence[Array]) -> Array:
    return np.asarray(np.einsum(equation, *map(widen, xs), optimize=True), xs[0].dtype)


@primitive("Einsum", infer=_rule, prim_func=False)
def einsum(xs: Sequence[Array], /, *, equation: str) -> Array:
    return _contract(equation, xs)


def _ext_rule(equation: Abstract, xs: Abstract) -> Abstract:
    return _rule(xs, equation=equation.constant)


@primitive("EinsumExt", infer=_ext_rule)
def einsum_ext(equation: str, xs: Sequence[Array], /) -> Array:
    return _contract(equation, xs)
