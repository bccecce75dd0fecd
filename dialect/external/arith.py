"""The ops of `arith` that xDSL lacks, or knows only on scalars or without flags."""

from typing import ClassVar

from xdsl.dialects import arith
from xdsl.dialects.arith import FastMathFlagsAttr, IntegerOverflowAttr
from xdsl.dialects.builtin import (
    IntegerAttr,
    TensorType,
    UnitAttr,
    UnrankedTensorType,
    VectorType,
    i1,
    i32,
    i64,
)
from xdsl.ir import Attribute, Operation
from xdsl.irdl import (
    AnyAttr,
    VarConstraint,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import NoMemoryEffect
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from .amending import amended
from .signatures import SameType, Signature, Types
from .syntax import CustomOp, Properties, family, parse_operands

ROUNDING_MODES = (
    "to_nearest_even",
    "downward",
    "upward",
    "toward_zero",
    "to_nearest_away",
)
"""By their numbers in the property `roundingmode`."""

_FLAG_SETS = {
    "overflow": ("overflowFlags", IntegerOverflowAttr),
    "fastmath": ("fastmath", FastMathFlagsAttr),
}
_PROMISES = {"exact": "isExact", "nneg": "nonNeg"}


def _truth_type(type: Attribute) -> Attribute:
    """`i1`, in the shape of `type`."""
    if isa(type, TensorType):
        return TensorType(i1, type.shape, type.encoding)
    if isa(type, VectorType):
        return VectorType(i1, type.shape, type.scalable_dims)
    return UnrankedTensorType(i1) if isa(type, UnrankedTensorType) else i1


class Truth(Signature):
    """The operands' type. The result is an `i1` for each of their elements."""

    def shorten(self, operands: Types, results: Types) -> Types:
        return operands[:1]

    def expand(self, listed: Types, count: int) -> tuple[Types, Types] | None:
        return [listed[0]] * count, [_truth_type(listed[0])]


class _Choice(Signature):
    """The result's type, after the condition's unless that is `i1`."""

    def shorten(self, operands: Types, results: Types) -> Types:
        return results if operands[0] == i1 else operands[:2]

    def expand(self, listed: Types, count: int) -> tuple[Types, Types] | None:
        condition, result = [i1, *listed][-2:]
        return [condition, result, result], [result]


class _Conversion(Signature):
    """`i8 to i32`."""

    def parse(self, parser: Parser, count: int) -> tuple[Types, Types]:
        parser.parse_punctuation(":")
        source = parser.parse_type()
        parser.parse_keyword("to")
        return [source], [parser.parse_type()]

    def print(self, printer: Printer, op: Operation) -> None:
        printer.print_string(" : ")
        printer.print_attribute(op.operands[0].type)
        printer.print_string(" to ")
        printer.print_attribute(op.results[0].type)


class FlaggedOp(CustomOp):
    """An elementwise op whose operands may be followed by flags: `fastmath<nnan>`."""

    SIGNATURE: ClassVar[Signature] = SameType()

    result = result_def()
    fastmath = opt_prop_def(FastMathFlagsAttr)
    overflowFlags = opt_prop_def(IntegerOverflowAttr)
    roundingmode = opt_prop_def(IntegerAttr)
    isExact = opt_prop_def(UnitAttr)
    nonNeg = opt_prop_def(UnitAttr)

    traits = traits_def(NoMemoryEffect())

    @classmethod
    def parse_head(cls, parser: Parser, found: Properties) -> list[UnresolvedOperand]:
        operands = parse_operands(parser)
        keywords = (*_PROMISES, *ROUNDING_MODES, *_FLAG_SETS)
        while keyword := parser.parse_optional_keyword_in(keywords):
            if keyword in _PROMISES:
                found[_PROMISES[keyword]] = UnitAttr()
            elif keyword in ROUNDING_MODES:
                found["roundingmode"] = IntegerAttr(ROUNDING_MODES.index(keyword), i32)
            else:
                name, kind = _FLAG_SETS[keyword]
                found[name] = kind.new(kind.parse_parameter(parser))
        return operands

    def print_head(self, printer: Printer, left: Properties) -> None:
        super().print_head(printer, left)
        for keyword, name in _PROMISES.items():
            if left.pop(name, None) is not None:
                printer.print_string(f" {keyword}")
        if isa(mode := left.pop("roundingmode", None), IntegerAttr):
            printer.print_string(f" {ROUNDING_MODES[mode.value.data]}")
        for keyword, (name, kind) in _FLAG_SETS.items():
            if isinstance(flags := left.pop(name, None), kind) and flags.data:
                printer.print_string(f" {keyword}")
                flags.print_parameter(printer)

    def verify_(self) -> None:
        mode = self.roundingmode
        if mode is not None and mode.value.data not in range(len(ROUNDING_MODES)):
            raise VerifyException(f"there is no rounding mode {mode.value.data}")


class _BinaryOp(FlaggedOp):
    T: ClassVar = VarConstraint(
        "T", arith.signlessIntegerLike | arith.floatingPointLike
    )

    lhs = operand_def(T)
    rhs = operand_def(T)
    result = result_def(T)


class _ConversionOp(FlaggedOp):
    SIGNATURE: ClassVar[Signature] = _Conversion()

    input = operand_def()


class _ComparisonOp(FlaggedOp):
    SIGNATURE: ClassVar[Signature] = Truth()
    PREDICATES: ClassVar[list[str]] = []
    T: ClassVar = VarConstraint("T", AnyAttr())

    predicate = prop_def(IntegerAttr)
    lhs = operand_def(T)
    rhs = operand_def(T)

    @classmethod
    def parse_head(cls, parser: Parser, found: Properties) -> list[UnresolvedOperand]:
        word = parser.parse_optional_identifier_or_str_literal()
        if word not in cls.PREDICATES:
            parser.raise_error(f"expected one of {', '.join(cls.PREDICATES)}")
        found["predicate"] = IntegerAttr(cls.PREDICATES.index(word), i64)
        parser.parse_punctuation(",")
        return super().parse_head(parser, found)

    def print_head(self, printer: Printer, left: Properties) -> None:
        del left["predicate"]
        printer.print_string(f" {self.PREDICATES[self.predicate.value.data]},")
        super().print_head(printer, left)

    def verify_(self) -> None:
        if self.predicate.value.data not in range(len(self.PREDICATES)):
            raise VerifyException(f"there is no predicate {self.predicate.value.data}")


@irdl_op_definition
class CmpiOp(_ComparisonOp):
    name = "arith.cmpi"

    PREDICATES: ClassVar[list[str]] = arith.CMPI_COMPARISON_OPERATIONS


@irdl_op_definition
class CmpfOp(_ComparisonOp):
    name = "arith.cmpf"

    PREDICATES: ClassVar[list[str]] = arith.CMPF_COMPARISON_OPERATIONS


@irdl_op_definition
class SelectOp(FlaggedOp):
    name = "arith.select"

    SIGNATURE: ClassVar[Signature] = _Choice()
    T: ClassVar = VarConstraint("T", AnyAttr())

    cond = operand_def(arith.boolLike)
    lhs = operand_def(T)
    rhs = operand_def(T)
    result = result_def(T)


ARITH = amended(
    arith.Arith,
    [
        CmpfOp,
        CmpiOp,
        SelectOp,
        *family(_BinaryOp, "arith", "divsi divui remf shrsi shrui"),
        *family(
            _ConversionOp,
            "arith",
            "extf extsi extui fptosi fptoui index_cast index_castui sitofp truncf"
            " trunci uitofp",
        ),
    ],
)
