"""Lets a matrix product or a convolution do the work of the node before it."""

from xdsl.ir import SSAValue

from ....evaluator.primitives import padding
from ....evaluator.primitives.convolution import conv2d
from ....evaluator.primitives.linear_algebra import batch_mat_mul, mat_mul, mat_mul_ext
from ....evaluator.primitives.matching import Match
from ....evaluator.primitives.options import DataFormat, PadMode
from ...builder import Builder, shape_of, static_shape_of
from ..movement import TRANSPOSES, permutation_of
from .layers import is_float
from .rule import Rule, elements_of, rank_of


class TransposeIntoProduct(Rule):
    """`MatMul(x, Transpose(y))` becomes `MatMul(x, y, transpose_b=true)`."""

    primitives = (mat_mul, batch_mat_mul, mat_mul_ext)

    def rewrite(self, node: Match, b: Builder) -> SSAValue | None:
        x, y, product = self._turned(node.x), self._turned(node.y), node.definition
        if x is None and y is None:
            return None
        if product is mat_mul_ext:
            left, right = static_shape_of(node.x), static_shape_of(node.y)
            if not left or not right or len(left) != len(right):
                return None
            if left[:-2] != right[:-2] or not is_float(node.x):
                return None
            product = mat_mul if len(left) == 2 else batch_mat_mul
        return b.apply(
            product,
            x or node.x,
            y or node.y,
            transpose_a=node.options.get("transpose_a", False) != (x is not None),
            transpose_b=node.options.get("transpose_b", False) != (y is not None),
        )

    def _turned(self, value: SSAValue) -> SSAValue | None:
        """The tensor of which `value` has the last two axes swapped."""
        node, rank = self.only_source(value, *TRANSPOSES), rank_of(value)
        swap = (*range(rank - 2), rank - 1, rank - 2)
        return node.x if node is not None and permutation_of(node) == swap else None


class PadIntoConvolution(Rule):
    """`Conv2D(Pad(x))` becomes a `Conv2D` with that much more padding."""

    primitives = (conv2d,)

    def rewrite(self, node: Match, b: Builder) -> SSAValue | None:
        pad = self.source(node.x, padding.pad, padding.pad_v3, padding.constant_pad_nd)
        kernel = static_shape_of(node.weight)
        if pad is None or kernel is None or (widths := _zeros_added(pad)) is None:
            return None
        if node.pad_mode is PadMode.SAME or node.data_format is not DataFormat.NCHW:
            return None
        batch, channels, rows, columns = widths
        if any((*batch, *channels)) or min(*rows, *columns) < 0:
            return None
        total = tuple(a + b for a, b in zip(node.pad, (*rows, *columns), strict=True))
        # MindSpore's kernel needs each window to touch the image.
        if max(total[:2]) >= kernel[2] or max(total[2:]) >= kernel[3]:
            return None
        options = dict(node.options)
        options.update(pad_mode=PadMode.PAD, pad=total)
        return b.apply(conv2d, pad.x, node.weight, **options)


def _zeros_added(pad: Match) -> list[tuple[int, int]] | None:
    """How many, before and after each axis of an image, if it pads with +0."""
    if isinstance(pad.paddings, SSAValue) or len(shape_of(pad.x) or ()) != 4:
        return None
    if pad.definition is padding.pad:
        return padding.widths_in_order(pad.paddings, 4)
    if pad.options.get("mode", padding.Fill.CONSTANT) is not padding.Fill.CONSTANT:
        return None
    if isinstance(pad.value, SSAValue):
        fill = elements_of(pad.data["value"])
        if fill is None or any(fill.tobytes()):
            return None
    is_in_pairs = pad.options.get("paddings_contiguous", True)
    return padding.widths_from_last(pad.paddings, 4, is_in_pairs)
