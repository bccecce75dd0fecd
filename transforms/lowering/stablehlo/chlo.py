"""CHLO's special functions, and its ops whose operands broadcast."""

from functools import partial

import numpy as np
from xdsl.dialects.builtin import FloatAttr, IntegerAttr
from xdsl.utils.hints import isa

from ....dialect.external import chlo
from ....dialect.external.syntax import integers
from ..building import shapes
from ..building.converter import Converter
from ..building.values import Unsupported, Value
from . import arithmetic
from .axes import arrange
from .elementwise import (
    ElementwiseLowerings,
    conjugate,
    in_one_shape,
    require_one_dtype,
)

LOWERINGS = ElementwiseLowerings()

LOWERINGS.same_as(
    "chlo",
    acos="ACos",
    acosh="Acosh",
    asin="Asin",
    asinh="Asinh",
    atan="Atan",
    atanh="Atanh",
    bessel_i1e="BesselI1e",
    cosh="Cosh",
    digamma="Digamma",
    erf="Erf",
    erf_inv="Erfinv",
    erfc="Erfc",
    is_inf="IsInf",
    lgamma="Lgamma",
    sinh="Sinh",
    square="Square",
    tan="Tan",
)
LOWERINGS.elementwise("chlo.conj")(conjugate)
LOWERINGS.elementwise("chlo.next_after")(partial(in_one_shape, "NextAfter"))
LOWERINGS.elementwise("chlo.zeta")(partial(in_one_shape, "Zeta"))


@LOWERINGS.elementwise("chlo.is_pos_inf")
def _is_positive_inf(b: Converter, x: Value) -> Value:
    return b.apply("Equal", x, np.inf)


@LOWERINGS.elementwise("chlo.is_neg_inf")
def _is_negative_inf(b: Converter, x: Value) -> Value:
    return b.apply("Equal", x, -np.inf)


@LOWERINGS.elementwise("chlo.polygamma")
def _polygamma(b: Converter, n: Value, x: Value) -> Value:
    """`(-1)^(n+1) n! zeta(n+1, x)`: MindSpore's takes one order for all of `x`."""
    following = b.apply("Add", n, 1)
    factorial = b.apply("Exp", b.apply("Lgamma", following))
    signed = b.apply("Mul", b.apply("Pow", -1, following), factorial)
    derivative = b.apply("Mul", signed, in_one_shape("Zeta", b, following, x))
    return b.select(b.apply("Equal", n, 0), b.apply("Digamma", x), derivative)


@LOWERINGS.elementwise("chlo.mulhi")
def _high_product(b: Converter, x: Value, y: Value) -> Value:
    """The upper half of the exact product, summed from those of half words."""
    half = 4 * x.dtype.itemsize
    unsigned = np.dtype(f"u{x.dtype.itemsize}")

    def upper(word: Value) -> Value:
        return b.apply("RightShift", word, half)

    def lower(word: Value) -> Value:
        return b.apply("BitwiseAnd", word, (1 << half) - 1)

    lowest = b.cast(b.apply("Mul", lower(x), lower(y)), unsigned)
    carry = b.cast(upper(lowest), x.dtype)
    first = b.apply("Add", b.apply("Mul", upper(x), lower(y)), carry)
    second = b.apply("Add", b.apply("Mul", lower(x), upper(y)), lower(first))
    carries = b.apply("Add", upper(first), upper(second))
    return b.apply("Add", b.apply("Mul", upper(x), upper(y)), carries)


@LOWERINGS.of(chlo.ConstantLikeOp, elementwise=True)
def _constant_like(b: Converter, op: chlo.ConstantLikeOp, x: Value) -> Value:
    if not isa(value := op.value, FloatAttr | IntegerAttr):
        raise Unsupported("its value must be an integer or a float")
    number = np.array(value.value.data).astype(b.result_of(op).dtype)
    return shapes.broadcast(b, b.constant(number), shapes.sizes_of(b, x))


def _aligned(b: Converter, op: chlo.BroadcastingOp, x: Value, y: Value) -> list[Value]:
    """The operands, in such ranks that they broadcast as in NumPy."""
    require_one_dtype((x, y))
    axes, rank = integers(op.broadcast_dimensions), max(len(x.shape), len(y.shape))
    if not axes or len(x.shape) == len(y.shape):
        return [x, y]
    return [
        v if len(v.shape) == rank else arrange(b, v, axes, range(rank)) for v in (x, y)
    ]


@LOWERINGS.of(*chlo.BROADCASTING_OPS, elementwise=True)
def _broadcasting(b: Converter, op: chlo.BroadcastingOp, x: Value, y: Value) -> Value:
    mnemonic = op.name.removeprefix("chlo.broadcast_")
    formula = LOWERINGS.formulas.get(f"chlo.{mnemonic}")
    formula = formula or arithmetic.LOWERINGS.formulas[f"stablehlo.{mnemonic}"]
    return formula(b, *_aligned(b, op, x, y))


@LOWERINGS.of(chlo.BroadcastCompareOp, elementwise=True)
def _compare(b: Converter, op: chlo.BroadcastCompareOp, x: Value, y: Value) -> Value:
    return arithmetic.compare(b, op, *_aligned(b, op, x, y))
