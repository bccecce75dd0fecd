"""Elementwise arithmetic, comparisons and selection on tensors that broadcast."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from ...dialect.primitive import PrimitiveAttr
from ..abstract import NONE, Abstract, AbstractTuple
from ..promotion import Promotion
from ..values import Array, DType
from .common.arithmetic import (
    difference,
    floored_quotient,
    from_parts,
    from_polar,
    power,
    quotient,
    squared_distance,
    truncated_quotient,
)
from .common.numbers import floating, sum_to, widen
from .common.pointwise import (
    binary,
    bits,
    broadcast_together,
    elementwise,
    inexact,
    own,
    pointwise,
    promoted,
    to_complex,
    truth,
)
from .common.shapes import (
    alike,
    boolean,
    broadcast,
    combine,
    retyped,
    tensor,
    tensor_or_scalar,
    tensors,
)
from .definition import PrimitiveDef, WhiteListed, primitive
from .options import Choice, Number

add = binary("Add TensorAdd AddV2", np.add)
sub = binary("Sub", difference)
mul = binary("Mul Muls", np.multiply, promotion=Promotion.BY_RANK)
real_div = binary("RealDiv", quotient)
divs = binary("Divs", np.divide, inexact)
floor_div = binary(
    "FloorDiv FloorDivScalar", floored_quotient, white_listed=["FloorDiv"]
)
truncate_div = binary("TruncateDiv", truncated_quotient, prim_func=False)
mod = binary(
    "Mod TruncateMod FmodTensor FmodScalar",
    np.fmod,
    prim_func=False,
    white_listed=["TruncateMod"],
)
floor_mod = binary(
    "FloorMod RemainderTensorTensor RemainderTensorScalar RemainderScalarTensor",
    np.remainder,
)
pow_ = binary("Pow PowTensorScalar PowScalarTensor", power, white_listed=["Pow"])
maximum = binary("Maximum", np.maximum, white_listed=True)
minimum = binary("Minimum", np.minimum)
squared_difference = binary(
    "SquaredDifference", squared_distance, prim_func=False, white_listed=True
)
div_no_nan = binary(
    "DivNoNan",
    lambda x, y: np.where(y == 0, 0, quotient(x, y)),
    prim_func=False,
    white_listed=True,
)
mul_no_nan = binary(
    "MulNoNan",
    lambda x, y: np.where(y == 0, 0, x * y),
    prim_func=False,
    white_listed=True,
)
xdivy = binary(
    "Xdivy",
    lambda x, y: np.where(x == 0, 0, x / y),
    inexact,
    prim_func=False,
    white_listed=True,
)
xlogy = binary(
    "Xlogy XLogYScalarOther XLogYScalarSelf",
    lambda x, y: np.where((x == 0) & ~np.isnan(y), 0, x * np.log(y)),
    inexact,
    white_listed=["Xlogy"],
)
atan2 = binary("Atan2 Atan2Ext", np.arctan2, inexact)
hypot = binary("Hypot", np.hypot, inexact, prim_func=False)
log_add_exp = binary("LogAddExp", np.logaddexp, inexact)
log_add_exp2 = binary("LogAddExp2", np.logaddexp2, inexact)
complex_ = binary("Complex", from_parts, to_complex, white_listed=True)
polar = binary("Polar", from_polar, to_complex)
next_after = binary("NextAfter", np.nextafter, own)
heaviside = binary("Heaviside", np.heaviside, prim_func=False)
fmax = binary("Fmax", np.fmax, prim_func=False)
fmin = binary("Fmin", np.fmin, prim_func=False)
gcd = binary("Gcd", np.gcd, bits)
lcm = binary("Lcm", np.lcm, bits, prim_func=False)
bitwise_and = binary(
    "BitwiseAnd BitwiseAndTensor BitwiseAndScalar",
    np.bitwise_and,
    bits,
    prim_func=False,
    white_listed=["BitwiseAnd"],
)
bitwise_or = binary(
    "BitwiseOr BitwiseOrTensor BitwiseOrScalar",
    np.bitwise_or,
    bits,
    prim_func=False,
    white_listed=["BitwiseOr"],
)
bitwise_xor = binary(
    "BitwiseXor BitwiseXorTensor BitwiseXorScalar",
    np.bitwise_xor,
    bits,
    prim_func=False,
    white_listed=["BitwiseXor"],
)
left_shift = binary("LeftShift", np.left_shift, bits)
right_shift = binary("RightShift", np.right_shift, bits)

equal = binary("Equal EqScalar", np.equal, truth)
not_equal = binary("NotEqual", np.not_equal, truth)
less = binary("Less LessScalar", np.less, truth, white_listed=["Less"])
less_equal = binary("LessEqual", np.less_equal, truth, white_listed=True)
greater = binary("Greater", np.greater, truth)
greater_equal = binary("GreaterEqual GreaterEqualScalar", np.greater_equal, truth)
logical_and = binary("LogicalAnd", np.logical_and, truth, white_listed=True)
logical_or = binary("LogicalOr", np.logical_or, truth, white_listed=True)
logical_xor = binary("LogicalXor", np.logical_xor, truth)


def _scaled(x: Array, factor: float) -> Array:
    return x if factor == 1 else x * np.asarray(factor).astype(x.dtype)


@pointwise("AddExt AddScalar")
def add_ext(x: Array, y: Array, /, alpha: Number = 1) -> Array:
    return x + _scaled(y, alpha)


@pointwise("SubExt SubScalar")
def sub_ext(x: Array, y: Array, /, alpha: Number = 1) -> Array:
    return difference(x, _scaled(y, alpha))


@pointwise(
    "Addcmul AddcmulExt", promotion=Promotion.ALL_BUT_LAST, white_listed=["Addcmul"]
)
def addcmul(x: Array, y: Array, z: Array, value: Array, /) -> Array:
    return x + value * y * z


@pointwise(
    "Addcdiv AddcdivExt", promotion=Promotion.ALL_BUT_LAST, white_listed=["Addcdiv"]
)
def addcdiv(x: Array, y: Array, z: Array, value: Array, /) -> Array:
    return x + quotient(value * y, z)


@pointwise("Lerp LerpScalar", inexact, Promotion.ALL_BUT_LAST, white_listed=["Lerp"])
def lerp(start: Array, end: Array, weight: Array, /) -> Array:
    return start + weight * (end - start)


@pointwise("IsClose", truth, white_listed=True)
def is_close(
    x: Array,
    y: Array,
    /,
    rtol: float = 1e-5,
    atol: float = 1e-8,
    equal_nan: bool = False,
) -> Array:
    return np.isclose(widen(x), widen(y), rtol, atol, equal_nan)


@pointwise("ApproximateEqual", truth, prim_func=False, white_listed=True)
def approximate_equal(x: Array, y: Array, /, *, tolerance: float = 1e-5) -> Array:
    return np.abs(x - y) < tolerance


def _operate(formula: Callable[..., Array], dtype: DType, *operands: Any) -> Array:
    given = (widen(np.asarray(x).astype(dtype, copy=False)) for x in operands)
    return np.asarray(formula(*given), dtype)


def _div_dtype(dtype: DType, primitive: PrimitiveAttr) -> DType:
    return floating(dtype) if primitive.is_operator else dtype


def _div_rule(x: Abstract, y: Abstract, *, primitive: PrimitiveAttr) -> Abstract:
    result = broadcast_together((x, y), primitive, Promotion.BY_RANK)
    return retyped(result, _div_dtype(result.dtype, primitive))


@elementwise(
    "Div", Promotion.BY_RANK, infer=_div_rule, fold=True, same_dtype=[("x", "y")]
)
def div(x: Any, y: Any, /, *, primitive: PrimitiveAttr) -> Array:
    """Integers stay integers in 1.x, and become Float32 in 2.x."""
    dtype = _div_dtype(promoted((x, y), Promotion.BY_RANK), primitive)
    return _operate(quotient, dtype, x, y)


class Rounding(Choice):
    TRUNC = 1
    FLOOR = 2


def _div_mod_rule(
    x: Abstract,
    y: Abstract,
    *,
    rounding_mode: Rounding | None,
    primitive: PrimitiveAttr,
) -> Abstract:
    result = broadcast_together((x, y), primitive, Promotion.BY_RANK)
    return retyped(result, floating(result.dtype)) if rounding_mode is None else result


@elementwise(
    "DivMod",
    Promotion.BY_RANK,
    infer=_div_mod_rule,
    aliases=["DivMods"],
    same_dtype=[("x", "y")],
)
def div_mod(x: Any, y: Any, /, rounding_mode: Rounding | None = None) -> Array:
    dtype = promoted((x, y), Promotion.BY_RANK)
    if rounding_mode is None:
        return _operate(np.divide, floating(dtype), x, y)
    floor = rounding_mode is Rounding.FLOOR
    return _operate(floored_quotient if floor else truncated_quotient, dtype, x, y)


def _add_n_rule(xs: Abstract) -> Abstract:
    return alike(*tensors(xs))


@primitive("AddN", infer=_add_n_rule, aliases=["AccumulateNV2"], white_listed=True)
def add_n(xs: tuple[Array, ...], /) -> Array:
    return reduce(np.add, xs)


def _clamp_rule(*operands: Abstract, primitive: PrimitiveAttr) -> Abstract:
    return broadcast_together([x for x in operands if x != NONE], primitive)


@elementwise("ClampTensor", infer=_clamp_rule, aliases=["ClampScalar", "ClipByValue"])
def clamp(x: Array, low: Any = None, high: Any = None, /) -> Array:
    dtype = promoted([value for value in (x, low, high) if value is not None])
    x = x if low is None else _operate(np.maximum, dtype, x, low)
    return x if high is None else _operate(np.minimum, dtype, x, high)


def _select_rule(
    condition: Abstract, x: Abstract, y: Abstract, *, primitive: PrimitiveAttr
) -> Abstract:
    values = broadcast_together((x, y), primitive)
    return combine(broadcast, values, boolean(condition, "the condition"))


@elementwise(
    "Select",
    infer=_select_rule,
    aliases=["SelectV2"],
    same_dtype=[("x", "y")],
    white_listed=["Select"],
)
def select(condition: Any, x: Any, y: Any, /) -> Array:
    dtype = promoted((x, y))
    return np.where(condition, np.asarray(x, dtype), np.asarray(y, dtype))


def _masked_fill_rule(x: Abstract, mask: Abstract, value: Abstract) -> Abstract:
    mask, value = boolean(mask, "the mask"), tensor_or_scalar(value)
    return combine(broadcast, tensor(x), mask, value)


@primitive(
    "MaskedFill",
    infer=_masked_fill_rule,
    aliases=["MaskedFillScalar"],
    white_listed=["MaskedFill"],
)
def masked_fill(x: Array, mask: Array, value: Any, /) -> Array:
    return np.where(mask, np.asarray(value).astype(x.dtype), x)


def _extreme_grad(
    name: str, first_wins: np.ufunc, white_listed: WhiteListed = False
) -> PrimitiveDef:
    """In 2.x, a tie gives each operand half of the gradient."""

    def kernel(
        x: Array,
        y: Array,
        dy: Array,
        /,
        grad_x: bool = True,
        grad_y: bool = True,
        *,
        primitive: PrimitiveAttr,
    ) -> tuple[Array, Array]:
        first, tie = first_wins(x, y), (x == y) & (primitive.is_operator)
        dx = np.where(tie, dy / 2, np.where(first, dy, 0)).astype(dy.dtype)
        return sum_to(dx, x.shape), sum_to(np.asarray(dy - dx), y.shape)

    def rule(x: Abstract, y: Abstract, dy: Abstract) -> Abstract:
        combine(broadcast, x, y, dy)
        return AbstractTuple((x, y))

    return PrimitiveDef(name, kernel, infer=rule, white_listed=white_listed)


maximum_grad = _extreme_grad("MaximumGrad", np.greater, white_listed=True)
minimum_grad = _extreme_grad("MinimumGrad", np.less_equal, white_listed=True)
