"""Each gradient primitive against finite differences of its forward primitive."""

import numpy as np
import pytest

from support.primitives import apply, compute, first

RANDOM = np.random.default_rng(0)


def normal(*shape):
    return RANDOM.standard_normal(shape)


def row(forward, gradient, operands, inputs, wrt="x", **attributes):
    """`inputs` are the forward operands by name, and `operands` names the gradient's.

    Among those `y` is the result, `y1`, `y2`, ... any later ones, `dy` its gradient,
    and `x.shape` a shape. The gradient primitive gives a result for each of `wrt`.
    """
    return gradient, forward, operands.split(), inputs, wrt.split(), attributes


X, FRACTIONS = normal(3, 4) * 2, RANDOM.uniform(0.1, 0.9, (3, 4))
ANY_X, SMALL_X = {"x": X}, {"x": FRACTIONS}
IMAGE, VOLUME = {"x": normal(2, 4, 5, 6)}, {"x": normal(1, 2, 3, 4, 4)}
FITTED = {"x": FRACTIONS, "target": RANDOM.random((3, 4))}
LABELLED = {"x": X, "labels": np.array([3, 0, 3])}
CONVOLVED = IMAGE | {"w": normal(6, 2, 2, 3)}
CONVOLVED_3D = VOLUME | {"w": normal(3, 2, 2, 2, 3)}
CONVOLUTION = {"pad_mode": "same", "stride": (2, 1), "dilation": (1, 2), "group": 2}
POOL = {"kernel_size": (3, 2), "strides": (2, 1), "pad_mode": "same"}
POOL_3D = {
    "kernel_size": 2,
    "strides": 2,
    "pad_list": (1, 1, 0, 0, 1, 1),
    "ceil_mode": 1,
}
SCALED = IMAGE | {"gamma": normal(4), "beta": normal(4)}
MOVING = SCALED | {"mean": normal(4), "variance": RANDOM.random(4) + 0.5}
EDGES = IMAGE | {"widths": (2, 1, 0, 3)}
RESIZED = IMAGE | {"size": (7, 4)}

ROWS = [
    *(
        row(name, f"{name}Grad", "y dy", SMALL_X)
        for name in [
            "Reciprocal",
            "Sqrt",
            "Rsqrt",
            "Tanh",
            "Asinh",
            "Sigmoid",
            "LogSoftmax",
        ]
    ),
    *(
        row(name, f"{name}Grad", "x dy", SMALL_X)
        for name in ["Abs", "Asin", "ACos", "Atan"]
    ),
    *(
        row(name, f"{name}Grad", "dy x", ANY_X)
        for name in [
            "ReLU6",
            "HSigmoid",
            "HSwish",
            "SiLU",
            "Softplus",
            "FastGeLU",
            "HShrink",
            "SoftShrink",
            "Hardtanh",
        ]
    ),
    *(
        row(f"{name}Ext", f"{name}GradExt", "dy x", ANY_X)
        for name in ["Gelu", "Mish", "Elu", "LeakyReLU", "Softplus"]
    ),
    row("Acosh", "AcoshGrad", "y dy", {"x": FRACTIONS + 1}),
    row("Logit", "LogitGrad", "dy x", SMALL_X, eps=0.25),
    row("ReLU", "ReluGrad", "dy x", ANY_X),
    row("Elu", "EluGrad", "dy y", ANY_X),
    row("SeLU", "SeluGrad", "dy y", ANY_X),
    row("GeLU", "GeLUGrad", "dy x y", ANY_X),
    row("GLU", "GluGrad", "dy x", ANY_X),
    row("Softmax", "SoftmaxBackward", "dy y", ANY_X, axis=0),
    row("PReLU", "PReLUGrad", "dy x w", IMAGE | {"w": normal(4)}, "x w"),
    row("Maximum", "MaximumGrad", "x z dy", ANY_X | {"z": normal(4)}, "x z"),
    row("Minimum", "MinimumGrad", "x z dy", ANY_X | {"z": normal(3, 1)}, "x z"),
    row("BiasAdd", "BiasAddGrad", "dy", IMAGE | {"bias": normal(4)}, "bias"),
    row("Trace", "TraceGrad", "dy x.shape", ANY_X),
    row("Conv2D", "Conv2DBackpropInput", "dy w x.shape", CONVOLVED, **CONVOLUTION),
    row(
        "Conv2D", "Conv2DBackpropFilter", "dy x w.shape", CONVOLVED, "w", **CONVOLUTION
    ),
    row("Conv3D", "Conv3DBackpropInput", "w dy x.shape", CONVOLVED_3D),
    row("Conv3D", "Conv3DBackpropFilter", "x dy w.shape", CONVOLVED_3D, "w"),
    row("MaxPool", "MaxPoolGrad", "x y dy", IMAGE, **POOL),
    row("AvgPool", "AvgPoolGrad", "x y dy", IMAGE, **POOL),
    row("AvgPool", "AvgPoolGrad", "x y dy", IMAGE, **POOL, format="NHWC"),
    row("MaxPool3D", "MaxPool3DGrad", "x y dy", VOLUME, **POOL_3D),
    row("AvgPool3D", "AvgPool3DGrad", "x.shape dy", VOLUME, **POOL_3D),
    row("MaxPoolWithArgmaxV2", "MaxPoolGradWithArgmaxV2", "x dy y1", IMAGE, **POOL),
    row("AdaptiveAvgPool2D", "AdaptiveAvgPool2DGrad", "dy x.shape", RESIZED),
    row("AdaptiveMaxPool2D", "AdaptiveMaxPool2DGrad", "dy x y1", RESIZED),
    row("ResizeBilinearV2", "ResizeBilinearGrad", "dy x", RESIZED),
    row("UpsampleNearest2D", "UpsampleNearest2DGrad", "dy x.shape size", RESIZED),
    row("PadV3", "PadV3Grad", "dy widths", EDGES, mode="edge"),
    row("ReflectionPad2D", "ReflectionPad2DGrad", "dy x widths", EDGES),
    row("MirrorPad", "MirrorPadGrad", "dy widths", EDGES | ANY_X, mode="SYMMETRIC"),
    row("Slice", "SliceGrad", "dy x a n", ANY_X | {"a": (1, 1), "n": (2, -1)}),
    row(
        *("StridedSlice", "StridedSliceGrad", "dy x.shape a b step"),
        ANY_X | {"a": (1, 3), "b": (2, 0), "step": (1, -2)},
        shrink_axis_mask=1,
    ),
    row(
        "GatherD",
        "GatherDGradV2",
        "x k i dy",
        ANY_X | {"k": 1, "i": np.eye(3, dtype=int)},
    ),
    row("MaskedSelect", "MaskedSelectGrad", "x mask dy", {"x": X[0], "mask": X > 0}),
    *(
        row(
            *(
                "BatchNorm",
                "BatchNormGrad",
                "dy x gamma y3 y4 y2",
                MOVING,
                "x gamma beta",
            ),
            is_training=training,
        )
        for training in (True, False)
    ),
    row(
        *("LayerNorm", "LayerNormGrad", "x dy y2 y1 gamma"),
        *(IMAGE | {"gamma": normal(6), "beta": normal(6)}, "x gamma beta"),
        begin_norm_axis=2,
        begin_params_axis=-1,
    ),
    row(
        *("GroupNorm", "GroupNormGrad", "dy x y1 y2 gamma groups"),
        *(IMAGE | {"groups": 2} | SCALED, "x gamma beta"),
    ),
    row("L2Normalize", "L2NormalizeGrad", "x y dy", ANY_X, axis=1),
    row("NLLLoss", "NLLLossGrad", "x dy labels w y1", LABELLED | {"w": FRACTIONS[0]}),
    row("BinaryCrossEntropy", "BinaryCrossEntropyGrad", "x target dy", FITTED),
    row(
        *(
            "BCEWithLogitsLoss",
            "BinaryCrossEntropyWithLogitsBackward",
            "dy x target w p",
        ),
        FITTED | {"w": X, "p": X[0]},
    ),
    row(
        *("SigmoidCrossEntropyWithLogits", "SigmoidCrossEntropyWithLogitsGrad"),
        *("x target dy", FITTED),
    ),
    row("SmoothL1Loss", "SmoothL1LossGrad", "x target dy", FITTED, beta=0.25),
    row("KLDivLoss", "KLDivLossGrad", "dy x target", FITTED),
    row("MSELossExt", "MSELossGradExt", "dy x target", FITTED),
    row("L1LossExt", "L1LossBackwardExt", "dy x target", FITTED, reduction="sum"),
]


def results_of(name, inputs, attributes):
    results = compute(name, *inputs.values(), **attributes)
    return results if isinstance(results, tuple) else (results,)


def assert_slope(gradient, function, x):
    """Compares the two along one random direction."""
    step = np.random.default_rng(1).standard_normal(x.shape) * 1e-6
    assert gradient.shape == x.shape
    change = (function(x + step) - function(x - step)) / 2
    assert (gradient * step).sum() == pytest.approx(change, rel=1e-5)


@pytest.mark.parametrize("row", ROWS, ids=first)
def test_gradient(row):
    gradient, forward, operands, inputs, wrt, attributes = row
    apply(forward, *inputs.values(), **attributes)
    results = results_of(forward, inputs, attributes)
    dy = np.random.default_rng(2).standard_normal(results[0].shape)
    known = inputs | {f"y{i or ''}": y for i, y in enumerate(results)} | {"dy": dy}
    known |= {f"{name}.shape": np.shape(value) for name, value in inputs.items()}
    found = apply(gradient, *(known[name] for name in operands), **attributes)
    for name, slope in zip(wrt, found if len(wrt) > 1 else [found], strict=True):

        def loss(value, name=name):
            return (
                results_of(forward, inputs | {name: value}, attributes)[0] * dy
            ).sum()

        assert_slope(slope, loss, inputs[name])


def test_sparse_loss_gives_its_own_gradient():
    name, labels = "SparseSoftmaxCrossEntropyWithLogits", LABELLED["labels"]
    gradient = apply(name, X, labels, is_grad=True)
    assert_slope(gradient, lambda x: compute(name, x, labels), X)


def test_lstm_gradient_counts_all_three_results():
    inputs = [normal(3, 2, 4), normal(1, 2, 3), normal(1, 2, 3), normal(96, 1, 1)]
    *results, reserve, _ = compute("LSTM", *inputs)
    weights = [normal(*y.shape) for y in results]
    for i, slope in enumerate(apply("LSTMGrad", *inputs, *results, *weights, reserve)):

        def loss(value, i=i):
            results = compute("LSTM", *inputs[:i], value, *inputs[i + 1 :])
            return sum((y * dy).sum() for y, dy in zip(results, weights, strict=False))

        assert_slope(slope, loss, inputs[i])
