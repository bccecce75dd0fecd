"""The ops that apply a region to elements: reductions, windows, `map` and `sort`."""

from __future__ import annotations

from typing import Self

from xdsl.dialects.builtin import I64, BoolAttr, DenseIntElementsAttr, IntegerAttr
from xdsl.ir import Block, Operation, Region
from xdsl.irdl import (
    IRDLOperation,
    SameVariadicOperandSize,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import RecursiveMemoryEffect

from ..syntax import (
    CustomOp,
    IntegerList,
    Properties,
    integer_list,
    integers,
    parse_integers,
    parse_located_argument,
    print_body,
)
from .constraints import rank_of, require, require_axes, require_count, require_function
from .control import ReturnOp
from .elementwise import BinaryOp
from .windows import Windows

_COMMUTATIVE = ("add", "and", "maximum", "minimum", "multiply", "or", "xor")


class RegionOp(IRDLOperation):
    outputs = var_result_def()
    traits = traits_def(RecursiveMemoryEffect())


class ReductionBase(RegionOp):
    inputs = var_operand_def()
    init_values = var_operand_def()
    body = region_def("single_block")
    irdl_options = (SameVariadicOperandSize(),)

    def verify_(self) -> None:
        count = len(self.inputs)
        require(count, "it needs an input")
        require_count(count, results=self.results)
        require_function("its region", self.body, 2 * count, count)
        require(not any(map(rank_of, self.init_values)), "init must have rank 0")


@irdl_op_definition
class ReduceOp(ReductionBase, CustomOp):
    """`stablehlo.reduce(%x init: %c) applies stablehlo.add across dimensions = [0]`.

    Without `applies`, the types are followed by `reducer(%a: type, %b: type) {...}`,
    with a pair of arguments for each input.
    """

    name = "stablehlo.reduce"
    dimensions = prop_def(IntegerList)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        def input() -> tuple[UnresolvedOperand, UnresolvedOperand]:
            with parser.in_parens():
                operand = parser.parse_unresolved_operand()
                parser.parse_keyword("init")
                parser.parse_punctuation(":")
                return operand, parser.parse_unresolved_operand()

        pairs = parser.parse_comma_separated_list(parser.Delimiter.NONE, input)
        applied = None
        if parser.parse_optional_keyword("applies"):
            start = parser.pos
            applied = parser.ctx.get_optional_op(parser.parse_identifier())
            if applied is None or not issubclass(applied, BinaryOp):
                parser.raise_error("expected the name of a binary op", start)
        parser.parse_keyword("across")
        parser.parse_keyword("dimensions")
        parser.parse_punctuation("=")
        found: Properties = {"dimensions": integer_list(parse_integers(parser))}
        operands = [*(x for x, _ in pairs), *(init for _, init in pairs)]
        op = cls.parse_tail(parser, operands, found)
        op.add_region(
            _parse_reducer(parser) if applied is None else _region_of(applied, op)
        )
        return op

    def _applied(self) -> Operation | None:
        """The one op of the region, if `applies` says all there is to say."""
        block = self.body.block
        first, last = block.first_op, block.last_op
        if first is None or last is None or first.next_op is not last:
            return None
        is_plain = (
            first.name.removeprefix("stablehlo.") in _COMMUTATIVE
            and not first.attributes
            and tuple(first.operands) == block.args
            and tuple(last.operands) == first.results
            and {*first.operand_types, *first.result_types} == {self.operands[1].type}
        )
        return first if is_plain else None

    def print_head(self, printer: Printer, left: Properties) -> None:
        for position, x in enumerate(self.inputs):
            printer.print_string(", (" if position else "(")
            printer.print_operand(x)
            printer.print_string(" init: ")
            printer.print_operand(self.init_values[position])
            printer.print_string(")")
        if (applied := self._applied()) is not None:
            printer.print_string(f" applies {applied.name}")
        printer.print_string(f" across dimensions = {list(integers(self.dimensions))}")
        left.clear()

    def print(self, printer: Printer) -> None:
        super().print(printer)
        if self._applied() is not None:
            return
        printer.print_string("\n reducer")
        arguments, count = self.body.block.args, len(self.inputs)
        for position in range(count):
            printer.print_string("(")
            printer.print_list(arguments[position::count], printer.print_block_argument)
            printer.print_string(") ")
        print_body(printer, self.body)

    def verify_(self) -> None:
        super().verify_()
        require_axes("dimensions", integers(self.dimensions), self.inputs[0])


def _region_of(applied: type[Operation], reduce: Operation) -> Region:
    type = reduce.operands[-1].type
    block = Block(arg_types=[type, type])
    combined = applied.create(operands=block.args, result_types=[type])
    block.add_ops([combined, ReturnOp.create(operands=combined.results)])
    return Region(block)


def _parse_reducer(parser: Parser) -> Region:
    parser.parse_keyword("reducer")
    totals: list[Parser.Argument] = []
    elements: list[Parser.Argument] = []
    while parser.parse_optional_punctuation("("):
        totals.append(parse_located_argument(parser))
        parser.parse_punctuation(",")
        elements.append(parse_located_argument(parser))
        parser.parse_punctuation(")")
    return parser.parse_region([*totals, *elements])


@irdl_op_definition
class ReduceWindowOp(ReductionBase):
    name = "stablehlo.reduce_window"
    window_dimensions = prop_def(IntegerList)
    window_strides = opt_prop_def(IntegerList)
    base_dilations = opt_prop_def(IntegerList)
    window_dilations = opt_prop_def(IntegerList)
    padding = opt_prop_def(DenseIntElementsAttr)

    @property
    def windows(self) -> Windows:
        return Windows.of(
            integers(self.window_dimensions),
            self.window_strides,
            self.padding,
            self.base_dilations,
            self.window_dilations,
        )

    def verify_(self) -> None:
        super().verify_()
        self.windows.verify(rank_of(self.inputs[0]))


@irdl_op_definition
class SelectAndScatterOp(RegionOp):
    """Selects an element in each window, and combines that window's source there."""

    name = "stablehlo.select_and_scatter"
    operand = operand_def()
    source = operand_def()
    init_value = operand_def()
    window_dimensions = opt_prop_def(IntegerList)
    window_strides = opt_prop_def(IntegerList)
    padding = opt_prop_def(DenseIntElementsAttr)
    select = region_def("single_block")
    scatter = region_def("single_block")

    @property
    def windows(self) -> Windows:
        sizes = integers(self.window_dimensions)
        return Windows.of(sizes, self.window_strides, self.padding)

    def verify_(self) -> None:
        require_count(1, results=self.results)
        require_function("select", self.select, 2, 1)
        require_function("scatter", self.scatter, 2, 1)
        self.windows.verify(rank_of(self.operand))


@irdl_op_definition
class MapOp(RegionOp):
    name = "stablehlo.map"
    inputs = var_operand_def()
    dimensions = prop_def(IntegerList)
    computation = region_def("single_block")

    def verify_(self) -> None:
        require_count(1, results=self.results)
        require_function("its region", self.computation, len(self.inputs), 1)


@irdl_op_definition
class SortOp(RegionOp):
    """The comparator takes two elements of the first input, then two of the next."""

    name = "stablehlo.sort"
    inputs = var_operand_def()
    dimension = opt_prop_def(IntegerAttr[I64])
    is_stable = opt_prop_def(BoolAttr)
    comparator = region_def("single_block")

    @property
    def axis(self) -> int:
        axis = -1 if self.dimension is None else self.dimension.value.data
        return axis + rank_of(self.inputs[0]) if axis < 0 else axis

    def verify_(self) -> None:
        require(self.inputs, "it needs an input")
        require_count(len(self.inputs), results=self.results)
        require_function("its region", self.comparator, 2 * len(self.inputs), 1)
        require_axes("dimension", [self.axis], self.inputs[0])


OPS = [ReduceOp, ReduceWindowOp, SelectAndScatterOp, MapOp, SortOp]
