"""The rules that move, pick, reduce and order elements, against their kernels."""

import numpy as np

from support.onnx_rules import case, check_everywhere, floats, over
from support.primitive_cases import Fixed
from support.primitives import f32, i32, i64

X, M = floats(2, 3, 4), floats(4, 5)
NANS = f32(
    [[1, np.nan, np.inf, 1, np.nan], [2, -np.inf, 2, 0, np.inf], [5, 4, 3, 2, np.nan]]
)
LARGE = i64([[(1 << 60) + 1, 3, 1 << 32], [-(1 << 55) - 1, 3, (1 << 31) + 5]])
SMALL = np.array([[200, 100, 7], [3, 200, 200]], "uint8")
FLAGS = np.array([[True, False, True], [False, False, True]])
PAIRS = i32([[0, 1], [3, 4], [0, 1], [-1, -2]])


@over(
    case("Reshape", X, (4, -1)),
    case("Reshape", X, (-1, 2, 2)),
    case("Reshape", floats(2, 0), (0, 5)),
    case("Flatten", X),
    case("FlattenExt", X, 0, 1),
    case("ViewAs", X, floats(6, 4)),
    case("ExpandDims", X, -2),
    case("Squeeze", floats(2, 1, 3, 1), (1, 2)),
    case("Transpose", X, (2, 0, -2)),
    case("TransposeExt", X, 0, -1),
    case("TransposeView", X, (1, 0, 2)),
    case("BroadcastTo", floats(3, 1), (2, -1, 4)),
    case("ExpandAs", floats(3, 1), X),
    case("Tile", FLAGS, (2, 1, 2)),
    case("Tile", X, (2,)),
    case("Concat", [X, X[:, :1].astype("float16")], 1),
    case("Stack", [X, -X], -1),
    case("Split", M, 0, 2),
    case("SplitWithSize", M, (1, -1, 1), 0),
    case("SplitTensor", M, 2, 1),
    case("Chunk", M, 2, 1),
    case("Unstack", X, 1),
    case("Pad", M, (1, 0, 2, 3)),
    case("PadV3", SMALL, (1, -1, 0, 2), Fixed(np.array(9, "uint8"))),
    case("PadV3", X, i64([1, 2, 0, 1]), f32(3), paddings_contiguous=False),
    case("PadV3", X, (1, 2), mode="edge"),
    case("MirrorPad", M, (1, 3, 0, 2)),
    case("ConstantPadND", FLAGS, (1, 1), True),
    case("ReflectionPad1D", X, (3, 1)),
    case("ReplicationPad2D", X, (3, 1, 0, 2)),
    case("Tril", X, -1),
    case("Triu", FLAGS, 1),
    case("DepthToSpace", floats(1, 8, 2, 3), block_size=2),
    case("SpaceToDepth", floats(1, 2, 4, 6), block_size=2),
    case("ReverseSequence", X, i32([0, 2, 1, 2]), seq_dim=0, batch_dim=2),
    case("ReverseV2", X, (0, 2)),
)
def test_movement(case, tmp_path):
    check_everywhere(case, tmp_path)


@over(
    *(
        case("StridedSlice", M, (begin,), (end,), (step,))
        for begin, end, step in [
            (1, 9, 2),
            (-2, -9, -1),
            (-9, -9, -1),
            (9, 0, -2),
            (3, 1, 1),
        ]
    ),
    case("StridedSlice", M, (0, 0), (0, 0), (-1, 2), 3, 3),
    case("StridedSlice", X, (0, 0, -1), (0, 0, 0), (1, 1, 1), 0, 0, 2, 1, 4),
    case("StridedSlice", X, (1, 0, 2), (2, 0, 3), (1, 1, 1), 0, 0, 0, 2, 5),
    case("StridedSlice", M, i64([1, -4]), i64([3, 9]), (1, 2)),
    case("Slice", M, (1, 2), (2, -1)),
    case("Slice", M, i64([1, 2]), (2, 3)),
    case("Slice", M, (1, 2), i64([-1, 2])),
    case("Narrow", M, 0, -2, 2),
    case("SliceExt", M, 1, -4, 9, 2),
    case("SelectExt", X, 0, -1),
    case("Gather", X, i32([[0, -1], [2, 2]]), 1),
    case("Gather", FLAGS, np.array(1, "uint8"), 0),
    case("IndexSelect", X, 2, i64([3, 0])),
    case("GatherD", M, 1, i32([[4, -1], [0, 2]])),
    case("GatherNd", M, PAIRS),
    case("MaskedSelect", X, np.array([True, False, True, True])),
    case("NonZero", NANS),
    case("NonZeroExt", FLAGS),
    case("TensorScatterUpdate", M, PAIRS[1:], floats(3)),
    *(
        case(f"TensorScatter{how}", x, PAIRS, updates.astype(x.dtype))
        for how in ("Add", "Mul", "Max", "Min")
        for x, updates in [
            (M, f32([np.nan, 2, 3, -9])),
            (i32(M * 9), i32([5, 2, 3, -9])),
        ]
    ),
    case("TensorScatterAdd", X, i64([[1], [1], [0]]), floats(3, 3, 4)),
    case("Scatter", M, 0, i64([[1, 3], [0, 2]]), floats(3, 3)),
    case("Scatter", M, 1, i64([[1, 1], [0, 2]]), 2.5, "multiply"),
    case("ScatterAddExt", M, -1, i64([[1, 1], [0, 2]]), floats(2, 2)),
    case("TensorScatterElements", M, i32([[1, 3]]), floats(1, 2), 0),
)
def test_indexing(case, tmp_path):
    check_everywhere(case, tmp_path)


@over(
    *(
        case(name, x, axis, keep)
        for name in ("ReduceSum", "ReduceProd", "ReduceMax", "ReduceMin")
        for x, axis, keep in [(NANS, 1, True), (LARGE, 1, False), (SMALL, (), False)]
    ),
    case("ReduceSum", X, (), False, True),
    case("ReduceSum", floats(0, 3), 0),
    case("ReduceSum", f32(3)),
    case("ReduceMean", X, (0, -1), True),
    case("MeanExt", SMALL, 0, False, np.dtype("float32")),
    case("SumExt", FLAGS, 1),
    case("ProdExt", SMALL),
    case("ReduceAll", FLAGS, 0),
    case("ReduceAny", NANS, (), True),
    case("ReduceAll", FLAGS[:0], 0),
    case("ReduceAny", FLAGS[:0], 0),
    *(
        case(name, x, 1, exclusive, reverse)
        for name, x in [("CumSum", LARGE), ("CumProd", M)]
        for exclusive in (False, True)
        for reverse in (False, True)
    ),
    case("CumsumExt", FLAGS, 0),
    *(
        case(name, x, 1)
        for name in ("Argmax", "ArgMinExt", "ArgMaxWithValue", "MinDim")
        for x in (NANS, SMALL, LARGE)
    ),
    case("ArgMaxExt", X, None, True),
    case("MaxDim", X, 0, True),
    *(case("Sort", x, 1, down) for x in (NANS, SMALL, LARGE) for down in (False, True)),
    case("SortExt", X, 0),
    case("ArgSort", FLAGS, 1, True),
    case("TopK", NANS, 3),
    case("TopkExt", NANS, 2, 0, False),
    case("Unique", i32([4, 1, 4, 9, 1])),
)
def test_reductions(case, tmp_path):
    check_everywhere(case, tmp_path)


@over(
    case("Shape", X),
    case("TensorShape", X),
    case("Size", X),
    case("Identity", X),
    case("ViewDtype", NANS, np.dtype("int32")),
    case("ViewDtype", i32([-1 << 31, 5, 0x3F800000]), np.dtype("float32")),
    case("ViewDtype", i32([-1, 5]), np.dtype("uint32")),
    case("TensorToScalar", f32([2.5])),
    case("TensorToTuple", i64([2, 5])),
    case("Zeros", i64([2, 3]), np.dtype("int8")),
    case("Range", i32(9), i32(-3), i32(-4)),
    case("Range", f32(0.5), f32(100.05), f32(0.1)),
    case("CheckNumerics", X),
    case("Dropout", X, 1.0),
    case("Dropout2D", floats(2, 3, 2, 2), keep_prob=0.0),
)
def test_creation(case, tmp_path):
    check_everywhere(case, tmp_path)
