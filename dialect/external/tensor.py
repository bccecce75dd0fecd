"""The ops of `tensor` that xDSL lacks, or rejects when sizes are dynamic."""

from typing import ClassVar, Self

from xdsl.dialects import tensor
from xdsl.dialects.builtin import (
    DenseArrayBase,
    IndexType,
    TensorType,
    UnitAttr,
    i64,
)
from xdsl.dialects.utils import DynamicIndexList
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure, RecursiveMemoryEffect

from .amending import amended, lenient


@irdl_op_definition
class BitcastOp(IRDLOperation):
    name = "tensor.bitcast"

    source = operand_def()
    dest = result_def()
    traits = traits_def(Pure())

    assembly_format = "$source attr-dict `:` type($source) `to` type($dest)"


class EmptyOp(tensor.EmptyOp):
    """xDSL's, with its attributes."""

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        sizes = [
            parser.resolve_operand(n, IndexType()) for n in parser.parse_op_args_list()
        ]
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        types = [parser.parse_type()]
        return cls.create(operands=sizes, result_types=types, attributes=attributes)

    def print(self, printer: Printer) -> None:
        printer.print_operands(self.operands)
        printer.print_op_attributes(self.attributes)
        printer.print_string(" : ")
        printer.print_attribute(self.tensor.type)


@irdl_op_definition
class GenerateOp(IRDLOperation):
    """A tensor whose elements its body computes from their indices."""

    name = "tensor.generate"

    dynamic_extents = var_operand_def(IndexType)
    body = region_def("single_block")
    result = result_def(TensorType)
    traits = traits_def(RecursiveMemoryEffect())

    assembly_format = "$dynamic_extents $body attr-dict `:` type($result)"


@irdl_op_definition
class RankOp(IRDLOperation):
    name = "tensor.rank"

    source = operand_def()
    result = result_def(IndexType)
    traits = traits_def(Pure())

    assembly_format = "$source attr-dict `:` type($source)"


class _IndexedOp(IRDLOperation):
    TAIL: ClassVar[str] = (
        " (`unique` $unique^)? attr-dict `:` functional-type(operands, results)"
    )

    unique = opt_prop_def(UnitAttr)
    result = result_def(TensorType)
    traits = traits_def(Pure())


@irdl_op_definition
class GatherOp(_IndexedOp):
    name = "tensor.gather"

    source = operand_def(TensorType)
    indices = operand_def(TensorType)
    gather_dims = prop_def(DenseArrayBase.constr(i64))

    assembly_format = (
        "$source `[` $indices `]` `gather_dims` `(` $gather_dims `)`" + _IndexedOp.TAIL
    )


@irdl_op_definition
class ScatterOp(_IndexedOp):
    name = "tensor.scatter"

    source = operand_def(TensorType)
    dest = operand_def(TensorType)
    indices = operand_def(TensorType)
    scatter_dims = prop_def(DenseArrayBase.constr(i64))

    assembly_format = (
        "$source `into` $dest `[` $indices `]` `scatter_dims` `(` $scatter_dims `)`"
        + _IndexedOp.TAIL
    )


@irdl_op_definition
class ParallelInsertSliceOp(IRDLOperation):
    """An `insert_slice` into an output that the steps of an `scf.forall` share."""

    name = "tensor.parallel_insert_slice"

    source = operand_def(TensorType)
    dest = operand_def(TensorType)
    offsets = var_operand_def(IndexType)
    sizes = var_operand_def(IndexType)
    strides = var_operand_def(IndexType)
    static_offsets = prop_def(DenseArrayBase.constr(i64))
    static_sizes = prop_def(DenseArrayBase.constr(i64))
    static_strides = prop_def(DenseArrayBase.constr(i64))

    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    custom_directives = (DynamicIndexList,)
    assembly_format = tensor.InsertSliceOp.assembly_format


TENSOR = amended(
    tensor.Tensor,
    [
        BitcastOp,
        EmptyOp,
        GatherOp,
        GenerateOp,
        ParallelInsertSliceOp,
        RankOp,
        ScatterOp,
        *map(lenient, (tensor.ExpandShapeOp, tensor.PadOp, tensor.ReshapeOp)),
    ],
)
