"""Applications of pure primitives over their options, for testing the exporters.

An array among a case's operands is an input of the program. All else is a constant.
"""

from dataclasses import dataclass

import numpy as np

from xdsl_anf.evaluator.primitives.options import DataFormat, PadMode
from xdsl_anf.evaluator.primitives.registry import lookup

_RANDOM = np.random.default_rng(0)
F16, F32, F64, I8, I32, I64, U8, U32, BOOL = map(
    np.dtype, ("f2", "f4", "f8", "i1", "i4", "i8", "u1", "u4", "?")
)


@dataclass(frozen=True)
class Case:
    name: str
    operands: tuple
    options: dict

    @property
    def definition(self):
        return lookup(self.name)


@dataclass(frozen=True)
class Fixed:
    """An array that is a constant of the program."""

    array: np.ndarray


@dataclass(frozen=True)
class Scalar:
    """A Python number that is known only at run time."""

    array: np.ndarray


@dataclass(frozen=True)
class Variable:
    """An input that is a Ref."""

    array: np.ndarray


CASES = []


def add(names, *operands, **options):
    CASES.extend(Case(name, operands, options) for name in names.split())


def r(*shape, dtype=F32):
    return np.asarray(2 * _RANDOM.standard_normal(shape), dtype)


def unit(*shape):
    return np.asarray(_RANDOM.uniform(0.1, 0.9, shape), F32)


def below(limit, *shape, dtype=I32):
    return np.asarray(_RANDOM.integers(0, limit, shape), dtype)


def a(values, dtype=F32):
    return np.array(values, dtype)


EDGES = a(
    [0, -0.0, 0.5, -0.5, 1, -1.5, 2.5, 3, -3, 6, 30, -30, np.inf, -np.inf, np.nan]
)
FINITE, INTS = EDGES[:-3], a([0, 1, -1, 7, -7, 100, -128], I32)
TIES = a([[1, 3, 3, 0, 0], [2, np.nan, 5, np.nan, -1]])
X, IMAGE, VOLUME = r(2, 3, 4), r(2, 4, 7, 6), r(2, 2, 4, 5, 4)

# Elementwise

_EXACT = "Neg Abs Sign Square Floor Ceil Trunc Rint Round ReLU ReLU6 IsNan IsInf"
_EXACT += " IsNegInf IsFinite LogicalNot NanToNum Hardtanh Conj Real"
for x in (EDGES, EDGES.astype(F16), INTS, r()):
    add(_EXACT, x)
add("Abs Sign Square ReLU Invert PopulationCount", INTS.astype(U8))
add("Invert PopulationCount Sqrt Sigmoid", INTS[:5])
add("Reciprocal Inv Sqrt Rsqrt Exp Exp2 Expm1 Log Log2 Log10 Log1p Tanh Sigmoid", EDGES)
add("Erf Erfc Atan Softplus SoftplusExt Elu SeLU CeLU LeakyReLUExt HSigmoid", EDGES)
add("Sin Cos Tan Sinc Sinh Cosh Asinh Frac Cbrt HShrink SoftShrink Softsign", FINITE)
for x in (FINITE, FINITE.astype(F16)):
    add("HSwish SiLU Mish GeLU FastGeLU GeluExt", x)
add("Asin ACos Atanh Logit", unit(5))
add("Acosh", 1 + unit(5))
add("Logit", FINITE, eps=0.2)
add("GeluExt", X, approximate="tanh")
add("Elu CeLU", X, alpha=0.3)
add("Threshold", X, threshold=0.5, value=9)
add("Round", 20 * X, decimals=1)
add("Round", 20 * X, decimals=-1)
add("NanToNum", EDGES, nan=1.0, posinf=2.0, neginf=-2.0)

_ORDERED = "Add Sub Mul Maximum Minimum Equal NotEqual Less LessEqual Greater"
_ORDERED += " GreaterEqual LogicalAnd LogicalOr LogicalXor"
_DIVIDING = "RealDiv Div Divs FloorDiv TruncateDiv Mod FloorMod DivNoNan DivMod"
add(f"{_ORDERED} RealDiv Fmax Fmin IsClose Heaviside", EDGES[:, None], EDGES)
add("Hypot LogAddExp LogAddExp2 MulNoNan DivNoNan Xdivy Xlogy", EDGES[:, None], EDGES)
add(f"{_DIVIDING} Atan2 SquaredDifference", FINITE[:, None], FINITE[2:])
for dtype in (I32, I8, U8):
    add(f"{_ORDERED} {_DIVIDING}", INTS.astype(dtype)[:, None], INTS[:-1].astype(dtype))
for dtype in (I32, U32):
    add(
        "BitwiseAnd BitwiseOr BitwiseXor", INTS.astype(dtype), below(99, 7, dtype=dtype)
    )
    add("LeftShift RightShift", INTS.astype(dtype)[:, None], a([0, 3, 31, 40], dtype))
add("Add Mul Maximum Less Equal", a([[0], [1]], BOOL), a([0, 1], BOOL))
add("Add Mul Div Less Pow", unit(3), below(4, 2, 3))
add("Add Mul Pow", unit(3), Scalar(a(2, I64)))
add("Pow", INTS[:5, None], a([0, 1, 2, 5, -1, -2], I32))
add("Pow", FINITE[:, None], a([0, 1, 2, 3, -1, -2, 0.5]))
add("Pow", X, 2)
add("DivMod", INTS, a(3, I32), rounding_mode="floor")
add("DivMod", X, r(4), rounding_mode="trunc")
add("AddExt SubExt", X, r(4), alpha=2.5)
add("AddExt SubExt", INTS, INTS[::-1], alpha=3)
add("IsClose", EDGES, EDGES + 0.01, rtol=0.005, equal_nan=True)
add("ApproximateEqual", X, r(2, 3, 4), tolerance=1.0)
add("Addcmul Addcdiv", X, r(4), r(3, 1), r())
add("Lerp Fma", X, r(4), r(3, 1))
add("AddN", (X, r(2, 3, 4), r(2, 3, 4)))
add("ClampTensor", EDGES, a(-1), a(2))
add("ClampTensor", X, None, r(4))
add("Select", X > 0, r(4), r(3, 1))
add("MaskedFill", X, r(3, 4) > 0, a(-np.inf))
add("MaximumGrad MinimumGrad", below(3, 2, 4, dtype=F32), a([0, 1, 2, 1]), r(2, 4))
for source in (a([0, 0.5, 1.5, 100, 127]), INTS, INTS.astype(U8), a([0, 1], BOOL)):
    for dtype in (F16, F32, F64, I8, I64, U8, U32, BOOL):
        add("Cast", source, dtype=dtype)
add("Cast", a([-1.5, 300.7, -300.7]), dtype=I8)
add("ViewDtype", X, dtype=I32)

add("ReciprocalGrad SqrtGrad RsqrtGrad AsinGrad ACosGrad AtanGrad", unit(5), r(5))
add("TanhGrad AsinhGrad AcoshGrad SigmoidGrad DropoutGrad", unit(5), r(5))
add("AbsGrad", FINITE, r(12))
_GRADIENTS = """ReluGrad ReLU6Grad HSigmoidGrad HSwishGrad SiLUGrad FastGeLUGrad
SoftplusGrad SoftplusGradExt MishGradExt SeluGrad EluGrad EluGradExt GeluGradExt
LeakyReLUGradExt HardtanhGrad HShrinkGrad"""
add(_GRADIENTS, r(12), FINITE)
add("LogitGrad", r(5), unit(5), eps=0.3)
add("EluGradExt", X, X, alpha=0.5, is_result=True)
add("ThresholdGrad", r(12), FINITE, threshold=0.5)
add("GeLUGrad", r(12), FINITE, r(12))

# Activations along an axis, normalisations and losses

for axis in (0, -1):
    add("Softmax LogSoftmax LogSoftmaxExt L2Normalize", 20 * X, axis=axis)
    add("SoftmaxBackward LogSoftmaxGrad", unit(2, 3, 4), X, axis=axis)
    add("GLU", X, axis=axis)
add("Softmax", X.astype(F16), axis=(1, 2))
add("GluGrad", r(2, 3, 2), X)
add("PReLU", X, r(3))
add("PReLUGrad", r(2, 3, 4), X, r(3))
add("L2NormalizeGrad", X, r(2, 3, 4), r(2, 3, 4), axis=1)
for training in (False, True):
    for form, size in (("NCHW", 4), ("NHWC", 6)):
        vectors = r(size), r(size), unit(size), unit(size)
        options = {"is_training": training, "data_format": form}
        add("BatchNorm", IMAGE, *vectors, **options)
        add("BatchNormGrad", r(2, 4, 7, 6), IMAGE, *vectors, **options)
add("LayerNorm", X, r(4), r(4), begin_norm_axis=-1, begin_params_axis=-1)
add("LayerNorm", X, r(3, 4), r(3, 4))
add("LayerNormGrad", X, r(2, 3, 4), unit(2, 1, 1), r(2, 1, 1), r(3, 4))
add("LayerNormExt", X, (4,), r(4), None)
add("RmsNorm", X, r(4))
add("GroupNorm", IMAGE, 2, r(4), r(4))
add("GroupNormGrad", r(2, 4, 7, 6), IMAGE, r(2, 2), unit(2, 2), r(4), groups=2)
add("Renorm", X, p=2.0, dim=1, maxnorm=5.0)
add("LRN", IMAGE, depth_radius=1, beta=0.75)
add("LRNGrad", r(2, 4, 7, 6), IMAGE, r(2, 4, 7, 6), depth_radius=1)
add("SoftmaxCrossEntropyWithLogits", r(3, 4), unit(3, 4))
add("SparseSoftmaxCrossEntropyWithLogits", r(3, 4), below(4, 3))
add("SparseSoftmaxCrossEntropyWithLogits", r(3, 4), below(4, 3), is_grad=True)
add("SigmoidCrossEntropyWithLogits", X, unit(2, 3, 4))
add("SigmoidCrossEntropyWithLogitsGrad", r(4), unit(4), r(4))
for reduction in ("none", "mean", "sum"):
    x, y, weight, labels = unit(3, 4), unit(3, 4), unit(4), a([1, 2, 0], I32)
    dy, how = r(3, 4) if reduction == "none" else r(), {"reduction": reduction}
    add("SmoothL1Loss KLDivLoss MSELossExt L1LossExt", x, 3 * y, **how)
    add("KLDivLossGrad MSELossGradExt L1LossBackwardExt", dy, x, y, **how)
    add("SmoothL1LossGrad", x, 3 * y, dy, **how)
    add("BinaryCrossEntropy", x, y, weight, **how)
    add("BinaryCrossEntropyGrad", x, y, dy, None, **how)
    add("BCEWithLogitsLoss", x, y, weight, unit(4), **how)
    add("BinaryCrossEntropyWithLogitsBackward", dy, x, y, None, weight, **how)
    add("NLLLoss", x, labels, weight, ignore_index=2, **how)
    dy = r(3) if reduction == "none" else r()
    add("NLLLossGrad", x, dy, labels, weight, unit(), ignore_index=2, **how)

# Products and reductions

add("MatMul", r(2, 3), r(3, 4))
add("MatMul", r(3, 2), r(4, 3), transpose_a=True, transpose_b=True)
add("MatMul", below(9, 2, 3), below(9, 3, 4))
add("MatMul", r(2, 3, dtype=F16), r(4, 3, dtype=F16), transpose_b=True)
add("BatchMatMul", X, r(2, 5, 4), transpose_b=True)
add("BatchMatMul", r(2, 1, 4, 3), r(3, 4, 2), transpose_a=True)
for shapes in (((4,), (2, 4, 3)), ((2, 3, 4), (4,)), ((2, 3, 4), (4, 5))):
    add("MatMulExt", *(r(*shape) for shape in shapes))
add("Dot Outer", r(4), r(4))
add("Addmm", r(4), r(2, 3), r(3, 4), beta=0.5, alpha=2)
add("Dense", X, r(5, 4), r(5))
add("BiasAdd", X, r(3))
add("BiasAdd", IMAGE, r(6), data_format="NHWC")
add("BiasAddGrad", X)
add("Tril Triu", X, -1)
add("MatrixBandPart", X, a(1, I64), a(-1, I64))
add("Diagonal", X, offset=1, dim1=0, dim2=-1)
add("DiagExt", r(3), diagonal=-1)
add("DiagExt Diag DiagPart Trace", r(3, 3))
add("TraceV2", X, offset=1)
add("TraceGrad", r(), (2, 3))
add("Cross", X, r(2, 3, 4))
add("Einsum", (X, r(2, 4, 5)), equation="bij,bjk->bki")
add("Einsum", (X, r(4, 5), r(5)), equation="...j,jk,k")
add("EinsumExt", "ijk->ki", (X,))
_REDUCING = "ReduceSum ReduceProd ReduceMean ReduceMax ReduceMin SumExt ProdExt"
for options in ({}, {"axis": 1}, {"axis": (0, -1), "keep_dims": True}):
    add(f"{_REDUCING} MeanExt LogSumExp Var VarMean Std StdMean", X, **options)
    add("ReduceStd LpNorm LinalgVectorNorm", X, **options)
    add("ReduceAll ReduceAny", X > -1, **options)
add(f"{_REDUCING} CountNonZero", below(9, 3, 4) - 3, axis=1)
add("ReduceSum ReduceMax ReduceMin", below(255, 3, 4, dtype=U8), axis=1)
add("ReduceSum ReduceMean", r(3, 40, dtype=F16), axis=1)
add("ReduceMax ReduceMin Nansum", TIES, axis=1)
add("ReduceSum", X, skip_mode=True)
for p in (0, 1, 3, np.inf):
    add("LinalgVectorNorm", X, p=p, axis=1)
add("L2Loss", X)
add("Pdist", r(4, 3))
add("SquareSumAll Cdist", X, r(2, 3, 4))
add("CumSum CumProd CumsumExt", X, axis=1)
add("CumSum CumProd", X, axis=-1, exclusive=True, reverse=True)
_FINDING = "Argmax Argmin ArgMaxExt ArgMinExt Cummax Cummin CumminExt"
for x in (TIES, below(3, 3, 6)):
    add(f"{_FINDING} ArgMaxWithValue ArgMinWithValue Median", x, axis=1)
    add("MaxDim MinDim Median", x, axis=0, keep_dims=True)
    add("Sort SortExt ArgSort", x)
    add("Sort", x, axis=0, descending=True)
    add("TopK", x, 3)
    add("TopkExt", x, 2, largest=False)
add("ArgMaxExt", X)
add("Median", X, global_median=True)
add("SearchSorted", a([0, 1, 1, 3]), EDGES, right=True)
add("SearchSorted", np.sort(r(2, 5)), r(2, 3))
add("Bucketize", FINITE, boundaries=(0.0, 1.0, 3.0))
add("InTopK", r(3, 4), a([0, 3, 9], I32), k=2)
add("EqualCount", below(2, 6), below(2, 6))

# Creation, scalars and movement

add("Identity Clone Copy ZerosLike OnesLike TensorShape Size Flatten", X)
add("array_len get_ref_value Shape", X)
add("ToDtype ZerosLikeExt OnesLikeExt", X, dtype=I32)
add("Dropout Dropout2D Dropout3D", VOLUME, keep_prob=1.0)
add("FullLike", X, 2.5)
add("FillV2 FillScalar", (2, 3), r())
add("Fill", I32, (2,), 3)
add("Zeros Ones", (Scalar(a(2, I64)), 3), dtype=I32)
add("NewZeros NewOnes", X, (2,))
add("NewFull", X, (2,), 3)
add("Eye", 2, 3, dtype=F32)
add("Range Arange", Scalar(a(9, I64)), 2, -3)
add("Range", Scalar(a(0.5)), 2.0, 0.25)
add("LinSpace LinSpaceExt", r(), r(), 5)
add("OneHot", a([[0, 2], [-1, 3]], I32), 3, a(2), a(-1), axis=1)
add("TupleToArray ScalarToTensor", (Scalar(a(2, I64)), 3))
add("TensorToTuple TensorToList", INTS[:2])
add("TensorToScalar Cond", r(1))
SEVEN, HALF = Scalar(a(-7, I64)), Scalar(a(2.5))
for pair in ((SEVEN, Scalar(a(2, I64))), (HALF, Scalar(a(2, I64)))):
    add("ScalarAdd ScalarSub ScalarMul ScalarDiv ScalarMod ScalarFloorDiv", *pair)
    add("ScalarPow ScalarMax ScalarMin ScalarEq scalar_ne ScalarLt ScalarLe", *pair)
    add("ScalarGt ScalarGe bool_and bool_or bool_eq", *pair)
add("bit_and bit_or", SEVEN, 12)
add("BoolNot ScalarBool ScalarUadd ScalarUsub ScalarLog", HALF)
add("ScalarCast", HALF, dtype=I64)
add("tuple_equal", (SEVEN, 2), (-7, 2))
add("shape_mul", (Scalar(a(2, I64)), 3))
add("Reshape", X, (4, -1))
add("Reshape", X, (1, 6, 1, 2, 2))
add("Reshape", X, (Scalar(a(-1, I64)), Scalar(a(6, I64))))
add("Reshape", r(1, 1), ())
add("FlattenExt", X, start=1)
add("ExpandDims Unstack", X, axis=-2)
add("Squeeze", r(2, 1, 3, 1), axis=(1, 2))
add("Transpose", X, (2, 0, -2))
add("TransposeExt", X)
add("BroadcastTo", r(3, 1), (2, -1, 4))
add("ReverseV2", X, axis=(0, -1))
add("Roll", X, shift=(1, -5), axis=(1, 2))
add("Roll", X, shift=5)
add("Slice", X, (0, 1, 1), (-1, 2, 2))
add("Slice", X, (0, Scalar(a(1, I64)), 0), (2, 2, 4))
add("SliceGrad", r(2, 2, 2), X, (0, 1, 1), (-1, 2, 2))
add("StridedSlice", X, (0, -1, 1), (2, -9, 9), (1, -2, 2))
add("StridedSlice", X, (0, 0, 1), (0, 0, 2), (1, 1, 1), 0, 0, 1, 2, 4)
add("StridedSlice", X, (0, 2), (2, 1), (1, 1))
add("StridedSlice", X, (0, Scalar(a(-2, I64))), (2, 9), (1, 1))
add("StridedSliceGrad", r(2, 2, 2), (2, 3, 4), (0, -1, 1), (2, -9, 9), (1, -2, 2))
add("TensorCopySlices", X, r(2, 2, 4), (0, 1), (2, 3), (1, 1))
add("Narrow", X, axis=2, start=-2, size=2)
add("SliceExt", X, axis=2, start=1, end=9, step=2)
add("SelectExt", X, 1, -1)
add("SelectExt", X, 1, Scalar(a(-2, I64)))
add("Concat Stack", (X, r(2, 3, 4)), axis=-1)
add("Concat", (X, below(5, 2, 1, 4)), axis=1)
add("Split", X, axis=2, output_num=2)
add("SplitWithSize", X, size_splits=(1, -1), axis=1)
add("SplitTensor Chunk", X, 2, 1)
add("Tile", r(2, 1, 3), (2, 1, 3, 2))
add("RepeatInterleaveInt", X, 2, axis=1)
add("Meshgrid", (r(2), r(3), r(4)))
add("SpaceToDepth DepthToSpace", r(2, 4, 2, 4), block_size=2)
add("ChannelShuffle", IMAGE, group=2)
add("MatrixSetDiagV3", X, r(2, 2), Fixed(a(-1, I32)))

# Gathers, scatters and padding

PICKS, POINTS = a([2, -1, 0], I32), a([[1, 2], [0, 0], [1, -1]], I32)
add("Gather", X, below(3, 2, 2), axis=1)
add("Gather", X, a(-1, I64), axis=1)
add("Gather", X, below(4, 2, 5), axis=2, batch_dims=1)
add("IndexSelect", X, 1, PICKS)
add("Embedding", PICKS, r(4, 2))
add("EmbeddingLookup", r(2, 3), PICKS, 1)
add("Take", X, PICKS)
add("GatherNd", X, POINTS)
add("GatherD", X, 1, below(3, 2, 5, 3) - 1)
add("ReverseSequence", X, a([3, 1], I32), seq_dim=2)
for how in ("Add", "Sub", "Mul", "Div", "Min", "Max"):
    add(f"TensorScatter{how}", X, POINTS, r(3, 4))
add("TensorScatterUpdate", X, POINTS[:2], r(2, 4))
add("TensorScatterUpdate", X, Fixed(POINTS), r(3, 4))
add("ScatterNd", POINTS, r(3), (2, 3))
add("SparseToDense", POINTS[:2], r(2), (2, 3))
ELEMENTS = a([[2, 0], [1, 2]], I64)
add("Scatter ScatterAddExt", r(2, 3), 1, ELEMENTS, r(2, 3))
add("Scatter", r(2, 3), 1, ELEMENTS, 2.0, reduce="multiply")
add("TensorScatterElements", r(3, 2), ELEMENTS, r(2, 2), reduce="add")
add("GatherDGradV2", r(2, 3), 1, ELEMENTS, r(2, 2))
add("IndexAddExt", X, 1, PICKS, r(2, 3, 4), alpha=2)
add("IndexFillScalar", X, 2, PICKS, 9.0)
add("InplaceAdd InplaceSub", r(3, 2), r(2, 2), indices=(2, 0))
add("InplaceUpdateV2", r(3, 2), (2, 0), r(2, 2))
add("MaskedScatter", X, r(3, 4) > 0, r(24))
for how in ("Sum", "Prod", "Max", "Min"):
    add(f"UnsortedSegment{how}", X, a([[0, 2, -1], [2, 2, 0]], I32), 4)
add("Pad", X, (0, 0, 1, 2, 0, 1))
add("ConstantPadND PadV3", X, (1, -1, 2, 0), a(7))
add("PadV3", X, (1, 2), r())
add("MirrorPad MirrorPadGrad", r(5, 7), (1, 1, 0, 2), mode="SYMMETRIC")
for mode in ("reflect", "edge", "circular"):
    add("PadV3 PadV3Grad", IMAGE, (1, 1, 2, 0), mode=mode)
for kind in ("Reflection", "Replication"):
    for axes in (1, 2, 3):
        widths = (1, 0) * axes
        add(f"{kind}Pad{axes}D", X, widths)
        grown = (size + (axis >= 3 - axes) for axis, size in enumerate(X.shape))
        add(f"{kind}Pad{axes}DGrad", r(*grown), X, widths)

# Windows


def _add_convolution(x, weight, **options):
    name = f"Conv{x.ndim - 2}D"
    definition = lookup(name)
    decoded = {"pad_mode": PadMode.VALID, "data_format": DataFormat.NCHW} | options
    dy = r(*definition.kernel(x, weight, **decoded).shape)
    add(name, x, weight, **options)
    order = 1 if x.ndim == 4 else -1
    add(f"{name}BackpropInput", *(dy, weight)[::order], x.shape, **options)
    add(f"{name}BackpropFilter", *(dy, x)[::order], weight.shape, **options)


_add_convolution(IMAGE, r(3, 4, 3, 2))
_add_convolution(IMAGE, r(6, 2, 3, 2), stride=(2, 2), pad_mode=PadMode.SAME, group=2)
_add_convolution(IMAGE, r(4, 1, 2, 2), dilation=(2, 1), stride=(1, 3), group=4)
_add_convolution(IMAGE, r(8, 1, 1, 2), pad_mode=PadMode.PAD, pad=(2, 0, 1, 1), group=4)
_add_convolution(IMAGE, r(3, 2, 2, 6), data_format=DataFormat.NHWC)
_add_convolution(VOLUME, r(3, 2, 2, 2, 2), stride=(1, 2, 2), pad_mode=PadMode.SAME)
_add_convolution(VOLUME, r(4, 1, 2, 1, 2), group=2)
add("Conv2D", IMAGE.astype(F16), r(2, 4, 2, 2, dtype=F16))
add("Conv1DExt", r(4, 7), r(2, 4, 3), r(2), stride=2, padding=1)
add("Conv2DExt", IMAGE, r(2, 2, 3, 3), r(2), padding=(1, 2), groups=2)
add("Conv3DExt", VOLUME, r(2, 2, 2, 2, 2))
add("Conv3DTranspose", VOLUME, r(2, 3, 2, 2, 2), stride=2)
LEVELS = below(4, 2, 4, 7, 6, dtype=F32)
for mode, form, shape in (
    ("valid", "NCHW", (2, 4, 3, 3)),
    ("same", "NCHW", (2, 4, 4, 3)),
    ("same", "NHWC", (2, 2, 4, 6)),
):
    window = {"kernel_size": (3, 2), "strides": 2, "pad_mode": mode}
    add("MaxPool AvgPool", IMAGE, data_format=form, **window)
    operands = LEVELS, r(*shape), r(*shape)
    add("MaxPoolGrad AvgPoolGrad", *operands, data_format=form, **window)
window = {"kernel_size": 3, "strides": 2, "pad_list": 1, "ceil_mode": True}
add("MaxPool3D AvgPool3D", VOLUME, **window)
add("AvgPool3D", VOLUME, count_include_pad=False, **window)
add("AvgPool3D", VOLUME, divisor_override=5, **window)
add("MaxPool3DGrad", VOLUME, r(2, 2, 3, 3, 3), r(2, 2, 3, 3, 3), **window)
add("AvgPool3DGrad", VOLUME.shape, r(2, 2, 3, 3, 3), **window)
window = {"kernel_size": 2, "strides": 2, "pads": 1, "dilation": 2}
add("MaxPoolWithArgmaxV2", LEVELS, **window)
add("MaxPool3DWithArgmax", VOLUME, **window)
add("MaxPoolGradWithArgmaxV2", IMAGE, r(2, 4, 2, 2), below(42, 2, 4, 2, 2))
add("MaxPool3DGradWithArgmax", VOLUME, r(2, 2, 1, 2, 2), below(80, 2, 2, 1, 2, 2))
add("AdaptiveAvgPool2D AdaptiveMaxPool2D", LEVELS, output_size=(3, -1))
add("AdaptiveAvgPool2D", IMAGE, output_size=1)
add("AdaptiveAvgPool3D AdaptiveMaxPool3D", VOLUME, (3, 2, 2))
add("AdaptiveAvgPool2DGrad", r(2, 4, 3, 4), IMAGE.shape)
add("AdaptiveAvgPool3DGrad", r(2, 2, 3, 2, 2), VOLUME.shape)
add("AdaptiveMaxPool2DGrad", r(2, 4, 2, 2), IMAGE, below(42, 2, 4, 2, 2))
add("AdaptiveMaxPool3DGrad", r(2, 2, 1, 2, 2), VOLUME, below(80, 2, 2, 1, 2, 2))
add("Im2Col", IMAGE, ksizes=(2, 3), strides=2, pads=1)
add("ExtractImagePatches", IMAGE, ksizes=2, strides=2, rates=2, padding="same")
_RESIZING = "ResizeBilinearV2 ResizeBicubic ResizeNearestNeighbor"
for options in ({}, {"align_corners": True}, {"half_pixel_centers": True}):
    add(f"{_RESIZING} ResizeNearestNeighborV2", IMAGE, (4, 9), **options)
    add("ResizeBilinearGrad ResizeBicubicGrad", r(2, 4, 4, 9), IMAGE, **options)
add("ResizeNearestNeighborGrad ResizeNearestNeighborV2Grad", IMAGE, (9, 4))
add("ResizeLinear1D", X, (7,))
add("ResizeLinear1DGrad", r(2, 3, 7), X)
for x, names in (
    (X, "Nearest1D Linear1D"),
    (IMAGE, "Nearest2D Bilinear2D Bicubic2D"),
    (VOLUME, "Nearest3D Trilinear3D"),
):
    for name in names.split():
        add(f"Upsample{name}", x, scales=(1.5,) * (x.ndim - 2))
        smaller = x.shape[:2] + (3,) * (x.ndim - 2)
        add(f"Upsample{name}Grad", x, smaller, output_size=x.shape[2:])
for options in (
    {},
    {"padding_mode": "reflection", "align_corners": True},
    {"padding_mode": "border", "interpolation_mode": "nearest"},
):
    add("GridSampler2D", IMAGE, r(2, 3, 2, 2) / 2, **options)
add("GridSampler3D", VOLUME, r(2, 1, 2, 2, 3) / 2)
add("AffineGrid", r(2, 2, 3), (2, 1, 3, 4))
for x in (r(1, 1, 2, 2), r(1, 1, 1, 2, 2)):
    steps, places = (1, 1) + (2,) * (x.ndim - 2), a([0, 3, 9, 14], I64).reshape(x.shape)
    window = {"ksize": steps, "strides": steps, "pads": (0,) * x.ndim}
    add(f"MaxUnpool{x.ndim - 2}D", x, places, **window)
add("FFTShift IFFTShift", X)
add("SoftMarginLoss", X, np.sign(r(2, 3, 4)))
add("SoftMarginLossGrad", X, np.sign(r(2, 3, 4)), r())
add("MultiMarginLoss", r(3, 4), below(4, 3), unit(4), p=2)
add("NonZero NonZeroExt", below(2, 2, 3, 4))
add("MaskedSelect", X, r(3, 1) > -1)
add("IndexPut", X, r(4), (a([0, 1], I64), a([[2], [0]], I64)), accumulate=True)
add("LSTM", r(3, 2, 4), r(1, 2, 2), r(1, 2, 2), r(56, 1, 1), input_size=4)
