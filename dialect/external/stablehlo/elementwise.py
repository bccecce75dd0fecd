"""Constants, and the ops that treat each element on its own."""

import re
from typing import ClassVar, Self

from xdsl.dialects.builtin import I32, DenseIntOrFPElementsAttr, IntegerAttr, i32
from xdsl.irdl import (
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import Pure
from xdsl.utils.hints import isa

from ..dense import parse_dense, print_dense
from ..signatures import ComplexResult, ConditionAndResult, SameType, Signature
from ..syntax import CustomOp, Properties, family, parse_operands
from .attributes import DirectionAttr, OrderingAttr
from .constraints import require


class PureOp(CustomOp):
    """An op with one result and no effect."""

    result = result_def()
    traits = traits_def(Pure())


class ConstantBase(PureOp):
    """`stablehlo.constant dense<1.0> : tensor<f32>`."""

    value = prop_def()

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        attributes = parser.parse_optional_attr_dict()
        start = parser.pos
        is_dense = parser.parse_optional_keyword("dense")
        value = parse_dense(parser) if is_dense else parser.parse_attribute()
        if (type := getattr(value, "type", None)) is None:
            parser.raise_error("expected dense<...> and its type", start)
        return cls.create(
            result_types=[type], properties={"value": value}, attributes=attributes
        )

    def print(self, printer: Printer) -> None:
        printer.print_op_attributes(self.attributes)
        printer.print_string(" ")
        if isa(value := self.value, DenseIntOrFPElementsAttr):
            print_dense(printer, value)
        else:
            printer.print_attribute(value)

    def verify_(self) -> None:
        require(
            getattr(self.value, "type", None) == self.result.type,
            "its value and its result differ in type",
        )


@irdl_op_definition
class ConstantOp(ConstantBase):
    name = "stablehlo.constant"


class UnaryOp(PureOp):
    operand = operand_def()
    result_accuracy = opt_prop_def()
    SIGNATURE: ClassVar[Signature] = SameType()


class BinaryOp(PureOp):
    lhs = operand_def()
    rhs = operand_def()
    SIGNATURE: ClassVar[Signature] = SameType()


class ConversionOp(PureOp):
    operand = operand_def()


@irdl_op_definition
class ComplexOp(BinaryOp):
    name = "stablehlo.complex"
    SIGNATURE: ClassVar[Signature] = ComplexResult()


@irdl_op_definition
class ClampOp(PureOp):
    name = "stablehlo.clamp"
    min = operand_def()
    operand = operand_def()
    max = operand_def()
    SIGNATURE: ClassVar[Signature] = SameType()


@irdl_op_definition
class SelectOp(PureOp):
    name = "stablehlo.select"
    pred = operand_def()
    on_true = operand_def()
    on_false = operand_def()
    SIGNATURE: ClassVar[Signature] = ConditionAndResult()


@irdl_op_definition
class CompareOp(PureOp):
    """`stablehlo.compare LT, %a, %b, TOTALORDER`."""

    name = "stablehlo.compare"
    lhs = operand_def()
    rhs = operand_def()
    comparison_direction = prop_def(DirectionAttr)
    compare_type = opt_prop_def(OrderingAttr)

    @classmethod
    def parse_head(cls, parser: Parser, found: Properties) -> list[UnresolvedOperand]:
        direction = DirectionAttr.parse_parameter(parser)
        found["comparison_direction"] = DirectionAttr(direction)
        parser.parse_punctuation(",")
        operands = parse_operands(parser)
        if ordering := parser.parse_optional_str_enum(OrderingAttr.enum_type):
            found["compare_type"] = OrderingAttr.new(ordering)
        return operands

    def print_head(self, printer: Printer, left: Properties) -> None:
        printer.print_string(f" {self.comparison_direction.data},")
        super().print_head(printer, left)
        if self.compare_type is not None:
            printer.print_string(f", {self.compare_type.data}")
        left.clear()


@irdl_op_definition
class ReducePrecisionOp(PureOp):
    """`stablehlo.reduce_precision %x, format = e5m10`."""

    name = "stablehlo.reduce_precision"
    operand = operand_def()
    exponent_bits = prop_def(IntegerAttr[I32])
    mantissa_bits = prop_def(IntegerAttr[I32])
    SIGNATURE: ClassVar[Signature] = SameType()

    @classmethod
    def parse_head(cls, parser: Parser, found: Properties) -> list[UnresolvedOperand]:
        operands = parse_operands(parser)
        parser.parse_keyword("format")
        parser.parse_punctuation("=")
        start = parser.pos
        widths = re.fullmatch(r"e(\d{1,9})m(\d{1,9})", parser.parse_identifier())
        if widths is None:
            parser.raise_error("expected a format such as e5m10", start)
        found["exponent_bits"] = IntegerAttr(int(widths[1]), i32)
        found["mantissa_bits"] = IntegerAttr(int(widths[2]), i32)
        return operands

    def print_head(self, printer: Printer, left: Properties) -> None:
        super().print_head(printer, left)
        exponent, mantissa = self.exponent_bits.value, self.mantissa_bits.value
        printer.print_string(f", format = e{exponent.data}m{mantissa.data}")
        left.clear()

    def verify_(self) -> None:
        require(
            self.exponent_bits.value.data >= 1 and self.mantissa_bits.value.data >= 0,
            "it needs an exponent bit, and no negative number of mantissa bits",
        )


OPS = [
    ConstantOp,
    ComplexOp,
    ClampOp,
    SelectOp,
    CompareOp,
    ReducePrecisionOp,
    *family(
        UnaryOp,
        "stablehlo",
        """abs cbrt ceil convert cosine count_leading_zeros exponential
        exponential_minus_one floor imag is_finite log log_plus_one logistic negate not
        popcnt real round_nearest_afz round_nearest_even rsqrt sign sine sqrt tan tanh
        uniform_dequantize uniform_quantize""",
    ),
    *family(
        BinaryOp,
        "stablehlo",
        """add and atan2 divide maximum minimum multiply or power remainder shift_left
        shift_right_arithmetic shift_right_logical subtract xor""",
    ),
    *family(ConversionOp, "stablehlo", "bitcast_convert reshape"),
]
