"""Bounding boxes: overlap, suppression and regression targets.

A box is left, top, right and bottom.
"""

import math
from collections.abc import Callable

import numpy as np

from ..abstract import Abstract, AbstractTensor, AbstractTuple, Shape
from ..values import BOOL, Array, DType
from .common.numbers import rounded_once, widen
from .common.shapes import alike, combine, derive, ranked
from .definition import primitive
from .options import Choice, Floats, Ints

_INT32: DType = np.dtype(np.int32)


class Overlap(Choice):
    """What the intersection is divided by."""

    IOU = 0
    """The union."""
    IOF = 1
    """The second box."""


def _overlaps(first: Array, second: Array, mode: Overlap, border: int) -> Array:
    """With a `border` of 1, a box includes its last row and column of pixels."""

    def area(start: Array, end: Array) -> Array:
        return (end - start + border).clip(0).prod(-1)

    start = np.maximum(first[..., :2], second[..., :2])
    shared = area(start, np.minimum(first[..., 2:4], second[..., 2:4]))
    whole = area(second[..., :2], second[..., 2:4])
    if mode is Overlap.IOU:
        whole = whole + area(first[..., :2], first[..., 2:4]) - shared
    return shared / (whole + 1e-10)


def _iou_rule(anchors: Abstract, truths: Abstract) -> Abstract:
    def shape_of(anchors: Shape, truths: Shape) -> Shape:
        return (truths[0], anchors[0])

    return combine(shape_of, ranked(anchors, 2), ranked(truths, 2))


@primitive("IOU", infer=_iou_rule, prim_func=False, white_listed=True)
@rounded_once
def iou(anchors: Array, truths: Array, /, *, mode: Overlap = Overlap.IOU) -> Array:
    return _overlaps(anchors, truths[:, None], mode, border=1)


def _survivors(size: int, suppresses: Callable[[int], Array]) -> Array:
    """Goes from the best box to the worst. Each that is left suppresses later ones."""
    kept = np.ones(size, BOOL)
    for box in range(size):
        if kept[box]:
            kept[box + 1 :] &= ~suppresses(box)[box + 1 :]
    return kept


def _nms_rule(boxes: Abstract) -> Abstract:
    boxes = ranked(boxes, 2, "the boxes")
    each = (derive(lambda shape: shape[:1], boxes, dtype) for dtype in (_INT32, BOOL))
    return AbstractTuple((boxes, *each))


@primitive("NMSWithMask", infer=_nms_rule, prim_func=False)
def nms_with_mask(
    boxes: Array, /, *, iou_threshold: float = 0.5
) -> tuple[Array, Array, Array]:
    """The boxes by falling score, which is their fifth number; their ranks; a mask."""
    boxes = boxes[np.argsort(-boxes[:, 4], kind="stable")]
    corners = widen(boxes[:, :4]).reshape(-1, 2, 2)
    upright = np.sort(corners, 1).reshape(-1, 4)

    def suppresses(box: int) -> Array:
        return _overlaps(upright[box], upright, Overlap.IOU, border=0) > iou_threshold

    kept = _survivors(len(boxes), suppresses)
    return boxes, np.arange(len(boxes), dtype=_INT32), kept


def _selection_rule(*_: Abstract) -> Abstract:
    return AbstractTensor(_INT32, (-1,))


@primitive("NonMaxSuppressionWithOverlaps", infer=_selection_rule, prim_func=False)
def non_max_suppression_with_overlaps(
    overlaps: Array,
    scores: Array,
    limit: Array,
    overlap_threshold: Array,
    score_threshold: Array,
    /,
) -> Array:
    order = np.argsort(-scores, kind="stable")
    order = order[scores[order] > score_threshold]
    kept = _survivors(
        len(order), lambda box: overlaps[order, order[box]] >= overlap_threshold
    )
    return order[kept][: int(limit)].astype(_INT32)


def _centres_and_sizes(boxes: Array) -> tuple[Array, Array]:
    return (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2] + 1


@primitive("BoundingBoxEncode", infer=alike, prim_func=False)
@rounded_once
def bounding_box_encode(
    anchors: Array,
    truths: Array,
    /,
    *,
    means: Floats = (0.0,) * 4,
    stds: Floats = (1.0,) * 4,
) -> Array:
    (centres, sizes), (to, wanted) = map(_centres_and_sizes, (anchors, truths))
    deltas = np.concatenate([(to - centres) / sizes, np.log(wanted / sizes)], 1)
    return (deltas - means) / stds


@primitive("BoundingBoxDecode", infer=alike, prim_func=False)
@rounded_once
def bounding_box_decode(
    anchors: Array,
    deltas: Array,
    /,
    *,
    max_shape: Ints,
    means: Floats = (0.0,) * 4,
    stds: Floats = (1.0,) * 4,
    wh_ratio_clip: float = 0.016,
) -> Array:
    deltas, limit = deltas * stds + means, abs(math.log(wh_ratio_clip))
    centres, sizes = _centres_and_sizes(anchors)
    centres = centres + sizes * deltas[:, :2]
    reach = (sizes * np.exp(deltas[:, 2:].clip(-limit, limit)) - 1) / 2
    height, width = max_shape
    boxes = np.concatenate([centres - reach, centres + reach], 1)
    return boxes.clip(0, [width, height] * 2)


def _valid_rule(boxes: Abstract, image: Abstract) -> Abstract:
    return derive(lambda shape: shape[:1], ranked(boxes, 2, "the boxes"), BOOL)


@primitive("CheckValid", infer=_valid_rule, prim_func=False)
def check_valid(boxes: Array, image: Array, /) -> Array:
    """Whether each box lies in an image of this height and width, times this ratio."""
    last = image[[1, 0]] * image[2] - 1
    return ((boxes[:, :2] >= 0) & (boxes[:, 2:] <= last)).all(1)
