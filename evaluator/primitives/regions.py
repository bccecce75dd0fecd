"""Cutting regions out of images, each resized to one size."""

from collections.abc import Iterator

import numpy as np

from ..abstract import Abstract, AbstractTensor, Shape
from ..errors import PrimitiveError
from ..values import FLOAT32, Array, DType
from .common.layout import from_first, to_first
from .common.numbers import rounded_once
from .common.samples import Samples
from .common.shapes import combine, known_shape, like, ranked, shape_in
from .definition import primitive
from .options import Choice, ElementType, Ints


def _check_images(images: Array, batch: int) -> None:
    if (wrong := images[(images < 0) | (images >= batch)]).size:
        raise PrimitiveError(f"image {wrong[0]} is outside a batch of {batch}")


def _aligned(
    shape: Shape, rois: Array, bins: Shape, scale: float, sample_num: int, end_mode: int
) -> Iterator[tuple[Samples, Array]]:
    """Each region's samples, by bin and then within the bin, and their weights."""
    sizes = np.array(shape[1:3])
    images = (
        rois[:, 0].astype(np.intp) if rois.shape[1] == 5 else np.zeros(len(rois), int)
    )
    _check_images(images, shape[0])
    for image, (left, top, right, bottom) in zip(images, rois[:, -4:], strict=True):
        start = np.array([top, left]) * scale
        extent = (np.array([bottom, right]) + end_mode) * scale - start
        step = (extent if end_mode else np.maximum(extent, 1)) / bins
        counts = np.floor(step).astype(int) if sample_num <= 0 else [sample_num] * 2
        counts = np.maximum(counts, 1)
        places = np.moveaxis(np.indices((*bins, *counts)), 0, -1)
        points = start + step * (places[..., :2] + (places[..., 2:] + 0.5) / counts)
        near = ((points >= -1) & (points <= sizes)).all(-1, keepdims=True)
        yield Samples(shape, image, points.clip(0, sizes - 1)), near / counts.prod()


def _roi_align_rule(
    x: Abstract, rois: Abstract, *, pooled_height: int, pooled_width: int
) -> Abstract:
    def shape_of(x: Shape, rois: Shape) -> Shape:
        return (rois[0], x[1], pooled_height, pooled_width)

    return combine(shape_of, ranked(x, 4), ranked(rois, 2, "the regions"))


@primitive("ROIAlign", infer=_roi_align_rule, prim_func=False)
@rounded_once
def roi_align(
    x: Array,
    rois: Array,
    /,
    *,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
    sample_num: int = 2,
    roi_end_mode: int = 1,
) -> Array:
    """A region is its image's index, then left, top, right and bottom."""
    x, bins = from_first(x, True), (pooled_height, pooled_width)
    result = np.zeros((len(rois), *bins, x.shape[-1]), x.dtype)
    regions = _aligned(x.shape, rois, bins, spatial_scale, sample_num, roi_end_mode)
    for region, (samples, weights) in zip(result, regions, strict=True):
        region[...] = (samples.read(x) * weights).sum((2, 3))
    return to_first(result, True)


def _roi_align_grad_rule(dy: Abstract, rois: Abstract, shape: Abstract) -> Abstract:
    return AbstractTensor(ranked(dy, 4).dtype, shape_in(shape))


@primitive(
    "ROIAlignGrad",
    infer=_roi_align_grad_rule,
    attributes={"shape": "xdiff_shape"},
    prim_func=False,
)
@rounded_once
def roi_align_grad(
    dy: Array,
    rois: Array,
    shape: Ints,
    /,
    *,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
    sample_num: int = 2,
) -> Array:
    """It is not told `roi_end_mode`, and takes it for 1."""
    dx, bins = (
        from_first(np.zeros(shape, dy.dtype), True),
        (pooled_height, pooled_width),
    )
    regions = _aligned(dx.shape, rois, bins, spatial_scale, sample_num, 1)
    for region, (samples, weights) in zip(from_first(dy, True), regions, strict=True):
        dx += samples.image_grad(region[:, :, None, None] * weights)
    return to_first(dx, True)


class CropMethod(Choice):
    BILINEAR = 0
    NEAREST = 1
    BILINEAR_V2 = 2
    """Cuts out whole pixels, and resizes them with half-pixel centres."""


def _fractions(size: Shape) -> Array:
    """How far each pixel of a crop lies from its box's first corner to its second."""
    ticks = (np.linspace(0, 1, length) if length > 1 else [0.5] for length in size)
    return np.stack(np.meshgrid(*ticks, indexing="ij"), -1)


def _cropped(
    shape: Shape, boxes: Array, images: Array, size: Shape, method: CropMethod
) -> tuple[Samples, Array]:
    """The samples, and which of them lie in their image."""
    _check_images(images, shape[0])
    sizes = np.array(shape[1:3], FLOAT32)
    first, second = boxes[:, None, None, :2], boxes[:, None, None, 2:]
    if method is CropMethod.BILINEAR_V2:
        first, second = np.trunc(first * sizes), np.trunc(second * sizes)
        extent = np.maximum(second - first + 1, 1)
        centres = (np.moveaxis(np.indices(size), 0, -1) + 0.5) * extent / size - 0.5
        points = (first + centres.clip(0, extent - 1)).clip(0, sizes - 1)
    else:
        points = (first + (second - first) * _fractions(size)) * (sizes - 1)
        points = points.astype(FLOAT32)
    inside = ((points >= 0) & (points <= sizes - 1)).all(-1, keepdims=True)
    if method is CropMethod.NEAREST:
        points = np.floor(points + 0.5)
    return Samples(shape, images[:, None, None], points), np.asarray(inside)


def _crop_rule(
    x: Abstract, boxes: Abstract, images: Abstract, size: Abstract
) -> Abstract:
    crops = known_shape(ranked(boxes, 2, "the boxes"))[0]
    channels = known_shape(ranked(x, 4))[-1]
    return AbstractTensor(FLOAT32, (crops, *(shape_in(size) or (-1, -1)), channels))


@primitive("CropAndResize", infer=_crop_rule, prim_func=False)
def crop_and_resize(
    x: Array,
    boxes: Array,
    images: Array,
    size: Ints,
    /,
    *,
    method: CropMethod = CropMethod.BILINEAR,
    extrapolation_value: float = 0.0,
) -> Array:
    """The channels are last. A box is top, left, bottom and right, from 0 to 1."""
    samples, inside = _cropped(x.shape, boxes, images, size, method)
    outside = np.float32(extrapolation_value)
    return np.where(inside, samples.read(x.astype(FLOAT32)), outside)


def _image_grad_rule(*operands: Abstract, dtype: DType) -> Abstract:
    return AbstractTensor(dtype, shape_in(operands[-1]))


@primitive(
    "CropAndResizeGradImage",
    infer=_image_grad_rule,
    attributes={"dtype": ("T",)},
    prim_func=False,
)
def crop_and_resize_grad_image(
    dy: Array,
    boxes: Array,
    images: Array,
    shape: Ints,
    /,
    *,
    dtype: ElementType,
    method: CropMethod = CropMethod.BILINEAR,
) -> Array:
    samples, inside = _cropped(shape, boxes, images, dy.shape[1:3], method)
    return samples.image_grad(dy * inside).astype(dtype)


@primitive(
    "CropAndResizeGradBoxes",
    infer=like(2),
    fixed={"method": "bilinear"},
    prim_func=False,
)
def crop_and_resize_grad_boxes(
    dy: Array, x: Array, boxes: Array, images: Array, /
) -> Array:
    size = dy.shape[1:3]
    samples, inside = _cropped(x.shape, boxes, images, size, CropMethod.BILINEAR)
    moves = samples.point_grad(dy * inside, x) * (np.array(x.shape[1:3]) - 1)
    # On a pixel itself, both of the neighbours that MindSpore compares are that pixel.
    moves = np.where(samples.points % 1 == 0, 0, moves)
    shares = np.concatenate(
        [moves * (1 - _fractions(size)), moves * _fractions(size)], -1
    )
    return shares.sum((1, 2)).astype(boxes.dtype)
