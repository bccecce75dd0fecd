"""The ops of `math` that xDSL lacks."""

from typing import ClassVar

from xdsl.dialects import math
from xdsl.dialects.arith import FastMathFlagsAttr, floatingPointLike
from xdsl.irdl import (
    IRDLOperation,
    VarConstraint,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.traits import Pure

from .amending import amended
from .arith import FlaggedOp, Truth
from .signatures import Signature
from .syntax import family

_TAIL = " (`fastmath` `` $fastmath^)? attr-dict `:` type($operand)"


class _TestOp(FlaggedOp):
    SIGNATURE: ClassVar[Signature] = Truth()

    operand = operand_def(floatingPointLike)


class _FloatOp(IRDLOperation):
    T: ClassVar = VarConstraint("T", floatingPointLike)

    fastmath = prop_def(FastMathFlagsAttr, default_value=FastMathFlagsAttr("none"))
    traits = traits_def(Pure())


@irdl_op_definition
class ClampFOp(_FloatOp):
    name = "math.clampf"

    operand = operand_def(_FloatOp.T)
    low = operand_def(_FloatOp.T)
    high = operand_def(_FloatOp.T)
    result = result_def(_FloatOp.T)

    assembly_format = "$operand `to` ` ` `[` $low `,` $high `]`" + _TAIL


@irdl_op_definition
class SinCosOp(_FloatOp):
    name = "math.sincos"

    operand = operand_def(_FloatOp.T)
    sin = result_def(_FloatOp.T)
    cos = result_def(_FloatOp.T)

    assembly_format = "$operand" + _TAIL


@irdl_op_definition
class ErfcOp(math.FloatingPointLikeUnaryMathOperation):
    name = "math.erfc"

    traits = traits_def(Pure())


MATH = amended(
    math.Math,
    [
        ClampFOp,
        ErfcOp,
        SinCosOp,
        *family(_TestOp, "math", "isfinite isinf isnan isnormal"),
    ],
)
