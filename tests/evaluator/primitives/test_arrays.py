"""Creating, reducing, multiplying, rearranging and indexing tensors: worked values."""

import math

import numpy as np
import pytest
from xdsl.dialects import builtin

from support.primitives import apply, case, check, counting, f32, first, i32, i64

X = f32([[3, 1, 2], [0, 5, 5]])
V = f32([1, 2, 3])
EMPTY = np.zeros((0, 2), np.float32)
CUBE = counting(2, 2, 3)
TRANSPOSED = [[3, 0], [1, 5], [2, 5]]
POINTS = i64([[0, 1], [1, 2], [0, 1]])

CREATION = [
    case("ZerosLike", i32([1, 2]), gives=i32([0, 0])),
    case("PrimFunc_OnesLikeExt", V, 35, gives=i64([1, 1, 1])),
    case("PrimFunc_Zeros", (1, 2), None, gives=[[0, 0]]),
    case("Fill", builtin.i32, (2,), 7, gives=i32([7, 7])),
    case("FillV2", i64([2]), f32(1.5), gives=[1.5, 1.5]),
    case("Eye", 2, 3, builtin.f32, gives=[[1, 0, 0], [0, 1, 0]]),
    case("Range", i32(7), i32(0), i32(-3), gives=i32([7, 4, 1])),
    case("PrimFunc_Arange", 0, 1, 0.25, None, gives=[0, 0.25, 0.5, 0.75]),
    case("LinSpace", f32(1), f32(2), 3, gives=[1, 1.5, 2]),
    case("TupleToArray", (1, 2), gives=i32([1, 2])),
    case("DynamicShape", X, gives=i64([2, 3])),
    case("OneHot", i32([1, -1, 2]), 2, f32(5), f32(1), gives=[[1, 5], [1, 1], [1, 1]]),
    case(
        "OneHot",
        i32([1, 0, 1]),
        2,
        f32(1),
        f32(0),
        axis=0,
        gives=[[0, 1, 0], [1, 0, 1]],
    ),
]

REDUCTIONS = [
    case("ReduceSum", X, (), gives=16),
    case("ReduceSum", X, -1, keep_dims=True, gives=[[6], [10]]),
    case("PrimFunc_ReduceSum", X, (), False, True, gives=X),
    case("ReduceSum", EMPTY, 0, gives=[0, 0]),
    case("ReduceSum", f32(2), 0, gives=2),
    case("ReduceSum", i32([1, 2]), i64([0]), gives=i32(3)),
    case(
        "ReduceSum", np.ones((4000, 2), "float16"), 0, gives=np.full(2, 4000, "float16")
    ),
    case("PrimFunc_SumExt", i32([1, 2]), None, False, None, gives=i64(3)),
    case("PrimFunc_SumExt", f32([1.5, 2.5]), (0,), True, 34, gives=i32([3])),
    case("ReduceMean", X, (0,), gives=[1.5, 3, 3.5]),
    case("ReduceMean", EMPTY, 0, gives=[math.nan, math.nan]),
    case("ReduceProd", X, 1, gives=[6, 0]),
    case("ReduceMax", X, 1, gives=[3, 5]),
    case("ReduceMin", X, (0, 1), gives=0),
    case("ReduceAll", X > 0, 1, gives=np.array([True, False])),
    case("ReduceAny", X > 4, 1, gives=np.array([False, True])),
    case("PrimFunc_LogSumExp", f32([1000, 1000]), (0,), gives=1000 + math.log(2)),
    case("PrimFunc_Var", V, None, 0, False, gives=2 / 3),
    case("ReduceStd", V, gives=(1, 2)),
    case("LpNorm", f32([3, -4]), p=2, axis=(0,), gives=5),
    case("L2Loss", V, gives=7),
    case("CumSum", V, 0, gives=[1, 3, 6]),
    case("CumSum", V, 0, exclusive=True, reverse=True, gives=[5, 3, 0]),
    case("CumProd", X, 1, exclusive=True, gives=[[1, 3, 3], [1, 0, 0]]),
    case("PrimFunc_CumsumExt", i32([1, 2]), 0, None, gives=i64([1, 3])),
]

ORDERING = [
    case("Argmax", X, axis=1, output_type=builtin.i32, gives=i32([0, 1])),
    case("PrimFunc_ArgMinExt", X, None, False, gives=i64(3)),
    case("ArgMaxWithValue", X, axis=1, gives=(i32([0, 1]), [3, 5])),
    case("PrimFunc_MinDim", X, 1, True, gives=([[1], [0]], i64([[1], [0]]))),
    case("Sort", X[1], descending=True, gives=([5, 5, 0], i32([1, 2, 0]))),
    case("TopK", X, 2, gives=([[3, 2], [5, 5]], i32([[0, 2], [1, 2]]))),
    case("PrimFunc_TopkExt", X, 1, 0, False, gives=([[0, 1, 2]], i64([[1, 0, 0]]))),
    case("Cummax", X[1], axis=0, gives=([0, 5, 5], i64([0, 1, 2]))),
    case("Unique", i32([5, 1, 5, 3]), gives=(i32([5, 1, 3]), i32([0, 1, 0, 2]))),
]

PRODUCTS = [
    case("MatMul", X, X, transpose_b=True, gives=[[14, 15], [15, 50]]),
    case("PrimFunc_MatMul", X[:, :1], X, True, False, gives=[[9, 3, 6]]),
    case("BatchMatMul", CUBE, V[None, :, None], gives=[[[8], [26]], [[44], [62]]]),
    case("PrimFunc_MatMulExt", X, V, gives=[11, 25]),
    case("PrimFunc_MatMulExt", i32([1, 2]), i32([3, 4]), gives=i32(11)),
    case("PrimFunc_Dense", V[None], X, f32([1, 2]), gives=[[12, 27]]),
    case("PrimFunc_Addmv", f32([1, 2]), X, V, 2, 3, gives=[35, 79]),
    case("Ger", V[:2], V, gives=[[1, 2, 3], [2, 4, 6]]),
    case("Tril", X, diagonal=1, gives=[[3, 1, 0], [0, 5, 5]]),
    case("PrimFunc_Triu", X, 1, gives=[[0, 1, 2], [0, 0, 5]]),
    case("Diag", V[:2], gives=[[1, 0], [0, 2]]),
    case("DiagPart", X[:, :2], gives=[3, 5]),
    case("PrimFunc_DiagExt", V[:1], -1, gives=[[0, 0], [1, 0]]),
    case("Trace", X, gives=8),
    case("MatrixInverse", f32([[1, 2], [0, 2]]), gives=[[1, -1], [0, 0.5]]),
]

SHAPES = [
    case("Reshape", X, (-1, 2), gives=[[3, 1], [2, 0], [5, 5]]),
    case("Reshape", f32(1), (1,), gives=[1]),
    case("Flatten", CUBE, gives=counting(2, 6)),
    case("PrimFunc_FlattenExt", CUBE, 0, 1, gives=counting(4, 3)),
    case("ExpandDims", V, -1, gives=[[1], [2], [3]]),
    case("Squeeze", V[None, :, None], gives=V),
    case("PrimFunc_Squeeze", V[None], (1,), gives=V[None]),
    case("Transpose", X, (-1, 0), gives=TRANSPOSED),
    case("BroadcastTo", V, shape=(2, -1), gives=[[1, 2, 3], [1, 2, 3]]),
    case("ReverseV2", X, axis=(1,), gives=[[2, 1, 3], [5, 5, 0]]),
    case("Roll", V, shift=1, axis=0, gives=[3, 1, 2]),
    case("PrimFunc_ViewDtype", f32(1), 34, gives=i32(0x3F800000)),
    case("Concat", (V, V[:1]), gives=[1, 2, 3, 1]),
    case("PrimFunc_Concat", (X[:, :1], X[:, 2:]), -1, gives=[[3, 2], [0, 5]]),
    case("Stack", (X[0], X[1]), axis=1, gives=TRANSPOSED),
    case("Unstack", X, axis=1, gives=tuple(TRANSPOSED)),
    case("Split", X, axis=0, output_num=2, gives=(X[:1], X[1:])),
    case("SplitV", V, size_splits=(1, -1), split_dim=0, gives=([1], [2, 3])),
    case("PrimFunc_Chunk", counting(5), 2, 0, gives=([0, 1, 2], [3, 4])),
    case("Tile", V[:2], (2, 2), gives=[[1, 2, 1, 2], [1, 2, 1, 2]]),
    case("PrimFunc_RepeatInterleaveTensor", V, i64([2, 0, 1]), 0, gives=[1, 1, 3]),
    case("Meshgrid", (V[:1], V[1:]), gives=([[1], [1]], [[2], [3]])),
    case("Pad", V[None], paddings=((1, 0), (0, 1)), gives=[[0, 0, 0, 0], [1, 2, 3, 0]]),
    case("PadV3", X, (-1, 1), f32(9), gives=[[1, 2, 9], [5, 5, 9]]),
    case("PadV3", V, (2, 1), None, mode="circular", gives=[2, 3, 1, 2, 3, 1]),
    case("MirrorPad", V, i64([[2, 1]]), mode="REFLECT", gives=[3, 2, 1, 2, 3, 2]),
    case("MirrorPad", V, i64([[2, 1]]), mode="SYMMETRIC", gives=[2, 1, 1, 2, 3, 3]),
]

INDEXING = [
    case("StridedSlice", X, (0, 2), (9, -9), (1, -2), gives=[[2, 3], [5, 0]]),
    case("StridedSlice", X, (-1, 1), (0, 2), (1, 1), shrink_axis_mask=3, gives=5),
    case("PrimFunc_StridedSlice", X, (1,), (2,), (1,), 252, 252, 0, 0, 1, gives=X[1]),
    case("PrimFunc_StridedSlice", V, (0,), (0,), (-1,), 1, 1, 0, 0, 0, gives=[3, 2, 1]),
    case(
        *(
            "PrimFunc_StridedSlice",
            CUBE,
            (0, 0, 1),
            (1, 1, 2),
            (1, 1, 1),
            0,
            0,
            2,
            1,
            4,
        ),
        gives=[[[1, 4], [7, 10]]],
    ),
    case("Slice", X, (1, 1), (1, -1), gives=[[5, 5]]),
    case("PrimFunc_Narrow", X, 1, -2, 1, gives=[[1], [5]]),
    case("PrimFunc_Diagonal", X, 1, 0, 1, gives=[1, 5]),
    case("TensorCopySlices", V, f32([8, 9]), (1,), (3,), (1,), gives=[1, 8, 9]),
    case("MatrixSetDiagV3", X, f32([8, 9]), i32(1), gives=[[3, 8, 2], [0, 5, 9]]),
    case("Gather", X, i32([[2], [0]]), 1, gives=[[[2], [3]], [[5], [0]]]),
    case("Gather", V, i32(-1), 0, gives=3),
    case("PrimFunc_Gather", X, i32([[2], [0]]), 1, 1, gives=[[2], [0]]),
    case("GatherNd", X, POINTS, gives=[1, 5, 1]),
    case("GatherD", X, 0, i32([[1, 0]]), gives=[[0, 1]]),
    case("EmbeddingLookup", X, i32([4, 5, 9]), 4, gives=[X[0], X[1], [0, 0, 0]]),
    case("MaskedSelect", X, V > 1, gives=[1, 2, 5, 5]),
    case("NonZero", X > 2, gives=i64([[0, 0], [1, 1], [1, 2]])),
    case("ScatterNd", POINTS, V, (2, 3), gives=[[0, 4, 0], [0, 0, 2]]),
    case("SparseToDense", POINTS[:2], V[:2], (2, 3), gives=[[0, 1, 0], [0, 0, 2]]),
    case("TensorScatterUpdate", X, POINTS, V, gives=[[3, 3, 2], [0, 5, 2]]),
    case("TensorScatterSub", X, POINTS, V, gives=[[3, -3, 2], [0, 5, 3]]),
    case("PrimFunc_Scatter", X, 1, i64([[1], [0]]), X, 1, gives=[[3, 4, 2], [0, 5, 5]]),
    case("PrimFunc_IndexAddExt", V, 0, i64([0, 0]), V[1:], 2, gives=[11, 2, 3]),
    case("PrimFunc_MaskedScatter", V, V > 1, X, gives=[1, 3, 1]),
    case("UnsortedSegmentSum", V, i32([2, -1, 2]), 3, gives=[0, 0, 4]),
    case("UnsortedSegmentMax", i32([4, 6]), i32([0, 0]), 2, gives=i32([6, -(2**31)])),
]


@pytest.mark.parametrize(
    "row", CREATION + REDUCTIONS + ORDERING + PRODUCTS + SHAPES + INDEXING, ids=first
)
def test_worked_value(row):
    check(row)


def test_questions_about_a_tensor_give_plain_values():
    answers = [apply(name, X) for name in ("Shape", "Rank", "Size", "DType")]
    assert answers == [(2, 3), 2, 6, builtin.f32]
