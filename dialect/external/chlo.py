"""CHLO, the ops that JAX uses on top of StableHLO: special functions and `top_k`."""

from typing import ClassVar

from xdsl.dialects.builtin import I64, BoolAttr, IntegerAttr
from xdsl.dialects.utils import EnumAttribute
from xdsl.ir import Dialect, SpacedOpaqueSyntaxAttribute
from xdsl.irdl import (
    IRDLOperation,
    irdl_attr_definition,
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

from .signatures import BareArrow, Signature
from .stablehlo.attributes import Direction, Ordering, Precision
from .stablehlo.constraints import rank_of, require
from .stablehlo.elementwise import ConstantBase, PureOp
from .syntax import (
    Clauses,
    CustomOp,
    IntegerList,
    Properties,
    family,
    number,
    print_clauses,
)
from .verbatim import verbatim


@irdl_attr_definition
class DirectionAttr(EnumAttribute[Direction], SpacedOpaqueSyntaxAttribute):
    name = "chlo.comparison_direction"


@irdl_attr_definition
class OrderingAttr(EnumAttribute[Ordering], SpacedOpaqueSyntaxAttribute):
    name = "chlo.comparison_type"


@irdl_attr_definition
class PrecisionAttr(EnumAttribute[Precision], SpacedOpaqueSyntaxAttribute):
    name = "chlo.precision"


@irdl_op_definition
class ConstantOp(ConstantBase):
    name = "chlo.constant"


@irdl_op_definition
class ConstantLikeOp(IRDLOperation):
    name = "chlo.constant_like"
    operand = operand_def()
    value = prop_def()
    result = result_def()
    traits = traits_def(Pure())


class UnaryOp(PureOp):
    operand = operand_def()
    SIGNATURE: ClassVar[Signature] = BareArrow()


class BinaryOp(PureOp):
    lhs = operand_def()
    rhs = operand_def()
    SIGNATURE: ClassVar[Signature] = BareArrow()


class BroadcastingOp(PureOp):
    """A binary op whose operands broadcast, as in NumPy unless it names the axes."""

    lhs = operand_def()
    rhs = operand_def()
    broadcast_dimensions = opt_prop_def(IntegerList)


@irdl_op_definition
class BroadcastCompareOp(BroadcastingOp):
    name = "chlo.broadcast_compare"
    comparison_direction = prop_def(DirectionAttr)
    compare_type = opt_prop_def(OrderingAttr)


@irdl_op_definition
class BroadcastSelectOp(PureOp):
    name = "chlo.broadcast_select"
    pred = operand_def()
    on_true = operand_def()
    on_false = operand_def()


@irdl_op_definition
class RaggedDotOp(IRDLOperation):
    name = "chlo.ragged_dot"
    lhs = operand_def()
    rhs = operand_def()
    group_sizes = operand_def()
    ragged_dot_dimension_numbers = prop_def()
    precision_config = opt_prop_def()
    result = result_def()
    traits = traits_def(Pure())


@irdl_op_definition
class TopKOp(CustomOp):
    """`chlo.top_k(%x, k = 2)`: the largest along the last axis, and their indices."""

    name = "chlo.top_k"
    operand = operand_def()
    k = prop_def(IntegerAttr[I64])
    is_stable = opt_prop_def(BoolAttr)
    values = result_def()
    indices = result_def()
    traits = traits_def(Pure())
    CLAUSES: ClassVar[Clauses] = {"k": number("k")}
    SIGNATURE: ClassVar[Signature] = BareArrow()

    @classmethod
    def parse_head(cls, parser: Parser, found: Properties) -> list[UnresolvedOperand]:
        with parser.in_parens():
            return super().parse_head(parser, found)

    def print_head(self, printer: Printer, left: Properties) -> None:
        with printer.in_parens():
            printer.print_operand(self.operand)
            print_clauses(printer, self.CLAUSES, left, ", ")

    def verify_(self) -> None:
        require(rank_of(self.operand), "its operand needs an axis")


BROADCASTING_OPS = family(
    BroadcastingOp,
    "chlo",
    """broadcast_add broadcast_and broadcast_atan2 broadcast_complex broadcast_divide
    broadcast_maximum broadcast_minimum broadcast_multiply broadcast_next_after
    broadcast_or broadcast_polygamma broadcast_power broadcast_remainder
    broadcast_shift_left broadcast_shift_right_arithmetic broadcast_shift_right_logical
    broadcast_subtract broadcast_xor broadcast_zeta""",
)

CHLO = Dialect(
    "chlo",
    [
        ConstantOp,
        ConstantLikeOp,
        BroadcastCompareOp,
        BroadcastSelectOp,
        RaggedDotOp,
        TopKOp,
        *BROADCASTING_OPS,
        *family(BinaryOp, "chlo", "mulhi next_after polygamma zeta"),
        *family(
            UnaryOp,
            "chlo",
            """acos acosh asin asinh atan atanh bessel_i1e conj cosh digamma erf erf_inv
            erfc is_inf is_neg_inf is_pos_inf lgamma sinh square tan""",
        ),
    ],
    [DirectionAttr, OrderingAttr, PrecisionAttr, verbatim("chlo.ragged_dot")],
)
