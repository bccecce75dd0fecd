"""The `Upsample` family, which is told either the new size or a scale for each axis."""

from functools import partial

from ..abstract import Abstract, Shape
from ..values import Array
from .common.resampling import Grid, Method, Weights, resized
from .common.shapes import derive, with_given_shape
from .definition import PrimitiveDef
from .options import Floats, Ints


def _sizes(shape: Shape, output_size: Ints | None, scales: Floats | None) -> Shape:
    if output_size:
        return output_size
    pairs = zip(shape[2:], scales or (), strict=True)
    return tuple(-1 if length < 0 else int(length * scale) for length, scale in pairs)


def _rule(x: Abstract, *, output_size: Ints | None, scales: Floats | None) -> Abstract:
    return derive(lambda shape: shape[:2] + _sizes(shape, output_size, scales), x)


def axis_weights(
    method: Method, axes: int, scales: Floats | None, corners: bool
) -> list[Weights]:
    centres = method is not Grid.nearest and not corners
    grids = (Grid(corners, centres, scale) for scale in scales or [None] * axes)
    return [partial(method, grid) for grid in grids]


def _upsample(name: str, axes: int, method: Method) -> tuple[PrimitiveDef, ...]:
    """It and its gradient. The nearest forms have no `align_corners`."""

    weights = partial(axis_weights, method, axes)

    def forward(
        x: Array,
        /,
        output_size: Ints | None = None,
        scales: Floats | None = None,
        align_corners: bool = False,
    ) -> Array:
        sizes = _sizes(x.shape, output_size, scales)
        return resized(x, sizes, weights(scales, align_corners))

    def backward(
        dy: Array,
        input_size: Ints,
        /,
        output_size: Ints | None = None,
        scales: Floats | None = None,
        align_corners: bool = False,
    ) -> Array:
        return resized(dy, input_size[2:], weights(scales, align_corners), back=True)

    def nearest(
        x: Array, /, output_size: Ints | None = None, scales: Floats | None = None
    ) -> Array:
        return forward(x, output_size, scales)

    def nearest_backward(
        dy: Array,
        input_size: Ints,
        /,
        output_size: Ints | None = None,
        scales: Floats | None = None,
    ) -> Array:
        return backward(dy, input_size, output_size, scales)

    kernel, gradient = (
        (nearest, nearest_backward) if method is Grid.nearest else (forward, backward)
    )
    return (
        PrimitiveDef(name, kernel, infer=_rule),
        PrimitiveDef(f"{name}Grad", gradient, infer=with_given_shape),
    )


upsample_nearest1d, upsample_nearest1d_grad = _upsample(
    "UpsampleNearest1D", 1, Grid.nearest
)
upsample_nearest2d, upsample_nearest2d_grad = _upsample(
    "UpsampleNearest2D", 2, Grid.nearest
)
upsample_nearest3d, upsample_nearest3d_grad = _upsample(
    "UpsampleNearest3D", 3, Grid.nearest
)
upsample_linear1d, upsample_linear1d_grad = _upsample(
    "UpsampleLinear1D", 1, Grid.linear
)
upsample_bilinear2d, upsample_bilinear2d_grad = _upsample(
    "UpsampleBilinear2D", 2, Grid.linear
)
upsample_trilinear3d, upsample_trilinear3d_grad = _upsample(
    "UpsampleTrilinear3D", 3, Grid.linear
)
upsample_bicubic2d, upsample_bicubic2d_grad = _upsample(
    "UpsampleBicubic2D", 2, Grid.cubic
)
