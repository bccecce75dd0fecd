"""Convolution, pooling, normalisation and losses, against loops and worked values."""

import math
from itertools import product

import numpy as np
import pytest

from support.primitives import (
    apply,
    assert_result,
    case,
    check,
    counting,
    f32,
    first,
    i32,
    i64,
)
from xdsl_anf.evaluator import Ref

RANDOM = np.random.default_rng(0)
IMAGE = counting(1, 1, 3, 3)
PAIRS = f32([[1, 10], [3, 30]])
ONES, ZEROS = f32([1, 1]), f32([0, 0])
LOGITS = np.log(f32([[1, 3], [2, 2]]))
LN2, LN4_3 = math.log(2), math.log(4 / 3)


def image(rows):
    return f32([[rows]])


def convolve_by_loops(x, weight, pads, stride, dilation):
    x = np.pad(x, [(0, 0), (0, 0), pads[:2], pads[2:]])
    filters, channels, height, width = weight.shape
    rows = range(0, x.shape[2] - (height - 1) * dilation[0], stride[0])
    columns = range(0, x.shape[3] - (width - 1) * dilation[1], stride[1])
    y = np.zeros((len(x), filters, len(rows), len(columns)))
    for n, f, i, j, c, p, q in product(*map(range, y.shape + weight.shape[1:])):
        group = f // (filters // (x.shape[1] // channels))
        place = rows[i] + p * dilation[0], columns[j] + q * dilation[1]
        y[n, f, i, j] += x[n, group * channels + c, *place] * weight[f, c, p, q]
    return y


@pytest.mark.parametrize(
    ("options", "pads", "stride", "dilation", "group"),
    [
        ({"pad_mode": 2}, (0, 0, 0, 0), (1, 1), (1, 1), 1),
        ({"pad_mode": "same"}, (0, 1, 0, 1), (2, 2), (1, 1), 1),
        ({"pad_mode": "SAME"}, (1, 1, 2, 2), (1, 1), (2, 2), 4),
        ({"pad_mode": 0, "pad": (1, 0, 2, 1)}, (1, 0, 2, 1), (2, 1), (1, 2), 2),
    ],
)
def test_convolution(options, pads, stride, dilation, group):
    x, weight = RANDOM.random((2, 4, 5, 6)), RANDOM.random((4, 4 // group, 2, 3))
    expected = convolve_by_loops(x, weight, pads, stride, dilation)
    options = options | {
        "stride": (1, 1, *stride),
        "dilation": dilation,
        "group": group,
    }
    assert_result(apply("Conv2D", x, weight, **options), expected)
    x, weight, expected = (np.moveaxis(a, 1, -1) for a in (x, weight, expected))
    assert_result(apply("Conv2D", x, weight, format="NHWC", **options), expected)


def test_mint_convolution_takes_a_bias_and_needs_no_batch():
    x, weight, bias = RANDOM.random((2, 4, 4)), RANDOM.random((3, 1, 2, 2)), np.ones(3)
    expected = convolve_by_loops(x[None, :1], weight, (1,) * 4, (2, 2), (1, 1))[0] + 1
    result = apply("PrimFunc_Conv2DExt", x[:1], weight, bias, (2,), (1,), (1,), 1)
    assert_result(result, expected)


WINDOW = {"kernel_size": (1, 1, 2, 2), "strides": (1, 1, 2, 2)}
VOLUME = {"kernel_size": (1, 2, 2), "strides": (1, 2, 2), "pad_mode": "PAD"}

CASES = [
    case("MaxPool", IMAGE, **WINDOW, pad_mode=2, gives=image([[4]])),
    case("MaxPool", -IMAGE, **WINDOW, pad_mode="SAME", gives=-image([[0, 2], [6, 8]])),
    case(
        "PrimFunc_AvgPool",
        IMAGE,
        (2, 2),
        (2, 2),
        1,
        0,
        gives=image([[2, 3.5], [6.5, 8]]),
    ),
    case(
        *("MaxPool", IMAGE.reshape(1, 3, 3, 1), (1, 1, 3, 1), (1, 2, 1, 1), 2, 1),
        gives=[[[[2]], [[8]]]],
    ),
    case(
        *("MaxPoolGrad", image([[1, 1], [1, 1]]), image([[1]]), image([[5]])),
        **WINDOW,
        gives=image([[5, 0], [0, 0]]),
    ),
    case(
        *("MaxPoolWithArgmaxV2", -IMAGE),
        **WINDOW,
        pads=(1, 1, 0, 0),
        ceil_mode=True,
        gives=(-image([[0, 2], [6, 8]]), i64([[[[0, 2], [6, 8]]]])),
    ),
    case(
        *("AvgPool3D", IMAGE[None]),
        **VOLUME,
        pad_list=(0, 0, 1, 1, 1, 1),
        gives=image([[[0, 0.75], [2.25, 6]]]),
    ),
    case("AdaptiveAvgPool2D", IMAGE, output_size=(2, 1), gives=image([[2.5], [5.5]])),
    case(
        "AdaptiveMaxPool2D",
        -IMAGE,
        (2, 1),
        gives=(-image([[0], [3]]), i64([[[[0], [3]]]])),
    ),
    case("ResizeNearestNeighbor", IMAGE, size=(1, 4), gives=image([[0, 0, 1, 2]])),
    case(
        "ResizeBilinearV2",
        IMAGE,
        (1, 5),
        True,
        False,
        gives=image([[0, 0.5, 1, 1.5, 2]]),
    ),
    case("ResizeBilinearV2", IMAGE, (1, 2), False, True, gives=image([[3.25, 4.75]])),
    case("BiasAdd", counting(1, 2, 2), f32([10, 20]), gives=[[[10, 11], [22, 23]]]),
    case(
        "BiasAdd",
        counting(1, 2, 2),
        f32([10, 20]),
        format="NHWC",
        gives=[[[10, 21], [12, 23]]],
    ),
    case("Softmax", LOGITS, axis=(-1,), gives=[[0.25, 0.75], [0.5, 0.5]]),
    case("PrimFunc_Softmax", f32([1000, 1000, -math.inf]), (0,), gives=[0.5, 0.5, 0]),
    case("LogSoftmax", LOGITS, gives=np.log(f32([[0.25, 0.75], [0.5, 0.5]]))),
    case("PReLU", -PAIRS, f32([2, 3]), gives=[[-2, -30], [-6, -90]]),
    case("GLU", f32([3, 0]), gives=[1.5]),
    case(
        *("PrimFunc_LayerNorm", PAIRS.T, f32([2, 3]), ONES, -1, -1, 0.0),
        gives=([[-1, 4], [-1, 4]], [[2], [20]], [[1], [100]]),
    ),
    case(
        *("PrimFunc_LayerNormExt", PAIRS.T, (2,), None, ONES, 0.0),
        gives=([[0, 2], [0, 2]], [[2], [20]], [[1], [0.1]]),
    ),
    case(
        *("PrimFunc_GroupNorm", PAIRS.T[None], 2, f32([2, 3]), ONES, 0.0),
        gives=([[[-1, 3], [-2, 4]]], [[2, 20]], [[1, 0.1]]),
    ),
    case("PrimFunc_RmsNorm", f32([1, 7]), f32([5, 10]), 0.0, gives=([1, 14], [0.2])),
    case("L2Normalize", f32([3, 4]), gives=[0.6, 0.8]),
    case(
        *("SoftmaxCrossEntropyWithLogits", LOGITS, f32([[0, 1], [1, 0]])),
        gives=([LN4_3, LN2], [[0.25, -0.25], [-0.5, 0.5]]),
    ),
    case(
        "SparseSoftmaxCrossEntropyWithLogits",
        LOGITS,
        i32([1, 0]),
        gives=(LN4_3 + LN2) / 2,
    ),
    case(
        "NLLLoss", PAIRS, i32([1, 0]), f32([1, 3]), reduction="mean", gives=(-33 / 4, 4)
    ),
    case("PrimFunc_NLLLoss", PAIRS, i32([1, -100]), ONES, 2, -100, gives=([-10, 0], 1)),
    case("SigmoidCrossEntropyWithLogits", f32([0, 200]), f32([1, 0]), gives=[LN2, 200]),
    case(
        "PrimFunc_BCEWithLogitsLoss",
        ZEROS,
        f32([1, 0]),
        None,
        f32([3]),
        0,
        gives=4 * LN2,
    ),
    case(
        "BinaryCrossEntropy",
        f32([0.5, 0.25]),
        f32([1, 0]),
        None,
        gives=(LN2 + LN4_3) / 2,
    ),
    case("SmoothL1Loss", f32([0.5, -3]), ZEROS, gives=[0.125, 2.5]),
    case("KLDivLoss", f32([-LN2, 9]), f32([1, 0]), reduction="sum", gives=LN2),
    case("PrimFunc_MSELossExt", f32([1, 3]), ZEROS, 1, gives=5),
    case("PrimFunc_L1LossExt", f32([1, -3]), ZEROS, 0, gives=4),
    case("Dropout", ONES * 3, keep_prob=1.0, gives=([3, 3], [1, 1])),
    case("DropoutGrad", ONES, f32([1, 0]), keep_prob=0.25, gives=[4, 0]),
]


@pytest.mark.parametrize("row", CASES, ids=first)
def test_worked_value(row):
    check(row)


@pytest.mark.parametrize(
    ("training", "y", "mean", "variance"),
    [
        (True, [[-1, -1], [1, 1]], [1, 10], [1.5, 100.5]),
        (False, PAIRS, [0, 0], [1, 1]),
    ],
)
def test_batch_norm_moves_its_statistics_in_training(training, y, mean, variance):
    moving = Ref(ZEROS), Ref(ONES)
    result = apply(
        "PrimFunc_BatchNorm", PAIRS, ONES, ZEROS, *moving, training, 0.0, 0.5, 0
    )
    assert_result((result[0], *(ref.value for ref in moving)), (y, mean, variance))


def test_lstm_orders_its_gates_input_forget_new_output():
    gates = [math.inf, 0, math.atanh(0.25), math.log(3)]  # 1, 1/2, 1/4 and 3/4
    weights = f32([0] * 8 + gates).reshape(-1, 1, 1)
    x, h, c = f32([[[7]], [[7]]]), f32([[[7]]]), f32([[[1]]])
    y, _, last_c, *_ = apply("LSTM", x, h, c, weights, has_bias=True)
    assert_result(
        (y.ravel(), last_c), (0.75 * np.tanh(f32([0.75, 0.625])), [[[0.625]]])
    )
