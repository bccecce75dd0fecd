"""Special functions, from SciPy: the gamma family, and Bessel functions."""

from typing import Any

import numpy as np

from ..abstract import Abstract
from ..values import Array
from .common.numbers import scipy, special
from .common.pointwise import binary, inexact, pointwise, unary
from .common.shapes import indices, tensor
from .definition import primitive

lgamma = unary("Lgamma", special("gammaln"), inexact, prim_func=False)
digamma = unary("Digamma", special("digamma"), inexact, prim_func=False)
zeta = binary("Zeta", special("zeta"), inexact, prim_func=False)
igamma = binary("Igamma", special("gammainc"), inexact, prim_func=False)
igammac = binary("Igammac", special("gammaincc"), inexact, prim_func=False)
bessel_i0 = unary(
    "BesselI0", special("i0"), inexact, prim_func=False, white_listed=True
)
bessel_i0e = unary(
    "BesselI0e", special("i0e"), inexact, prim_func=False, white_listed=True
)
bessel_i1 = unary(
    "BesselI1", special("i1"), inexact, prim_func=False, white_listed=True
)
bessel_i1e = unary(
    "BesselI1e", special("i1e"), inexact, prim_func=False, white_listed=True
)
bessel_j0 = unary("BesselJ0", special("j0"), inexact, prim_func=False)
bessel_j1 = unary("BesselJ1", special("j1"), inexact, prim_func=False)
bessel_k0 = unary("BesselK0", special("k0"), inexact, prim_func=False)
bessel_k0e = unary("BesselK0e", special("k0e"), inexact, prim_func=False)
bessel_k1 = unary("BesselK1", special("k1"), inexact, prim_func=False)
bessel_k1e = unary("BesselK1e", special("k1e"), inexact, prim_func=False)
bessel_y0 = unary("BesselY0", special("y0"), inexact, prim_func=False)
bessel_y1 = unary("BesselY1", special("y1"), inexact, prim_func=False)


@pointwise("Betainc", inexact)
def betainc(a: Array, b: Array, x: Array, /) -> Array:
    return special("betainc")(a, b, x)


@pointwise("IgammaGradA", inexact, prim_func=False)
def igamma_grad_a(a: Array, x: Array, /) -> Array:
    """The slope of `Igamma` in `a`, by a five-point difference in Float64.

    It is taken of whichever of `Igamma` and its complement is the smaller.
    """
    a = a.astype(np.float64)
    step = 1e-3 * np.minimum(a, np.sqrt(a))

    def at(steps: int) -> Array:
        moved = a + steps * step
        lower, upper = special("gammainc"), special("gammaincc")
        return np.where(x < a, lower(moved, x), -upper(moved, x))

    return (8 * (at(1) - at(-1)) - (at(2) - at(-2))) / (12 * step)


def _polygamma_rule(order: Abstract, x: Abstract) -> Abstract:
    indices(order, "the order")
    return tensor(x)


@primitive("Polygamma", infer=_polygamma_rule, prim_func=False)
def polygamma(order: Any, x: Array, /) -> Array:
    return np.asarray(scipy("special").polygamma(order, x.astype(np.float64)), x.dtype)


@pointwise("Mvlgamma", inexact, prim_func=False)
def mvlgamma(x: Array, /, *, p: int) -> Array:
    return scipy("special").multigammaln(x.astype(np.float64), p)


@pointwise("MvlgammaGrad", prim_func=False)
def mvlgamma_grad(dy: Array, x: Array, /, *, p: int) -> Array:
    return dy * special("digamma")(x[..., None] - np.arange(p) / 2).sum(-1)
