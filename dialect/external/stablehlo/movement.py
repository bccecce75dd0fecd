"""The ops that move elements without changing them."""

from typing import ClassVar

from xdsl.dialects.builtin import I32, I64, IntegerAttr, TupleType, i32
from xdsl.irdl import (
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    var_operand_def,
)
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer

from ..signatures import SameType, Signature, TupleResult
from ..syntax import (
    Clauses,
    IntegerList,
    Properties,
    integer_list,
    integers,
    number,
    numbers,
)
from .constraints import rank_of, require, require_axes, require_count, require_positive
from .elementwise import PureOp


class BroadcastBase(PureOp):
    operand = operand_def()
    broadcast_dimensions = prop_def(IntegerList)
    CLAUSES: ClassVar[Clauses] = {"dims": numbers("broadcast_dimensions")}

    def verify_(self) -> None:
        axes = integers(self.broadcast_dimensions)
        require_count(rank_of(self.operands[0]), dims=axes)
        require_axes("dims", axes, self.result)


@irdl_op_definition
class BroadcastInDimOp(BroadcastBase):
    name = "stablehlo.broadcast_in_dim"


@irdl_op_definition
class DynamicBroadcastInDimOp(BroadcastBase):
    name = "stablehlo.dynamic_broadcast_in_dim"
    operand = operand_def()
    output_dimensions = operand_def()
    known_expanding_dimensions = opt_prop_def(IntegerList)
    known_nonexpanding_dimensions = opt_prop_def(IntegerList)


@irdl_op_definition
class BroadcastOp(PureOp):
    name = "stablehlo.broadcast"
    operand = operand_def()
    broadcast_sizes = prop_def(IntegerList)
    CLAUSES: ClassVar[Clauses] = {"sizes": numbers("broadcast_sizes")}


@irdl_op_definition
class DynamicReshapeOp(PureOp):
    name = "stablehlo.dynamic_reshape"
    operand = operand_def()
    output_shape = operand_def()


class IotaBase(PureOp):
    iota_dimension = prop_def(IntegerAttr[I64])
    CLAUSES: ClassVar[Clauses] = {"dim": number("iota_dimension")}

    def verify_(self) -> None:
        require_axes("dim", [self.iota_dimension.value.data], self.result)


@irdl_op_definition
class IotaOp(IotaBase):
    name = "stablehlo.iota"
    SIGNATURE: ClassVar[Signature] = SameType()


@irdl_op_definition
class DynamicIotaOp(IotaBase):
    name = "stablehlo.dynamic_iota"
    output_shape = operand_def()


@irdl_op_definition
class TransposeOp(PureOp):
    name = "stablehlo.transpose"
    operand = operand_def()
    permutation = prop_def(IntegerList)
    CLAUSES: ClassVar[Clauses] = {"dims": numbers("permutation")}

    def verify_(self) -> None:
        require_count(rank_of(self.operand), dims=integers(self.permutation))
        require_axes("dims", integers(self.permutation), self.operand)


@irdl_op_definition
class ReverseOp(PureOp):
    name = "stablehlo.reverse"
    operand = operand_def()
    dimensions = prop_def(IntegerList)
    CLAUSES: ClassVar[Clauses] = {"dims": numbers("dimensions")}
    SIGNATURE: ClassVar[Signature] = SameType()

    def verify_(self) -> None:
        require_axes("dims", integers(self.dimensions), self.operand)


class AlongAxis(PureOp):
    dimension = prop_def(IntegerAttr[I64])
    CLAUSES: ClassVar[Clauses] = {"dim": number("dimension")}

    def verify_(self) -> None:
        require(self.operands, "it needs an operand")
        require_axes("dim", [self.dimension.value.data], self.operands[0])


@irdl_op_definition
class ConcatenateOp(AlongAxis):
    name = "stablehlo.concatenate"
    inputs = var_operand_def()


@irdl_op_definition
class GetDimensionSizeOp(AlongAxis):
    name = "stablehlo.get_dimension_size"
    operand = operand_def()


@irdl_op_definition
class SetDimensionSizeOp(AlongAxis):
    name = "stablehlo.set_dimension_size"
    operand = operand_def()
    size = operand_def()


@irdl_op_definition
class PadOp(PureOp):
    name = "stablehlo.pad"
    operand = operand_def()
    padding_value = operand_def()
    edge_padding_low = prop_def(IntegerList)
    edge_padding_high = prop_def(IntegerList)
    interior_padding = prop_def(IntegerList)
    CLAUSES: ClassVar[Clauses] = {
        "low": numbers("edge_padding_low"),
        "high": numbers("edge_padding_high"),
        "interior": numbers("interior_padding"),
    }

    def verify_(self) -> None:
        interior = integers(self.interior_padding)
        require_count(
            rank_of(self.operand),
            low=integers(self.edge_padding_low),
            high=integers(self.edge_padding_high),
            interior=interior,
        )
        require(min(interior, default=0) >= 0, "interior must not be negative")


@irdl_op_definition
class DynamicPadOp(PureOp):
    name = "stablehlo.dynamic_pad"
    operand = operand_def()
    padding_value = operand_def()
    edge_padding_low = operand_def()
    edge_padding_high = operand_def()
    interior_padding = operand_def()


@irdl_op_definition
class SliceOp(PureOp):
    """`stablehlo.slice %x [0:4, 1:7:2]`."""

    name = "stablehlo.slice"
    operand = operand_def()
    start_indices = prop_def(IntegerList)
    limit_indices = prop_def(IntegerList)
    strides = prop_def(IntegerList)

    @property
    def ranges(self) -> list[range]:
        parts = map(integers, (self.start_indices, self.limit_indices, self.strides))
        return [range(*bounds) for bounds in zip(*parts, strict=True)]

    @classmethod
    def parse_head(cls, parser: Parser, found: Properties) -> list[UnresolvedOperand]:
        def bounds() -> tuple[int, int, int]:
            start = parser.parse_integer()
            parser.parse_punctuation(":")
            limit = parser.parse_integer()
            has_stride = parser.parse_optional_punctuation(":")
            return start, limit, parser.parse_integer() if has_stride else 1

        operand = parser.parse_unresolved_operand()
        axes = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, bounds)
        for part, name in enumerate(("start_indices", "limit_indices", "strides")):
            found[name] = integer_list([axis[part] for axis in axes])
        return [operand]

    def print_head(self, printer: Printer, left: Properties) -> None:
        super().print_head(printer, left)
        axes = (
            f"{axis.start}:{axis.stop}" + (f":{axis.step}" if axis.step != 1 else "")
            for axis in self.ranges
        )
        printer.print_string(f" [{', '.join(axes)}]")
        left.clear()

    def verify_(self) -> None:
        require_count(
            rank_of(self.operand),
            start_indices=integers(self.start_indices),
            limit_indices=integers(self.limit_indices),
            strides=integers(self.strides),
        )
        require_positive(strides=integers(self.strides))


@irdl_op_definition
class RealDynamicSliceOp(PureOp):
    name = "stablehlo.real_dynamic_slice"
    operand = operand_def()
    start_indices = operand_def()
    limit_indices = operand_def()
    strides = operand_def()


@irdl_op_definition
class DynamicSliceOp(PureOp):
    name = "stablehlo.dynamic_slice"
    operand = operand_def()
    start_indices = var_operand_def()
    slice_sizes = prop_def(IntegerList)
    CLAUSES: ClassVar[Clauses] = {"sizes": numbers("slice_sizes")}

    def verify_(self) -> None:
        require_count(
            rank_of(self.operand),
            start_indices=self.start_indices,
            sizes=integers(self.slice_sizes),
        )


@irdl_op_definition
class DynamicUpdateSliceOp(PureOp):
    name = "stablehlo.dynamic_update_slice"
    operand = operand_def()
    update = operand_def()
    start_indices = var_operand_def()

    def verify_(self) -> None:
        rank = rank_of(self.operand)
        require(rank_of(self.update) == rank, "its operand and update differ in rank")
        require_count(rank, start_indices=self.start_indices)


@irdl_op_definition
class TupleOp(PureOp):
    name = "stablehlo.tuple"
    elements = var_operand_def()
    SIGNATURE: ClassVar[Signature] = TupleResult()


@irdl_op_definition
class GetTupleElementOp(PureOp):
    """`stablehlo.get_tuple_element %t[0]`."""

    name = "stablehlo.get_tuple_element"
    operand = operand_def(TupleType)
    index = prop_def(IntegerAttr[I32])

    @classmethod
    def parse_head(cls, parser: Parser, found: Properties) -> list[UnresolvedOperand]:
        operand = parser.parse_unresolved_operand()
        with parser.in_square_brackets():
            found["index"] = IntegerAttr(parser.parse_integer(), i32)
        return [operand]

    def print_head(self, printer: Printer, left: Properties) -> None:
        super().print_head(printer, left)
        printer.print_string(f"[{self.index.value.data}]")
        left.clear()

    def verify_(self) -> None:
        type, index = self.operand.type, self.index.value.data
        require(
            isinstance(type, TupleType) and 0 <= index < len(type.types),
            f"its operand has no element {index}",
        )


OPS = [
    BroadcastInDimOp,
    DynamicBroadcastInDimOp,
    BroadcastOp,
    DynamicReshapeOp,
    IotaOp,
    DynamicIotaOp,
    TransposeOp,
    ReverseOp,
    ConcatenateOp,
    GetDimensionSizeOp,
    SetDimensionSizeOp,
    PadOp,
    DynamicPadOp,
    SliceOp,
    RealDynamicSliceOp,
    DynamicSliceOp,
    DynamicUpdateSliceOp,
    TupleOp,
    GetTupleElementOp,
]
