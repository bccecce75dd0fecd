"""The rules of products, windows, normalisation and resizing, against their kernels."""

from support.onnx_rules import case, check_everywhere, floats, over
from support.primitive_cases import Fixed
from support.primitives import f32, i32, i64

IMAGE, VOLUME, LINE = floats(2, 4, 7, 6), floats(2, 2, 5, 6, 4), floats(2, 3, 5)
FILTERS, VECTOR = floats(6, 2, 3, 2), floats(4)
REGIONS = f32([[1, 0.5, 1, 9, 11], [0, 2, 2, 2.5, 3], [1, -6, 3, 30, 30]])
BINS = {"pooled_height": 2, "pooled_width": 3, "spatial_scale": 0.5}
VECTORS = VECTOR, -VECTOR, VECTOR / 2, abs(VECTOR)


@over(
    case("MatMul", floats(3, 2), floats(4, 3), True, True),
    case("MatMul", i32([[1 << 20, 3]]), i32([[1 << 20], [5]])),
    case("MatMul", floats(3, 2, dtype="float16"), floats(2, 3, dtype="float16")),
    case("BatchMatMul", floats(2, 3, 2), floats(1, 4, 3), True, True),
    case("MatMulExt", floats(2, 3, 4), VECTOR),
    case("MatrixDeterminant", floats(2, 3, 3)),
    case("Dot", VECTOR, -VECTOR),
    case("Einsum", [LINE, floats(5, 2)], equation="...j, jk -> ...k"),
    case("Einsum", [floats(3, 3)], equation="ii"),
    case("EinsumExt", "bij,bik->jk", [LINE, -LINE]),
    case("BiasAdd", IMAGE, VECTOR),
    case("BiasAdd", IMAGE, floats(6), "NHWC"),
    *(
        case("Conv2D", IMAGE, FILTERS, group=2, **options)
        for options in [
            {},
            {"pad_mode": "same", "stride": (2, 3)},
            {"pad_mode": "same", "stride": 2},
            {"pad_mode": "same", "dilation": (2, 3)},
            {"pad_mode": "pad", "pad": (1, 0, 2, 3), "stride": (2, 1)},
        ]
    ),
    case("Conv2D", IMAGE, floats(3, 2, 2, 6), data_format="NHWC", pad_mode="same"),
    case("Conv3D", VOLUME, floats(3, 2, 2, 3, 2), pad_mode="same", stride=2),
    *(
        case(
            "Conv2DBackpropInput",
            floats(2, 6, *sizes),
            FILTERS,
            (2, 4, 8, 7),
            group=2,
            **options,
        )
        for sizes, options in [
            ((3, 3), {"stride": 2}),
            ((4, 3), {"stride": (2, 3), "pad_mode": "same"}),
            ((7, 8), {"pad_mode": "pad", "pad": (1, 2, 0, 3), "dilation": 2}),
        ]
    ),
    case("Conv3DBackpropInput", floats(2, 1, 2, 2, 2), VOLUME, (2, 1, 6, 7, 5)),
    case("Conv3DTranspose", VOLUME, floats(2, 1, 2, 3, 2), stride=2, pad_mode="same"),
)
def test_products(case, tmp_path):
    check_everywhere(case, tmp_path)


PADDED = {"kernel_size": 3, "strides": 2, "pad_list": (1, 1, 0, 1, 1, 0)}


@over(
    *(
        case(name, IMAGE, *options)
        for name in ("MaxPool", "AvgPool")
        for options in [
            (2, 2),
            (3, 2, "same"),
            ((2, 3), 1, "same", "NHWC"),
            (1, 2, "same"),
        ]
    ),
    case("MaxPool", i32(IMAGE * 1e8), 2, 1),
    *(case("MaxPool3D", VOLUME, ceil_mode=ceil, **PADDED) for ceil in (False, True)),
    case("MaxPool3D", VOLUME[:, :, :1], kernel_size=(1, 2, 2)),
    *(
        case("AvgPool3D", VOLUME, ceil_mode=ceil, count_include_pad=counts, **PADDED)
        for ceil in (False, True)
        for counts in (False, True)
    ),
    case("AvgPool3D", VOLUME, divisor_override=5, ceil_mode=True, **PADDED),
    case("AvgPool3D", VOLUME, kernel_size=2, strides=2, pad_mode="same"),
    case(
        "MaxPoolWithArgmaxV2",
        IMAGE.round(),
        kernel_size=3,
        strides=2,
        pads=1,
        ceil_mode=True,
    ),
    case("MaxPoolWithArgmaxV2", IMAGE, kernel_size=2, dilation=2),
    case(
        "MaxPool3DWithArgmax", VOLUME[:, :, :1], kernel_size=(1, 3, 3), pads=(0, 1, 1)
    ),
    case("AdaptiveAvgPool2D", IMAGE, 1),
    case("AdaptiveAvgPool3D", VOLUME, (5, 2, 1)),
)
def test_pooling(case, tmp_path):
    check_everywhere(case, tmp_path)


@over(
    case("BatchNorm", IMAGE, *VECTORS, epsilon=0.1),
    case("BatchNorm", floats(3, 4, dtype="float16"), *VECTORS),
    case("BatchNorm", floats(2, 3, 2, 4), *VECTORS, data_format="NHWC"),
    case("LayerNorm", LINE, floats(5), -floats(5), -1, -1, 0.1),
    case("LayerNorm", LINE, floats(5), -floats(5), 1, 2),
    case("LayerNorm", LINE, floats(3, 5), -floats(3, 5), 2, 1),
    case("LayerNormExt", LINE, (3, 5)),
    case("LayerNormExt", LINE, (5,), None, floats(5)),
    case("GroupNorm", IMAGE, 2, VECTOR, -VECTOR),
    case("LRN", IMAGE, depth_radius=1, bias=2.0, alpha=0.3, beta=0.7),
    *(
        case(
            "LSTM",
            LINE,
            floats(1, 3, 2),
            -floats(1, 3, 2),
            weights,
            input_size=5,
            hidden_size=2,
            has_bias=bias,
        )
        for weights, bias in [
            (floats(64, 1, 1), True),
            (Fixed(floats(56, 1, 1)), False),
        ]
    ),
)
def test_normalisation(case, tmp_path):
    check_everywhere(case, tmp_path)


@over(
    *(
        case(name, IMAGE, size, *grid)
        for name in ("ResizeBilinearV2", "ResizeNearestNeighborV2")
        for size in [(14, 18), (3, 11), (1, 1)]
        for grid in [(False, False), (True, False), (False, True)]
    ),
    case("ResizeNearestNeighbor", i32(IMAGE * 9), (5, 9)),
    case("ResizeBilinearV2", IMAGE, i64([5, 9])),
    case("ResizeNearestNeighborV2", IMAGE, i64([5, 9]), True),
    *(case("ResizeLinear1D", LINE, (8,), mode) for mode in range(3)),
    case("UpsampleNearest1D", LINE, None, (1.7,)),
    case("UpsampleNearest2D", IMAGE, None, (2.0, 3.0)),
    case("UpsampleNearest3D", VOLUME, (3, 7, 9)),
    case("UpsampleLinear1D", LINE, None, (2.0,)),
    case("UpsampleBilinear2D", IMAGE, None, (1.3, 0.6), True),
    case("UpsampleTrilinear3D", VOLUME, (3, 7, 9)),
    *(case("UpsampleBicubic2D", IMAGE, (9, 4), None, ends) for ends in (False, True)),
    case("UpsampleBicubic2D", IMAGE, (7, 9)),
    *(
        case("GridSampler2D", IMAGE, floats(2, 3, 5, 2), mode, outside, ends)
        for mode in range(2)
        for outside in range(3)
        for ends in (False, True)
    ),
    *(
        case("AffineGrid", floats(2, 2, 3), (2, 1, 3, 4), align_corners=c)
        for c in (0, 1)
    ),
    *(case("ROIAlign", IMAGE, REGIONS, roi_end_mode=end, **BINS) for end in (0, 1)),
    case("GridSampler3D", VOLUME, floats(2, 3, 2, 2, 3)),
)
def test_resizing(case, tmp_path):
    check_everywhere(case, tmp_path)
