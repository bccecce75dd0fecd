"""What tensor rules say of unknown shapes, and what rules and kernels object to."""

import csv
import re

import numpy as np
import pytest

from support.corpus import SHARED, needs_corpus
from support.primitives import case, compute, f32, first, i32, infer, named, tensor
from xdsl_anf.evaluator import (
    AbstractRef,
    AbstractTensor,
    PrimitiveError,
    evaluate,
    lookup,
)

UNRANKED = AbstractTensor(np.dtype("float32"), None)
SOME_ROWS = tensor(-1, 2, bounds=((1, 2), (6, 2)))
X, IMAGE = tensor(2, 3), tensor(1, 3, 8, 8)


def ints(*shape):
    return tensor(*shape, dtype="int32")


def ref(*shape):
    return AbstractRef(np.dtype("float32"), shape)


SHAPES = [
    case("Add", tensor(-1, 1), tensor(5, -1), gives=tensor(5, -1)),
    case("Add", X, UNRANKED, gives=UNRANKED),
    case("Mul", SOME_ROWS, tensor(2), gives=SOME_ROWS),
    case("AddN", (UNRANKED, tensor(2, -1), tensor(-1, 3)), gives=X),
    case("MatMul", UNRANKED, X, gives=tensor(-1, 3)),
    case("MatMul", SOME_ROWS, X, gives=tensor(-1, 3, bounds=((1, 3), (6, 3)))),
    case("ReduceSum", UNRANKED, (), gives=tensor()),
    case("ReduceSum", SOME_ROWS, 1, gives=tensor(-1, bounds=((1,), (6,)))),
    case("Reshape", SOME_ROWS, (-1,), gives=tensor(-1, bounds=((2,), (12,)))),
    case("Reshape", X, ints(3), gives=tensor(-1, -1, -1)),
    case(
        "Concat",
        (SOME_ROWS, tensor(3, 2)),
        gives=tensor(-1, 2, bounds=((4, 2), (9, 2))),
    ),
    case("Transpose", UNRANKED, (1, 0), gives=tensor(-1, -1)),
    case("Squeeze", tensor(-1, 1), gives=UNRANKED),
    case("StridedSlice", X, (0, ints()), (1, 3), (1, 1), gives=tensor(1, -1)),
    case(
        "Conv2D", tensor(-1, 3, 8, -1), tensor(4, 3, 3, 3), gives=tensor(-1, 4, 6, -1)
    ),
    case(
        "MaskedSelect",
        X,
        tensor(3, dtype="bool"),
        gives=tensor(-1, bounds=((1,), (6,))),
    ),
    case("StandardNormal", (2, 3), gives=X),
]


@pytest.mark.parametrize("row", SHAPES, ids=first)
def test_partly_known_shape(row):
    name, operands, attributes, gives = row
    assert infer(name, *operands, **attributes) == gives


def test_convolution_records_its_padding():
    primitive = named("Conv2D", {"pad_mode": 1, "stride": (1, 1, 2, 2)})
    inferred = evaluate(primitive, [IMAGE, tensor(4, 3, 3, 7)])
    assert inferred.attributes == {"pad_list": (0, 1, 2, 3)}


OBJECTIONS = [
    case(
        "Add",
        X,
        tensor(4),
        gives="[2, 3] and [4] do not broadcast, as their sizes differ: 3 and 4",
    ),
    case("Add", X, ints(3), gives="the element types Float32 and Int32 differ"),
    case("PrimFunc_Add", ints(), tensor(dtype="uint32"), gives="no implicit cast"),
    case("Neg", (X,), gives="must be a tensor"),
    case("BitwiseAnd", X, X, gives="takes integers, not Float32"),
    case("Select", X, X, X, gives="the condition must be Bool, not Float32"),
    case("AddN", (X, tensor(3)), gives="the shapes [2, 3] and [3] differ"),
    case("AddN", (), gives="at least one tensor"),
    case("Cast", X, 99, gives="99 is not an element type"),
    case("Range", 0, 5, -1, gives="a step of -1 does not lead from 0 to 5"),
    case("OneHot", X, 2, 1.0, 0.0, gives="must be integers, not Float32"),
    case("ReduceSum", X, 2, gives="axis 2 is outside a tensor of rank 2"),
    case("ReduceSum", X, 0.5, gives="expected integers"),
    case("Softmax", X, axis=(-3,), gives="axis -3 is outside"),
    case("TopK", X, 4, gives="4 elements cannot be taken from 3"),
    case(
        "MatMul",
        X,
        tensor(4, 5),
        gives="inner sizes of [2, 3] and [4, 5] differ: 3 and 4",
    ),
    case("MatMul", X, tensor(3, 5), transpose_b=True, gives="differ: 3 and 5"),
    case("MatMul", X, tensor(3), gives="the second operand must have rank 2"),
    case("BatchMatMul", tensor(2, 1, 1), tensor(3, 1, 1), gives="differ: 2 and 3"),
    case("MatrixInverse", X, gives="square matrix differ: 2 and 3"),
    case("Reshape", X, (4, 2), gives="[2, 3] has 6 elements, but [4, 2] has 8"),
    case("Reshape", X, (4, -1), gives="has a multiple of 4"),
    case("Reshape", X, (-1, -1), gives="may have one -1"),
    case("Squeeze", X, axis=(0,), gives="axis 0 of [2, 3] has size 2, not 1"),
    case("Transpose", X, (0, 0), gives="[0, 0] is not an order of 2 axes"),
    case("BroadcastTo", X, (1, 3), gives="[2, 3] does not broadcast to [1, 3]"),
    case(
        "Concat",
        (X, tensor(2, 4)),
        gives="on axis 1, [2, 3] and [2, 4] differ: 3 and 4",
    ),
    case("Concat", (X, tensor(2)), gives="[2, 3] and [2] cannot be joined"),
    case("Split", X, 1, 2, gives="a size of 3 does not split into 2 parts"),
    case("SplitWithSize", X, (1, 1), 1, gives="[1, 1] do not add up to 3"),
    case("Pad", X, paddings=((1, 1),), gives="differ: 2 and 4"),
    case("PadV3", X, (-2, -2), gives="4 cannot be cut from a size of 3"),
    case("StridedSlice", X, (0,), (1,), (0,), gives="a stride is 0"),
    case("StridedSlice", X, (0,), (1, 1), (1,), gives="have the lengths 1, 2, 1"),
    case(
        "StridedSlice",
        X,
        (2,),
        (3,),
        (1,),
        shrink_axis_mask=1,
        gives="index 2 is outside a size of 2",
    ),
    case("Slice", X, (0, 2), (1, 2), gives="2 elements from 2 are outside a size of 3"),
    case("GatherNd", X, ints(1, 3), gives="indices [1, 3] cannot point into [2, 3]"),
    case("TensorScatterUpdate", X, ints(1, 1), X, gives="[1, 3] and [2, 3] differ"),
    case("Conv2D", IMAGE, tensor(4, 2, 3, 3), gives="channels differ: 3 and 2"),
    case(
        "Conv2D",
        IMAGE,
        tensor(4, 1, 3, 3),
        group=3,
        gives="4 filters do not make 3 groups",
    ),
    case(
        "Conv2D",
        IMAGE,
        tensor(4, 3, 9, 3),
        gives="a window of 9 is larger than a size of 8",
    ),
    case(
        "Conv2DBackpropInput",
        IMAGE,
        tensor(3, 3, 3, 3),
        (1, 3, 8, 8),
        gives="[1, 3, 6, 6] and [1, 3, 8, 8]",
    ),
    case("MaxPool", X, gives="must have rank 4, not shape [2, 3]"),
    case("AvgPool", IMAGE, strides=0, gives="make no window"),
    case("BiasAdd", X, tensor(2), gives="the channels and the bias differ: 3 and 2"),
    case(
        "BatchNorm",
        X,
        *[tensor(3)] * 3,
        tensor(2),
        gives="the variance differ: 3 and 2",
    ),
    case("LayerNorm", X, tensor(2), tensor(3), gives="[3] and [2] differ"),
    case("GroupNorm", IMAGE, 2, gives="3 channels do not make 2 groups"),
    case("GLU", X, gives="a size of 3 has no two halves"),
    case(
        "SoftmaxCrossEntropyWithLogits",
        X,
        tensor(2, 4),
        gives="[2, 3] and [2, 4] differ",
    ),
    case("NLLLoss", X, ints(3), tensor(3), gives="rows and of labels differ: 2 and 3"),
    case("Assign", X, X, gives="must be a Ref"),
    case("Assign", ref(3), X, gives="[2, 3] does not broadcast to [3]"),
    case("Assign", ref(3), ints(3), gives="Float32 and Int32 differ"),
    case("PrimFunc_InplaceMul", ref(3), X, gives="does not broadcast to [3]"),
    case("ApplyMomentum", ref(3), ref(3), 0.1, X, 0.9, gives="[3] and [2, 3] differ"),
]


@pytest.mark.parametrize("row", OBJECTIONS, ids=first)
def test_objection(row):
    name, operands, attributes, gives = row
    with pytest.raises(PrimitiveError, match=re.escape(gives)):
        infer(name, *operands, **attributes)


ROW = f32([[1, 2]])
REFUSALS = [
    case("MatMul", ROW, ROW, gives="differ: 2 and 1"),
    case("Gather", ROW, i32([1]), 0, gives="index 1 is outside a size of 1"),
    case(
        "SparseSoftmaxCrossEntropyWithLogits",
        ROW,
        i32([2]),
        gives="label 2 is outside 2",
    ),
    case("UnsortedSegmentSum", ROW, i32([3]), 3, gives="id 3 is outside 3 segments"),
    case("Range", 0, 10, 1, 5, gives="10 elements are more than its maxlen of 5"),
    case("Dropout", ROW, keep_prob=0.5, gives="draws random numbers"),
    case("LSTM", *[ROW[None]] * 4, num_layers=2, gives="for one layer"),
]


@pytest.mark.parametrize("row", REFUSALS, ids=first)
def test_refusal_when_run(row):
    name, operands, attributes, gives = row
    with pytest.raises(PrimitiveError, match=re.escape(gives)):
        compute(name, *operands, **attributes)


@needs_corpus
@pytest.mark.parametrize("version", ["1.x", "2.x"])
def test_every_primitive_of_a_runnable_file_has_a_kernel_and_a_rule(version):
    table = (SHARED / f"formats/primitives-{version}.tsv").read_text(encoding="utf-8")
    names = {
        row["primitive"].removeprefix("PrimFunc_")
        for row in csv.DictReader(table.splitlines(), delimiter="\t")
        if any(row[key] == "yes" for key in row if key.startswith("in_runnable"))
        or row.get("count_mindir", "0") != "0"
    }
    structural = {"Return", "Partial", "Switch", "switch_layer"}
    found = {name: lookup(name) for name in names - structural}
    assert [name for name, d in found.items() if not (d and d.kernel and d.infer)] == []
