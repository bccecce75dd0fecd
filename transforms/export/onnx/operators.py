"""The ONNX operators that rules use, and the dtypes in which onnxruntime runs them.

ONNX allows more dtypes than its runtimes have kernels for. An operand of another dtype
is widened to one that holds all its values, and the result is cast back.
"""

from dataclasses import dataclass

import numpy as np

from ....evaluator.promotion import dtype_name
from ....evaluator.values import BOOL, FLOAT32, INT64, DType
from ....formats.onnx import OPSETS
from .graph import NoOnnxFormError


def _dtypes(names: str) -> tuple[DType, ...]:
    return tuple(map(np.dtype, names.split()))


_FLOAT = (FLOAT32,)
"""Left to itself, onnxruntime also computes Float16 so, but skips the roundings."""
_REAL = (*_FLOAT, *_dtypes("float64"))
_NUMBER = (*_REAL, *_dtypes("int32 int64"))
_WIDE = (*_NUMBER, *_dtypes("uint32 uint64"))
_UNSIGNED = _dtypes("uint8 uint32 uint64")
_INTEGER = _dtypes("int8 uint8 int16 uint16 int32 uint32 int64 uint64")
_BYTE = _dtypes("uint8")

_FIRST = (0,)


@dataclass(frozen=True)
class Operator:
    dtypes: tuple[DType, ...] | None = None
    """None if it only moves elements, of any dtype."""
    data: tuple[int, ...] | None = None
    """The inputs that have one of `dtypes`, all the same. By default every input."""
    result: DType | None = None
    """By default that of the data."""
    since: int = OPSETS[0]
    until: int = OPSETS[-1]
    """The last opset for which onnxruntime has a kernel."""
    is_modular: bool = False
    """Whether it gives the same bits for a UInt64 that is cast to Int64."""

    def working_dtype(self, name: str, dtype: DType) -> DType:
        if self.dtypes is None or dtype in self.dtypes:
            return dtype
        if dtype.kind in "fV" and dtype.itemsize < 4 and FLOAT32 in self.dtypes:
            return FLOAT32
        if dtype.kind in "biu":
            for wider in self.dtypes:
                if wider.kind in "iu" and np.can_cast(dtype, wider):
                    return wider
            if self.is_modular:
                return INT64
        raise NoOnnxFormError(f"onnxruntime has no {name} for {dtype_name(dtype)}")


def _each(names: str, operator: Operator) -> dict[str, Operator]:
    return dict.fromkeys(names.split(), operator)


OPERATORS = {
    **_each("Add Sub Mul Div Mod Max Min MatMul", Operator(_WIDE)),
    **_each("Abs Sign Clip", Operator(_WIDE)),
    **_each("Less LessOrEqual Greater GreaterOrEqual", Operator(_WIDE, result=BOOL)),
    "Equal": Operator(_NUMBER, result=BOOL, is_modular=True),
    **_each("And Or Xor Not", Operator((BOOL,))),
    **_each("IsNaN IsInf", Operator(_REAL, result=BOOL)),
    **_each("Neg Einsum", Operator(_NUMBER, is_modular=True)),
    "Where": Operator((*_BYTE, *_NUMBER), (1, 2), is_modular=True),
    **_each("BitwiseAnd BitwiseOr BitwiseXor BitwiseNot", Operator(_INTEGER, since=18)),
    "BitShift": Operator(_UNSIGNED),
    **_each("Floor Ceil Round Reciprocal Sqrt Exp Log Pow Sin Cos", Operator(_REAL)),
    **_each("Relu Tanh Sigmoid Softmax LogSoftmax Gemm", Operator(_REAL)),
    **_each("Tan Asin Acos Atan Sinh Cosh Asinh Acosh Atanh Erf", Operator(_FLOAT)),
    **_each("Elu Selu LeakyRelu PRelu Softplus Softsign HardSigmoid", Operator(_FLOAT)),
    "Celu": Operator(_FLOAT),
    "HardSwish": Operator(_FLOAT, since=14),
    "Mish": Operator(_FLOAT, since=18),
    "Gelu": Operator(_FLOAT, since=20),
    **_each("Conv ConvTranspose AveragePool GlobalAveragePool", Operator(_FLOAT)),
    **_each("InstanceNormalization LRN", Operator(_FLOAT)),
    **_each("MaxPool BatchNormalization", Operator(_REAL)),
    "LayerNormalization": Operator(_FLOAT, since=17),
    "LSTM": Operator(_FLOAT, (0, 1, 2, 3, 5, 6)),
    "Resize": Operator(_FLOAT, _FIRST),
    "GridSample": Operator(_FLOAT, since=16),
    "AffineGrid": Operator(_FLOAT, _FIRST, since=20),
    "RoiAlign": Operator(_REAL, (0, 1), since=16, until=21),
    "Det": Operator(_FLOAT),
    **_each("DepthToSpace SpaceToDepth", Operator(_REAL)),
    **_each("ReduceSum ReduceProd CumSum", Operator(_NUMBER, _FIRST, is_modular=True)),
    **_each("ReduceMax ReduceMin", Operator((*_BYTE, *_NUMBER), _FIRST)),
    "ReduceMean": Operator(_REAL, _FIRST),
    **_each("ArgMax ArgMin", Operator(_NUMBER, result=INT64)),
    "TopK": Operator(_NUMBER, _FIRST),
    "Unique": Operator((*_REAL, INT64), is_modular=True),
    "NonZero": Operator((BOOL,), result=INT64),
    "Range": Operator((*_REAL, INT64)),
    "Pad": Operator((*_BYTE, *_NUMBER), (0, 2), is_modular=True),
    "Trilu": Operator(_NUMBER, _FIRST, since=14, is_modular=True),
    "Tile": Operator((BOOL, *_INTEGER, *_REAL), _FIRST),
    "Expand": Operator((BOOL, *_INTEGER, *_REAL), _FIRST),
    **_each("ScatterND ScatterElements", Operator((*_INTEGER, *_REAL), (0, 2))),
    **_each("Identity Concat", Operator()),
    **_each("Reshape Squeeze Unsqueeze Transpose Slice Split", Operator(data=_FIRST)),
    **_each("Gather GatherND GatherElements Compress", Operator(data=_FIRST)),
    "ReverseSequence": Operator(data=_FIRST),
    "Shape": Operator(result=INT64),
    **_each("RandomUniformLike RandomNormalLike", Operator(_REAL, until=21)),
}

RANDOM = ("RandomUniformLike", "RandomNormalLike")
