"""Integer division, powers and bits, where ONNX leaves the edge cases undefined."""

import numpy as np

from .....evaluator.primitives import binary, unary
from .....evaluator.values import BOOL
from ..application import Application, Rules
from ..builder import OnnxBuilder
from ..graph import NoOnnxFormError, Value

RULES = Rules()

_BITWISE = {
    binary.bitwise_and: "And",
    binary.bitwise_or: "Or",
    binary.bitwise_xor: "Xor",
    unary.invert: "Not",
}


def _safe_divisor(g: OnnxBuilder, y: Value) -> Value:
    """1 in place of 0 and of -1, by which a processor may refuse to divide."""
    if y.dtype == BOOL:
        raise NoOnnxFormError("ONNX does not divide Bools")
    if y.array is not None and not ((y.array == 0) | (y.array == -1)).any():
        return y
    is_unsafe = g.op("Equal", y, 0)
    if y.dtype.kind == "i":
        is_unsafe = g.op("Or", is_unsafe, g.op("Equal", y, -1))
    return g.op("Where", is_unsafe, 1, y)


def remainder(g: OnnxBuilder, x: Value, y: Value, *, floor: bool) -> Value:
    """With `fmod`, onnxruntime would use floats, which lose an Int64's digits."""
    divisor = _safe_divisor(g, y)
    if floor or x.dtype.kind == "u":
        return g.op("Mod", x, divisor)
    return g.op("Sub", x, g.op("Mul", g.op("Div", x, divisor), divisor))


def quotient(g: OnnxBuilder, x: Value, y: Value, *, floor: bool) -> Value:
    """Dividing by zero gives the largest integer of the dividend's sign, or 0."""
    divisor = _safe_divisor(g, y)
    result = g.op("Div", x, divisor)
    if floor and x.dtype.kind == "i":
        rests = (remainder(g, x, y, floor=mode) for mode in (True, False))
        result = g.op("Where", g.op("Equal", *rests), result, g.op("Sub", result, 1))
    if divisor is y:
        return result
    if x.dtype.kind == "i":
        result = g.op("Where", g.op("Equal", y, -1), g.op("Neg", x), result)
    limits = np.iinfo(x.dtype)
    extreme = g.op("Where", g.op("Less", x, 0), limits.min, x)
    extreme = g.op("Where", g.op("Greater", x, 0), limits.max, extreme)
    return g.op("Where", g.op("Equal", y, 0), extreme, result)


def power(g: OnnxBuilder, x: Value, y: Value) -> Value:
    """By repeated squaring: `Pow` goes through floats, and does not wrap around."""
    if x.dtype == BOOL:
        raise NoOnnxFormError("ONNX has no power of Bools")
    if y.array is not None and y.shape == () and y.array > 0:
        result = x
        for bit in f"{int(y.array):b}"[1:]:
            result = g.op("Mul", result, result)
            result = g.op("Mul", result, x) if bit == "1" else result
        return result
    largest = (
        np.iinfo(y.dtype).max if y.array is None else np.abs(y.array).max(initial=1)
    )
    result, square, rest = g.constant(1, x.dtype), x, g.op("Abs", y)
    for _ in range(int(largest).bit_length()):
        is_even = g.op("Equal", g.op("Mod", rest, 2), 0)
        result = g.op("Where", is_even, result, g.op("Mul", result, square))
        square, rest = g.op("Mul", square, square), g.op("Div", rest, 2)
    is_whole = g.op(
        "Or", g.op("GreaterOrEqual", y, 0), g.op("Equal", g.op("Abs", x), 1)
    )
    return g.op("Where", is_whole, result, 0)


@RULES.rule(*_BITWISE)
def _bitwise(g: OnnxBuilder, n: Application) -> Value:
    prefix = "" if n.result.dtype == BOOL else "Bitwise"
    return g.op(prefix + _BITWISE[n.definition], *n.promoted(g))


@RULES.rule(binary.left_shift, binary.right_shift)
def _shift(g: OnnxBuilder, n: Application) -> Value:
    """ONNX shifts only unsigned integers, and only by less than their width."""
    x, y = n.promoted(g)
    unsigned, width = np.dtype(f"u{x.dtype.itemsize}"), 8 * x.dtype.itemsize
    count = g.cast(y, unsigned)
    direction = "LEFT" if n.definition is binary.left_shift else "RIGHT"

    def shifted(bits: Value) -> Value:
        result = g.op("BitShift", g.cast(bits, unsigned), count, direction=direction)
        if count.array is None or (count.array >= width).any():
            result = g.op("Where", g.op("Less", count, width), result, 0)
        return g.cast(result, x.dtype)

    if direction == "LEFT" or x.dtype.kind != "i":
        return shifted(x)
    is_negative = g.op("Less", x, 0)

    def inverted_if_negative(bits: Value) -> Value:
        return g.op("Where", is_negative, g.op("Sub", -1, bits), bits)

    return inverted_if_negative(shifted(inverted_if_negative(x)))


@RULES.rule(unary.population_count)
def _count_ones(g: OnnxBuilder, n: Application) -> Value:
    size = n.x.dtype.itemsize
    column = g.op("Unsqueeze", g.cast(n.x, np.dtype(f"u{size}")), [-1])
    shifted = g.op("BitShift", column, range(8 * size), direction="RIGHT")
    return g.op("ReduceSum", g.op("Mod", shifted, 2), [-1], keepdims=0)
