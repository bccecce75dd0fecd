"""`arith`, with MLIR's meaning, on scalars and on tensors."""

from collections.abc import Callable

import numpy as np
from xdsl.dialects.arith import CMPF_COMPARISON_OPERATIONS, CMPI_COMPARISON_OPERATIONS
from xdsl.ir import Operation

from ...evaluator.values import BOOL
from .building import numbers
from .building.constants import array_in, attribute_of, number_of
from .building.converter import Converter, name_of
from .building.numbers import signed, truncate, unsigned
from .building.patterns import Lowerings
from .building.values import Unsupported, Value

LOWERINGS = Lowerings()

LOWERINGS.primitives(
    {
        "arith.addf": "Add",
        "arith.subf": "Sub",
        "arith.mulf": "Mul",
        "arith.divf": "Div",
        "arith.remf": "Mod",
        "arith.negf": "Neg",
    }
)


@LOWERINGS.of("arith.constant", elementwise=True)
def _constant(b: Converter, op: Operation) -> Value:
    return b.constant(array_in(op, attribute_of(op, "value")))


@LOWERINGS.formula("arith.select")
def _select(b: Converter, condition: Value, x: Value, y: Value) -> Value:
    return b.select(condition, x, y)


_Binary = Callable[[Converter, str, Value, Value], Value]


def _signed(b: Converter, name: str, x: Value, y: Value) -> Value:
    return truncate(b, b.apply(name, signed(b, x), signed(b, y)), x.dtype)


_BINARY: dict[str, tuple[_Binary, str]] = {
    "arith.addi": (numbers.wrapping, "Add"),
    "arith.subi": (numbers.wrapping, "Sub"),
    "arith.muli": (numbers.wrapping, "Mul"),
    "arith.andi": (numbers.wrapping, "BitwiseAnd"),
    "arith.ori": (numbers.wrapping, "BitwiseOr"),
    "arith.xori": (numbers.wrapping, "BitwiseXor"),
    "arith.shli": (_signed, "LeftShift"),
    "arith.shrsi": (_signed, "RightShift"),
    "arith.shrui": (numbers.on_unsigned, "RightShift"),
    "arith.maxsi": (_signed, "Maximum"),
    "arith.minsi": (_signed, "Minimum"),
    "arith.maxui": (numbers.on_unsigned, "Maximum"),
    "arith.minui": (numbers.on_unsigned, "Minimum"),
    "arith.maximumf": (numbers.extreme, "Maximum"),
    "arith.minimumf": (numbers.extreme, "Minimum"),
    "arith.maxnumf": (numbers.extreme_number, "Maximum"),
    "arith.minnumf": (numbers.extreme_number, "Minimum"),
}


@LOWERINGS.of(*_BINARY, elementwise=True)
def _binary(b: Converter, op: Operation, x: Value, y: Value) -> Value:
    lower, name = _BINARY[op.name]
    return lower(b, name, x, y)


def _quotient(b: Converter, x: Value, y: Value) -> Value:
    return b.apply("TruncateDiv", x, y)


def _floor(b: Converter, x: Value, y: Value) -> Value:
    return b.apply("FloorDiv", x, y)


def _remainder(b: Converter, x: Value, y: Value) -> Value:
    if x.dtype.kind == "i":
        return b.apply("Mod", x, y)
    # MindSpore's remainders and its `Sub` take no unsigned numbers.
    dtype = np.dtype(f"i{x.dtype.itemsize}")
    multiple = b.apply("Mul", _floor(b, x, y), y)
    return b.apply("Sub", b.cast(x, dtype), b.cast(multiple, dtype))


def _ceiling(b: Converter, x: Value, y: Value) -> Value:
    floor = _floor(b, x, y)
    inexact = b.apply("NotEqual", b.apply("Mul", floor, y), x)
    return b.apply("Add", floor, b.cast(inexact, x.dtype))


_DIVISIONS = {
    "arith.divsi": (_quotient, signed),
    "arith.divui": (_floor, unsigned),
    "arith.floordivsi": (_floor, signed),
    "arith.ceildivsi": (_ceiling, signed),
    "arith.ceildivui": (_ceiling, unsigned),
    "arith.remsi": (_remainder, signed),
    "arith.remui": (_remainder, unsigned),
}


@LOWERINGS.of(*_DIVISIONS, elementwise=True)
def _divide(b: Converter, op: Operation, x: Value, y: Value) -> Value:
    divide, read = _DIVISIONS[op.name]
    return truncate(b, divide(b, read(b, x), read(b, b.guard(y, 1))), x.dtype)


@LOWERINGS.formula("arith.addui_extended")
def _add_extended(b: Converter, x: Value, y: Value) -> list[Value]:
    total = numbers.wrapping(b, "Add", x, y)
    return [total, b.apply("Less", unsigned(b, total), unsigned(b, x))]


@LOWERINGS.of("arith.mului_extended", "arith.mulsi_extended", elementwise=True)
def _multiply_extended(b: Converter, op: Operation, x: Value, y: Value) -> list[Value]:
    is_signed = op.name == "arith.mulsi_extended"
    if x.dtype.itemsize < 8:
        wide = np.dtype(np.int64)
        p, q = (numbers.convert(b, v, wide, is_signed=is_signed) for v in (x, y))
        width = 1 if x.dtype == BOOL else 8 * x.dtype.itemsize
        high = truncate(b, b.apply("RightShift", b.apply("Mul", p, q), width), x.dtype)
    else:
        high = b.cast(_high_word(b, unsigned(b, x), unsigned(b, y)), x.dtype)
        # A negative factor was read as 2**64 too large.
        for factor, other in ((x, y), (y, x)) if is_signed else ():
            high = b.apply("Sub", high, b.select(b.apply("Less", factor, 0), other, 0))
    return [numbers.wrapping(b, "Mul", x, y), high]


def _high_word(b: Converter, x: Value, y: Value) -> Value:
    """The upper 64 bits of an unsigned product, by long multiplication of halves."""

    def halves(v: Value) -> tuple[Value, Value]:
        return b.apply("RightShift", v, 32), b.apply("BitwiseAnd", v, 2**32 - 1)

    def multiply_add(p: Value, q: Value, carry: Value) -> Value:
        return b.apply("Add", b.apply("Mul", p, q), carry)

    (x1, x0), (y1, y0) = halves(x), halves(y)
    carry, _ = halves(b.apply("Mul", x0, y0))
    first, middle = halves(multiply_add(x1, y0, carry))
    second, _ = halves(multiply_add(x0, y1, middle))
    return b.apply("Add", multiply_add(x1, y1, first), second)


_RELATIONS = {
    "eq": "Equal",
    "ne": "NotEqual",
    "lt": "Less",
    "le": "LessEqual",
    "gt": "Greater",
    "ge": "GreaterEqual",
}
_OPPOSITES = {"eq": "ne", "lt": "ge", "le": "gt", "gt": "le", "ge": "lt"}


def predicate_of(op: Operation) -> str:
    """Such as `slt` or `oge`."""
    is_float = op.name == "arith.cmpf"
    names = CMPF_COMPARISON_OPERATIONS if is_float else CMPI_COMPARISON_OPERATIONS
    number: int = number_of(op, "predicate")
    if not 0 <= number < len(names):
        raise Unsupported(f"there is no predicate {number}")
    return names[number]


@LOWERINGS.of("arith.cmpi", elementwise=True)
def _compare_integers(b: Converter, op: Operation, x: Value, y: Value) -> Value:
    predicate = predicate_of(op)
    if predicate not in ("eq", "ne"):
        read = signed if predicate[0] == "s" else unsigned
        x, y = read(b, x), read(b, y)
    return b.apply(_RELATIONS[predicate[-2:]], x, y)


@LOWERINGS.of("arith.cmpf", elementwise=True)
def _compare_floats(b: Converter, op: Operation, x: Value, y: Value) -> Value:
    def ordered(relation: str) -> Value:
        if relation != "ne":
            return b.apply(_RELATIONS[relation], x, y)
        return b.apply("LogicalOr", ordered("lt"), ordered("gt"))

    match predicate := predicate_of(op):
        case "false" | "true":
            never = b.apply("LogicalAnd", ordered("lt"), False)
            return never if predicate == "false" else b.apply("LogicalNot", never)
        case "ord" | "uno":
            either = b.apply("LogicalOr", b.apply("IsNan", x), b.apply("IsNan", y))
            return either if predicate == "uno" else b.apply("LogicalNot", either)
        case "une":
            return b.apply("NotEqual", x, y)
        case _ if predicate[0] == "o":
            return ordered(predicate[1:])
        case _:
            return b.apply("LogicalNot", ordered(_OPPOSITES[predicate[1:]]))


_UNSIGNED_CASTS = ("arith.extui", "arith.uitofp", "arith.fptoui", "arith.index_castui")


@LOWERINGS.of(
    "arith.extsi",
    "arith.trunci",
    "arith.index_cast",
    "arith.sitofp",
    "arith.fptosi",
    "arith.extf",
    "arith.truncf",
    *_UNSIGNED_CASTS,
    elementwise=True,
)
def _convert(b: Converter, op: Operation, x: Value) -> Value:
    if op.get_attr_or_prop("roundingmode") is not None and number_of(
        op, "roundingmode"
    ):
        raise Unsupported("MindSpore rounds only to the nearest even number")
    is_signed = name_of(op) not in _UNSIGNED_CASTS
    return numbers.convert(b, x, b.result_of(op).dtype, is_signed=is_signed)


@LOWERINGS.of("arith.bitcast", elementwise=True)
def _bitcast(b: Converter, op: Operation, x: Value) -> Value:
    return numbers.bitcast(b, x, b.result_of(op).dtype)
