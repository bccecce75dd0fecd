"""Sampling, resizing, patches and boxes, by worked values."""

import numpy as np
import pytest

from support.primitives import apply, case, check, counting, f32, first, i32, i64

SQUARE = counting(1, 1, 2, 2)
BOXES = f32([[0, 0, 2, 2, 0.5], [0, 0, 2, 3, 0.9], [5, 5, 6, 6, 0.7]])


def image(rows):
    return f32([[rows]])


def points(*pairs):
    return f32([[pairs]])


ROWS = [
    case(
        "PrimFunc_GridSampler2D",
        SQUARE,
        points((0, 0), (1, -1)),
        gives=image([[1.5, 0.25]]),
    ),
    case("PrimFunc_GridSampler2D", SQUARE, points((9, -9)), 0, 1, gives=image([[1]])),
    case(
        "PrimFunc_GridSampler2D",
        SQUARE,
        points((2, 1)),
        0,
        2,
        True,
        gives=image([[2.5]]),
    ),
    case("PrimFunc_GridSampler2D", SQUARE, points((0.2, 0.2)), 1, gives=image([[3]])),
    case(
        "AffineGrid",
        f32([[[2, 0, 0], [0, 1, 3]]]),
        (1, 1, 1, 2),
        gives=[[[[-1, 3], [1, 3]]]],
    ),
    case("PrimFunc_ResizeLinear1D", f32([[[0, 4]]]), (4,), 2, gives=[[[0, 1, 3, 4]]]),
    case(
        "PrimFunc_ResizeBicubic",
        image([[0, 1]]),
        (1, 3),
        True,
        gives=image([[0, 0.5, 1]]),
    ),
    case(
        "PrimFunc_UpsampleBicubic2D",
        image([[0, 256]]),
        (1, 4),
        gives=image([[-27, 58, 198, 283]]),
    ),
    case(
        "PrimFunc_UpsampleBilinear2D",
        image([[0, 4]]),
        (1, 4),
        gives=image([[0, 1, 3, 4]]),
    ),
    case(
        "PrimFunc_UpsampleNearest1D",
        f32([[[0, 1, 2]]]),
        None,
        (1.5,),
        gives=[[[0, 0, 1, 2]]],
    ),
    case(
        "AdaptiveAvgPool3D",
        counting(1, 2, 2, 2),
        output_size=(1, 1, -1),
        gives=image([[3, 4]]),
    ),
    case(
        "PrimFunc_UpsampleLinear1D",
        f32([[[0, 4]]]),
        (3,),
        None,
        True,
        gives=[[[0, 2, 4]]],
    ),
    case(
        "PrimFunc_UpsampleLinear1DGrad",
        f32([[[1, 2, 4]]]),
        (1, 1, 2),
        (3,),
        None,
        True,
        gives=[[[2, 5]]],
    ),
    case("Im2Col", counting(1, 1, 1, 3), ksizes=(1, 2), gives=image([[0, 1], [1, 2]])),
    case(
        "Col2Im",
        image([[1, 2], [3, 4]]),
        (1, 3),
        kernel_size=(1, 2),
        gives=image([[1, 5, 4]]),
    ),
    case(
        "PrimFunc_ExtractImagePatches",
        counting(1, 2, 1, 2),
        (1, 2),
        (1, 1),
        (1, 1),
        gives=f32([0, 2, 1, 3]).reshape(1, 4, 1, 1),
    ),
    case("DepthToSpace", counting(1, 4, 1, 1), block_size=2, gives=SQUARE),
    case("SpaceToDepth", SQUARE, block_size=2, gives=counting(1, 4, 1, 1)),
    case("ChannelShuffle", counting(1, 4, 1), group=2, gives=[[[0], [2], [1], [3]]]),
    case("PadV3", f32([[1, 2, 3]]), (-1, 2), mode="circular", gives=[[2, 3, 2, 3]]),
    case(
        "MaxUnpool2D",
        image([[7]]),
        i64([[[[2]]]]),
        ksize=(1, 1, 2, 2),
        strides=(1, 1, 2, 2),
        pads=(1, 1, 0, 0),
        gives=image([[0, 0], [7, 0]]),
    ),
    case(
        "ROIAlign",
        SQUARE,
        f32([[0, 0, 0, 1, 1]]),
        pooled_height=1,
        pooled_width=1,
        spatial_scale=1.0,
        roi_end_mode=0,
        gives=image([[1.5]]),
    ),
    case(
        "CropAndResize",
        counting(1, 2, 2, 1),
        f32([[0, 0, 0, 2]]),
        i32([0]),
        (1, 3),
        extrapolation_value=9.0,
        gives=[[[[0], [1], [9]]]],
    ),
    case(
        "NMSWithMask",
        BOXES,
        gives=(BOXES[[1, 2, 0]], i32([0, 1, 2]), np.array([True, True, False])),
    ),
    case("IOU", BOXES[:1, :4], BOXES[1:, :4], gives=[[0.75], [0]]),
]


@pytest.mark.parametrize("row", ROWS, ids=first)
def test_worked_values(row):
    check(row)


@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
def test_grid_sampling_s_gradients_are_its_slopes(padding):
    random = np.random.default_rng(0)
    x, grid, dy = (random.normal(size=(2, 3, 3, 2)) for _ in range(3))
    dy = random.normal(size=(2, 3, 3, 3))
    gradients = apply("PrimFunc_GridSampler2DGrad", dy, x, grid, "bilinear", padding)
    moves = [1e-7 * random.normal(size=operand.shape) for operand in (x, grid)]
    before, after = (
        apply("PrimFunc_GridSampler2D", *operands, "bilinear", padding)
        for operands in ((x, grid), (x + moves[0], grid + moves[1]))
    )
    predicted = sum(map(np.vdot, gradients, moves))
    assert np.vdot(dy, after - before) == pytest.approx(predicted, rel=1e-4, abs=0)
