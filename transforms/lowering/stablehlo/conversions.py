"""From one element type to another: by value, by bits, or by way of a narrower one."""

import numpy as np
from xdsl.ir import Operation

from ....dialect.dtypes import float_info
from ....dialect.external.stablehlo.elementwise import ReducePrecisionOp
from ....evaluator.primitives.common.numbers import is_floating, is_integral
from ....evaluator.primitives.reshaping import view_dtype
from ....evaluator.values import BOOL, DType
from ..building import numbers, shapes
from ..building.converter import Converter
from ..building.patterns import Lowerings
from ..building.values import Unsupported, Value
from .elementwise import real_part

LOWERINGS = Lowerings()


def convert(b: Converter, x: Value, dtype: DType) -> Value:
    """A float saturates on its way to an integer, and NaN becomes 0, as in XLA."""
    if dtype.kind != "c":
        x = real_part(b, x)
    if dtype == BOOL and x.dtype != BOOL:
        return b.apply("NotEqual", x, 0)
    if dtype.kind not in "iu" or not is_floating(x.dtype):
        return b.cast(x, dtype)
    if x.dtype.itemsize < 4:
        x = b.cast(x, np.dtype(np.float32))
    limits = np.iinfo(dtype)
    x = b.apply("Maximum", b.select(b.apply("IsNan", x), 0, x), float(limits.min))
    too_large = b.apply("GreaterEqual", x, float(limits.max + 1))
    return b.select(too_large, limits.max, b.cast(x, dtype))


@LOWERINGS.of("stablehlo.convert", elementwise=True)
def _convert(b: Converter, op: Operation, x: Value) -> Value:
    return convert(b, x, b.result_of(op).dtype)


def bitcast(b: Converter, x: Value, dtype: DType) -> Value:
    """The narrower of the two types has one more axis, with the low bits first."""
    if x.dtype != dtype and BOOL in (x.dtype, dtype):
        raise Unsupported("MindSpore has no bits for an i1")
    if x.dtype.itemsize == dtype.itemsize:
        is_wrapped = is_integral(x.dtype) and is_integral(dtype)
        return b.cast(x, dtype) if is_wrapped else numbers.bitcast(b, x, dtype)

    sizes = shapes.sizes_of(b, x)
    if x.dtype.itemsize > dtype.itemsize:
        return b.apply(view_dtype, shapes.reshape(b, x, [*sizes, 1]), dtype)
    if x.shape[-1:] != (dtype.itemsize // x.dtype.itemsize,):
        raise Unsupported(f"the last axis of {x.type.attribute} is not one {dtype}")
    return shapes.reshape(b, b.apply(view_dtype, x, dtype), sizes[:-1])


@LOWERINGS.of("stablehlo.bitcast_convert", elementwise=True)
def _bitcast(b: Converter, op: Operation, x: Value) -> Value:
    return bitcast(b, x, b.result_of(op).dtype)


@LOWERINGS.of(ReducePrecisionOp, elementwise=True)
def _reduce_precision(b: Converter, op: ReducePrecisionOp, x: Value) -> Value:
    """Rounds the mantissa to even. What the exponent cannot hold is infinite or 0."""
    if not is_floating(x.dtype):
        raise Unsupported("it takes floats")
    own, result = float_info(x.dtype), x
    if (dropped := own.nmant - op.mantissa_bits.value.data) > 0:
        bits = numbers.bitcast(b, x, np.dtype(f"i{x.dtype.itemsize}"))
        is_odd = b.apply("BitwiseAnd", b.apply("RightShift", bits, dropped), 1)
        bias = b.apply("Add", is_odd, (1 << dropped - 1) - 1)
        rounded = b.apply("BitwiseAnd", b.apply("Add", bits, bias), -(1 << dropped))
        result = b.select(b.apply("IsNan", x), x, numbers.bitcast(b, rounded, x.dtype))
    if (exponent_bits := op.exponent_bits.value.data) < own.nexp:
        highest, size = (1 << exponent_bits - 1) - 1, b.apply("Abs", result)
        overflows = b.apply("GreaterEqual", size, 2.0 ** (highest + 1))
        vanishes = b.apply("Less", size, 2.0 ** (1 - highest))
        scale = b.select(vanishes, 0, b.scalar(1, x.dtype))
        result = b.apply("Mul", result, b.select(overflows, np.inf, scale))
    return result
