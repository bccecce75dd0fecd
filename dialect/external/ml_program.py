"""The globals of `ml_program`: weights, and the seed of torch-mlir's random numbers."""

from xdsl.dialects import ml_program
from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
)

from .amending import amended
from .syntax import family


class _LoadOp(IRDLOperation):
    symbol = prop_def(SymbolRefAttr, prop_name="global")
    result = result_def()

    assembly_format = "$global `:` type($result) attr-dict"


@irdl_op_definition
class GlobalStoreOp(IRDLOperation):
    name = "ml_program.global_store"

    symbol = prop_def(SymbolRefAttr, prop_name="global")
    value = operand_def()

    assembly_format = "$global `=` $value `:` type($value) attr-dict"


ML_PROGRAM = amended(
    ml_program.MLProgram,
    [GlobalStoreOp, *family(_LoadOp, "ml_program", "global_load global_load_const")],
)
