"""What JAX prints of Shardy, which says how tensors are spread over devices."""

from typing import ClassVar, Self

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Dialect, OpaqueSyntaxAttribute
from xdsl.irdl import (
    IRDLOperation,
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    prop_def,
    region_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer

from .signatures import SameType, Signature
from .stablehlo.control import ReturnBase
from .stablehlo.elementwise import PureOp
from .syntax import Properties, family, parse_located_argument, print_body
from .verbatim import VerbatimAttr, parse_bracketed, verbatim

MeshAttr = verbatim("sdy.mesh")
ShardingAttr = verbatim("sdy.sharding")
ShardingsAttr = verbatim("sdy.sharding_per_value")


@irdl_attr_definition
class ManualAxesAttr(VerbatimAttr, OpaqueSyntaxAttribute):
    name = "sdy.manual_axes"


@irdl_op_definition
class MeshOp(IRDLOperation):
    """`sdy.mesh @mesh = <["x"=2]>`."""

    name = "sdy.mesh"
    sym_name = prop_def(StringAttr)
    mesh = prop_def(MeshAttr)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        name = parser.parse_symbol_name()
        parser.parse_punctuation("=")
        return cls.create(
            properties={"mesh": MeshAttr(parse_bracketed(parser)), "sym_name": name},
            attributes=parser.parse_optional_attr_dict(),
        )

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_symbol_name(self.sym_name)
        printer.print_string(f" = {self.mesh.data}")
        printer.print_op_attributes(self.attributes)


class PlacementOp(PureOp):
    """`sdy.reshard %x <@mesh, [{"x"}]>`: its operand, on other devices."""

    input = operand_def()
    sharding = prop_def(ShardingAttr)
    SIGNATURE: ClassVar[Signature] = SameType()

    @classmethod
    def parse_head(cls, parser: Parser, found: Properties) -> list[UnresolvedOperand]:
        operand = parser.parse_unresolved_operand()
        found["sharding"] = ShardingAttr(parse_bracketed(parser))
        return [operand]

    def print_head(self, printer: Printer, left: Properties) -> None:
        super().print_head(printer, left)
        printer.print_string(f" {self.sharding.data}")
        left.clear()


@irdl_op_definition
class ManualComputationOp(IRDLOperation):
    """`jax.shard_map`: each device runs the body on its own part of the operands."""

    name = "sdy.manual_computation"
    inputs = var_operand_def()
    in_shardings = prop_def(ShardingsAttr)
    out_shardings = prop_def(ShardingsAttr)
    manual_axes = prop_def(ManualAxesAttr)
    body = region_def("single_block")
    outputs = var_result_def()

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        def clause(keyword: str) -> str:
            parser.parse_keyword(keyword)
            parser.parse_punctuation("=")
            return parse_bracketed(parser)

        operands = parser.parse_op_args_list()
        properties: Properties = {
            "in_shardings": ShardingsAttr(f"<{clause('in_shardings')}>"),
            "out_shardings": ShardingsAttr(f"<{clause('out_shardings')}>"),
            "manual_axes": ManualAxesAttr(clause("manual_axes")),
        }
        arguments = parser.parse_comma_separated_list(
            parser.Delimiter.PAREN, lambda: parse_located_argument(parser)
        )
        body = parser.parse_region(arguments)
        attributes = parser.parse_optional_attr_dict()
        start = parser.pos
        operand_types, result_types = Signature().parse(parser, len(operands))
        return cls.create(
            operands=parser.resolve_operands(operands, operand_types, start),
            result_types=result_types,
            properties=properties,
            attributes=attributes,
            regions=[body],
        )

    def print(self, printer: Printer) -> None:
        printer.print_operands(self.operands)
        printer.print_string(
            f" in_shardings={self.in_shardings.data[1:-1]}"
            f" out_shardings={self.out_shardings.data[1:-1]}"
            f" manual_axes={self.manual_axes.data} ("
        )
        printer.print_list(self.body.block.args, printer.print_block_argument)
        printer.print_string(") ")
        print_body(printer, self.body)
        printer.print_op_attributes(self.attributes)
        Signature().print(printer, self)


@irdl_op_definition
class ReturnOp(ReturnBase):
    name = "sdy.return"


PLACEMENT_OPS = family(PlacementOp, "sdy", "reshard sharding_constraint")

SDY = Dialect(
    "sdy",
    [MeshOp, ManualComputationOp, ReturnOp, *PLACEMENT_OPS],
    [
        MeshAttr,
        ShardingAttr,
        ShardingsAttr,
        ManualAxesAttr,
        verbatim("sdy.op_sharding_rule"),
    ],
)
