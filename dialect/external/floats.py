"""Floats and their bits. A NaN keeps its payload, which no conversion would let it."""

import math

from xdsl.dialects.builtin import AnyFloat, FloatAttr, FloatData, bf16, f16, f32, f64
from xdsl.ir import Attribute

FRACTION_BITS: dict[Attribute, int] = {f16: 10, bf16: 7, f32: 23, f64: 52}
"""The IEEE 754 types, with the width of what follows their exponent."""


def bytes_of(number: float, type: AnyFloat) -> bytes:
    """`number` rounded to `type`, little-endian."""
    if not math.isnan(number) or type not in FRACTION_BITS:
        return type.pack([type.round(number)])
    width = FRACTION_BITS[type]
    double = int.from_bytes(f64.pack([number]), "little")
    fraction = (double % 2**52) >> (52 - width) or 1 << (width - 1)
    exponent = 2 ** (type.bitwidth - 1) - 2**width
    sign = (double >> 63) << (type.bitwidth - 1)
    return (sign | exponent | fraction).to_bytes(type.compile_time_size, "little")


def float_from_bits(bits: int, type: AnyFloat) -> FloatAttr:
    """The attribute that MLIR writes as `0x7FC00001 : f32`."""
    [number] = type.unpack(bits.to_bytes(type.compile_time_size, "little"), 1)
    if math.isnan(number) and type in FRACTION_BITS:
        width = FRACTION_BITS[type]
        sign = (bits >> (type.bitwidth - 1)) << 63
        double = sign | 0x7FF << 52 | (bits % 2**width) << (52 - width)
        [number] = f64.unpack(double.to_bytes(8, "little"), 1)
    return FloatAttr[AnyFloat].new([FloatData(number), type])


def decimal(number: float, type: AnyFloat) -> str:
    """A finite `number` as MLIR writes it: short, unless that would round it."""
    short = f"{number:.6e}"
    if type.round(float(short)) == number:
        return short
    return f"{number:.16e}" if type == f64 else f"{number:.8e}"
