"""`convolution`, which has a syntax of its own."""

from xdsl.dialects.builtin import (
    I64,
    DenseArrayBase,
    DenseIntElementsAttr,
    DenseIntOrFPElementsAttr,
    IntegerAttr,
    TensorType,
    i1,
    i64,
)
from xdsl.ir import Attribute
from xdsl.irdl import (
    irdl_op_definition,
    opt_prop_def,
    prop_def,
)
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer

from ..syntax import (
    Axes,
    Clause,
    Clauses,
    IntegerList,
    Properties,
    integers,
    numbers,
    parse_clauses,
    parse_integers,
    print_clauses,
)
from .algebra import ProductBase
from .attributes import (
    ConvAttr,
    Layouts,
)
from .constraints import rank_of, require, require_count, require_positive
from .windows import Windows


def _parse_padding(parser: Parser) -> Attribute:
    start, square = parser.pos, parser.Delimiter.SQUARE
    pairs = parser.parse_comma_separated_list(square, lambda: parse_integers(parser))
    if any(len(pair) != 2 for pair in pairs):
        parser.raise_error("expected a pair of numbers for each axis", start)
    amounts = [amount for pair in pairs for amount in pair]
    return DenseIntOrFPElementsAttr.from_list(TensorType(i64, [len(pairs), 2]), amounts)


def _print_padding(printer: Printer, padding: IntegerList) -> None:
    amounts = list(integers(padding))
    pairs = [amounts[i : i + 2] for i in range(0, len(amounts), 2)]
    printer.print_string(str(pairs))


def _parse_flags(parser: Parser) -> Attribute:
    flags = parser.parse_comma_separated_list(
        parser.Delimiter.SQUARE, lambda: int(parser.parse_integer(allow_boolean=True))
    )
    return DenseArrayBase.from_list(i1, flags)


def _print_flags(printer: Printer, flags: IntegerList) -> None:
    printer.print_string(str([bool(flag) for flag in integers(flags)]).lower())


_WINDOW: Clauses = {
    "stride": numbers("window_strides"),
    "pad": Clause("padding", _parse_padding, _print_padding),
    "lhs_dilate": numbers("lhs_dilation"),
    "rhs_dilate": numbers("rhs_dilation"),
    "reverse": Clause("window_reversal", _parse_flags, _print_flags),
}


@irdl_op_definition
class ConvolutionOp(ProductBase):
    """`stablehlo.convolution(%x, %w) dim_numbers = ..., window = {stride = [2]}`."""

    name = "stablehlo.convolution"
    dimension_numbers = prop_def(ConvAttr)
    window_strides = opt_prop_def(IntegerList)
    padding = opt_prop_def(DenseIntElementsAttr)
    lhs_dilation = opt_prop_def(IntegerList)
    rhs_dilation = opt_prop_def(IntegerList)
    window_reversal = opt_prop_def(IntegerList)
    feature_group_count = prop_def(IntegerAttr[I64])
    batch_group_count = prop_def(IntegerAttr[I64])

    def windows(self, sizes: Axes) -> Windows:
        """For a kernel with these spatial sizes."""
        dilations = self.lhs_dilation, self.rhs_dilation
        return Windows.of(sizes, self.window_strides, self.padding, *dilations)

    @classmethod
    def parse_head(cls, parser: Parser, found: Properties) -> list[UnresolvedOperand]:
        operands = parser.parse_op_args_list()
        parser.parse_keyword("dim_numbers")
        parser.parse_punctuation("=")
        found["dimension_numbers"] = ConvAttr(Layouts.parse(parser))
        parser.parse_punctuation(",")
        parser.parse_keyword("window")
        parser.parse_punctuation("=")
        with parser.in_braces():
            found |= parse_clauses(parser, _WINDOW)
        return operands

    def print_head(self, printer: Printer, left: Properties) -> None:
        del left["dimension_numbers"]
        printer.print_operands(self.operands)
        printer.print_string(f" dim_numbers = {self.dimension_numbers.data}, window = ")
        with printer.in_braces():
            print_clauses(printer, _WINDOW, left, "")

    def verify_(self) -> None:
        rank = rank_of(self.lhs)
        require(
            {rank_of(self.rhs), rank_of(self.result)} == {rank}
            and all(len(x.labels) == rank for x in self.dimension_numbers.data),
            "its operands, result and dim_numbers differ in rank",
        )
        self.windows((1,) * (rank - 2)).verify(rank - 2)
        if reversal := integers(self.window_reversal):
            require_count(rank - 2, reverse=reversal)
        counts = self.feature_group_count, self.batch_group_count
        require_positive(group_counts=[count.value.data for count in counts])
