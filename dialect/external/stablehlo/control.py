"""Branches, loops, and calls."""

from typing import ClassVar, Self

from xdsl.dialects.builtin import (
    I32,
    BoolAttr,
    DictionaryAttr,
    IntegerAttr,
    StringAttr,
    SymbolRefAttr,
)
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    traits_def,
    var_operand_def,
    var_region_def,
    var_result_def,
)
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import IsTerminator, Pure, RecursiveMemoryEffect

from ...internals import print_as
from ..signatures import OperandsOnly, Pairwise, Signature, parse_types
from ..syntax import CustomOp, Properties, parse_operands, print_body
from .constraints import require, require_count, require_function


class ReturnBase(CustomOp):
    """`stablehlo.return %a, %b : types`. With no operands it has no colon."""

    values = var_operand_def()
    traits = traits_def(IsTerminator(), Pure())
    SIGNATURE: ClassVar[Signature] = OperandsOnly()

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        if operands := parse_operands(parser):
            return cls.parse_tail(parser, operands, {})
        return cls.create(attributes=parser.parse_optional_attr_dict())

    def print(self, printer: Printer) -> None:
        if self.operands:
            super().print(printer)
        else:
            printer.print_op_attributes(self.attributes)


@irdl_op_definition
class ReturnOp(ReturnBase):
    name = "stablehlo.return"


@irdl_op_definition
class OptimizationBarrierOp(CustomOp):
    name = "stablehlo.optimization_barrier"
    inputs = var_operand_def()
    outputs = var_result_def()
    traits = traits_def(Pure())
    SIGNATURE: ClassVar[Signature] = Pairwise()

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        attributes = parser.parse_optional_attr_dict()
        if parser.parse_optional_punctuation("("):
            parser.parse_punctuation(")")
            return cls.create(attributes=attributes)
        op = super().parse(parser)
        op.attributes.update(attributes)
        return op

    def print(self, printer: Printer) -> None:
        printer.print_op_attributes(self.attributes)
        if self.operands:
            self.print_head(printer, {})
            self.SIGNATURE.print(printer, self)
        else:
            printer.print_string("()")


class BranchBase(IRDLOperation):
    outputs = var_result_def()
    traits = traits_def(RecursiveMemoryEffect())

    def verify_(self) -> None:
        require(self.regions, "it needs a branch")
        for region in self.regions:
            require_function("each branch", region, 0, len(self.results))


@irdl_op_definition
class IfOp(BranchBase):
    name = "stablehlo.if"
    pred = operand_def()
    true_branch = region_def("single_block")
    false_branch = region_def("single_block")


@irdl_op_definition
class CaseOp(BranchBase):
    """Takes the last branch if its index is out of range."""

    name = "stablehlo.case"
    index = operand_def()
    branches = var_region_def("single_block")


@irdl_op_definition
class WhileOp(IRDLOperation):
    """`stablehlo.while(%i = %start) : type cond {...} do {...}`."""

    name = "stablehlo.while"
    initial = var_operand_def()
    cond = region_def("single_block")
    body = region_def("single_block")
    outputs = var_result_def()
    traits = traits_def(RecursiveMemoryEffect())

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        def assignment() -> tuple[Parser.UnresolvedArgument, UnresolvedOperand]:
            name = parser.parse_argument(expect_type=False)
            parser.parse_punctuation("=")
            return name, parser.parse_unresolved_operand()

        start = parser.pos
        pairs = parser.parse_comma_separated_list(parser.Delimiter.PAREN, assignment)
        types = parse_types(parser) if parser.parse_optional_punctuation(":") else []
        operands = parser.resolve_operands([value for _, value in pairs], types, start)
        arguments = [n.resolve(t) for (n, _), t in zip(pairs, types, strict=True)]
        attributes = parser.parse_optional_attr_dict_with_keyword()
        parser.parse_keyword("cond")
        cond = parser.parse_region(arguments)
        parser.parse_keyword("do")
        return cls.create(
            operands=operands,
            result_types=types,
            attributes=attributes.data if attributes else {},
            regions=[cond, parser.parse_region(arguments)],
        )

    def print(self, printer: Printer) -> None:
        def assignment(position: int) -> None:
            name = printer.print_ssa_value(self.cond.block.args[position])
            # The two regions share the names of their arguments.
            print_as(printer, self.body.block.args[position], name)
            printer.print_string(" = ")
            printer.print_operand(self.initial[position])

        with printer.in_parens():
            printer.print_list(range(len(self.initial)), assignment)
        if self.initial:
            Pairwise().print(printer, self)
        printer.print_op_attributes(self.attributes, print_keyword=True)
        printer.print_string("\ncond ")
        print_body(printer, self.cond)
        printer.print_string(" do ")
        print_body(printer, self.body)

    def verify_(self) -> None:
        count = len(self.operands)
        require_function("cond", self.cond, count, 1)
        require_function("do", self.body, count, count)
        require_count(count, results=self.results)


@irdl_op_definition
class CompositeOp(CustomOp):
    """`stablehlo.composite "my.op" %x`, which means a call of its `decomposition`."""

    name = "stablehlo.composite"
    inputs = var_operand_def()
    composite_name = prop_def(StringAttr, prop_name="name")
    decomposition = prop_def(SymbolRefAttr)
    composite_attributes = opt_prop_def(DictionaryAttr)
    version = opt_prop_def(IntegerAttr[I32])
    outputs = var_result_def()

    @classmethod
    def parse_head(cls, parser: Parser, found: Properties) -> list[UnresolvedOperand]:
        found["name"] = StringAttr(parser.parse_str_literal())
        return parse_operands(parser)

    def print_head(self, printer: Printer, left: Properties) -> None:
        printer.print_string(" ")
        printer.print_attribute(left.pop("name"))
        super().print_head(printer, left)


@irdl_op_definition
class CustomCallOp(CustomOp):
    """`stablehlo.custom_call @target(%a, %b)`, a call of code outside the module."""

    name = "stablehlo.custom_call"
    inputs = var_operand_def()
    call_target_name = prop_def(StringAttr)
    has_side_effect = opt_prop_def(BoolAttr)
    api_version = opt_prop_def()
    backend_config = opt_prop_def()
    called_computations = opt_prop_def()
    operand_layouts = opt_prop_def()
    result_layouts = opt_prop_def()
    output_operand_aliases = opt_prop_def()
    outputs = var_result_def()

    @classmethod
    def parse_head(cls, parser: Parser, found: Properties) -> list[UnresolvedOperand]:
        found["call_target_name"] = parser.parse_symbol_name()
        return parser.parse_op_args_list()

    def print_head(self, printer: Printer, left: Properties) -> None:
        del left["call_target_name"]
        printer.print_string(" ")
        printer.print_symbol_name(self.call_target_name)
        printer.print_operands(self.operands)


OPS = [
    ReturnOp,
    OptimizationBarrierOp,
    IfOp,
    CaseOp,
    WhileOp,
    CompositeOp,
    CustomCallOp,
]
