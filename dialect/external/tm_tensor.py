"""torch-mlir's ops for what `linalg` cannot say: scans, scatters, sorts, attention.

tm_tensor.scan dimension(1) inclusive(true) ins(...) outs(...) { body } -> types
"""

from typing import ClassVar, Self

from xdsl.dialects.builtin import BoolAttr, DenseArrayBase, IntegerAttr, i64
from xdsl.dialects.utils import AbstractYieldOperation
from xdsl.ir import Attribute, Dialect
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    opt_prop_def,
    opt_region_def,
    prop_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsTerminator
from xdsl.utils.hints import isa

from .regions import parse_group, print_group
from .signatures import parse_types
from .syntax import take_properties


class _StructuredOp(IRDLOperation):
    CALLED: ClassVar[tuple[str, ...]] = ()
    """The properties that are written `name(value)`."""

    inputs = var_operand_def()
    outputs = var_operand_def()
    res = var_result_def()
    body = opt_region_def("single_block")

    irdl_options = (AttrSizedOperandSegments(as_property=True),)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        attributes = parser.parse_optional_attr_dict()
        while name := parser.parse_optional_keyword_in(cls.CALLED):
            with parser.in_parens():
                attributes[name] = parser.parse_attribute()
        attributes |= parser.parse_optional_attr_dict()
        operands = [parse_group(parser, "ins"), parse_group(parser, "outs")]
        body = parser.parse_optional_region()
        types = parse_types(parser) if parser.parse_optional_punctuation("->") else []
        return cls.build(
            operands=operands,
            result_types=[types],
            properties=take_properties(cls, attributes),
            attributes=attributes,
            regions=[body],
        )

    def print(self, printer: Printer) -> None:
        printer.print_op_attributes(
            self.properties | self.attributes,
            reserved_attr_names=("operandSegmentSizes", *self.CALLED),
        )
        for name in self.CALLED:
            if isa(value := self.properties.get(name), IntegerAttr):
                with printer.delimited(f" {name}(", ")"):
                    value.print_without_type(printer)
        print_group(printer, "ins", self.inputs)
        print_group(printer, "outs", self.outputs)
        if self.body is not None:
            printer.print_string(" ")
            printer.print_region(self.body)
        if self.res:
            printer.print_string(" -> ")
            printer.print_list(self.result_types, printer.print_attribute)


@irdl_op_definition
class ScanOp(_StructuredOp):
    name = "tm_tensor.scan"

    CALLED: ClassVar[tuple[str, ...]] = ("dimension", "inclusive")

    dimension = prop_def(IntegerAttr)
    inclusive = prop_def(BoolAttr)


@irdl_op_definition
class ScatterOp(_StructuredOp):
    name = "tm_tensor.scatter"

    CALLED: ClassVar[tuple[str, ...]] = ("unique_indices",)

    dimension_map = prop_def(DenseArrayBase.constr(i64))
    unique_indices = opt_prop_def(BoolAttr)


@irdl_op_definition
class SortOp(_StructuredOp):
    name = "tm_tensor.sort"

    CALLED: ClassVar[tuple[str, ...]] = ("dimension",)

    dimension = prop_def(IntegerAttr)


@irdl_op_definition
class TopkOp(_StructuredOp):
    name = "tm_tensor.topk"

    CALLED: ClassVar[tuple[str, ...]] = ("dimension",)

    dimension = prop_def(IntegerAttr)


@irdl_op_definition
class AttentionOp(_StructuredOp):
    name = "tm_tensor.attention"


@irdl_op_definition
class YieldOp(AbstractYieldOperation[Attribute]):
    name = "tm_tensor.yield"

    traits = traits_def(IsTerminator())


TM_TENSOR = Dialect(
    "tm_tensor", [AttentionOp, ScanOp, ScatterOp, SortOp, TopkOp, YieldOp]
)
