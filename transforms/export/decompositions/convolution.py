"""The other forms of convolution, and its gradients, as Conv2D and Conv3D."""

from collections.abc import Sequence
from typing import Any

from xdsl.ir import SSAValue

from ....evaluator.abstract import AbstractTensor
from ....evaluator.errors import PrimitiveError
from ....evaluator.primitives import convolution
from ....evaluator.primitives.common.convolving import Convolution
from ....evaluator.primitives.common.layout import channels_last
from ....evaluator.primitives.common.windows import both_sides
from ....evaluator.primitives.options import DataFormat, PadMode, per_axis
from ....evaluator.primitives.transposed_convolution import conv3d_transpose
from .arrays import dilated, flipped, padded
from .formulas import Formulas, sizes_in
from .terms import Term, known_sizes

RULES = Formulas()

_Shape = Sequence[int] | SSAValue


def to_first(x: Term, last: bool) -> Term:
    return x.move_axis(-1, 1) if last else x


def from_first(x: Term, last: bool) -> Term:
    return x.move_axis(1, -1) if last else x


def _convolve(x: Term, weight: Term, **options: Any) -> Term:
    how = convolution.conv2d if x.rank == 4 else convolution.conv3d
    return x.apply(how, weight, **options)


@RULES.rewrite(convolution.conv2d)
def _channels_last(
    x: Term, weight: Term, /, *, data_format: DataFormat, **options: Any
) -> Term:
    if not channels_last(data_format):
        raise PrimitiveError("it has no rule for these operands")
    y = _convolve(to_first(x, True), to_first(weight, True), **options)
    return from_first(y, True)


@RULES.rewrite(convolution.conv1d_ext, convolution.conv2d_ext, convolution.conv3d_ext)
def _with_bias(
    x: Term,
    weight: Term,
    bias: Term | None,
    /,
    *,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    groups: int,
) -> Term:
    axes, has_batch = weight.rank - 2, x.rank == weight.rank
    stride, padding, dilation = (per_axis(n, axes) for n in (stride, padding, dilation))
    x = x if has_batch else x.unsqueeze(0)
    if axes == 1:
        x, weight = x.unsqueeze(2), weight.unsqueeze(2)
        stride, padding, dilation = (1, *stride), (0, *padding), (1, *dilation)
    y = _convolve(
        x,
        weight,
        stride=stride,
        pad_mode=PadMode.PAD,
        pad=both_sides(padding),
        dilation=dilation,
        group=groups,
    )
    y = y if bias is None else y + bias.along(1, y.rank)
    sizes = y.sizes
    return y.reshape(*sizes[:has_batch], sizes[1], *sizes[-axes:])


def _plan(x: Sequence[int], weight: Sequence[int], **options: Any) -> Convolution:
    plan = Convolution.of(tuple(x), tuple(weight), **options)
    if -1 in plan.x[1:] + plan.weight:
        raise PrimitiveError("only the size of its batch may be unknown")
    return plan


def _swap_channels(x: Term, groups: int) -> Term:
    """From (groups * a, b, ...) to (groups * b, a, ...)."""
    rows, (_, columns, *others) = x.length(0) // groups, x.shape
    grouped = x.reshape(groups, rows, columns, *others).move_axis(2, 1)
    return grouped.reshape(groups * columns, rows, *others)


@RULES.rewrite(convolution.conv2d_backprop_input, computed=["shape"])
def _operand_grad(dy: Term, weight: Term, shape: _Shape, /, **options: Any) -> Term:
    """`dy`, spread out by the stride, is convolved with the mirrored filters."""
    plan = _plan(known_sizes(sizes_in(dy.b, shape)), weight.shape, **options)
    dy, weight = to_first(dy, plan.last), to_first(weight, plan.last)
    widths: list[tuple[int, int]] = []
    for index, axis in enumerate(plan.window.axes, 2):
        dy = dilated(dy, index, axis.stride)
        before = axis.padding[0]
        widths.append((axis.span - 1 - before, axis.length + before - dy.length(index)))
    filters = _swap_channels(flipped(weight, range(2, weight.rank)), plan.groups)
    dx = _convolve(
        padded(dy, widths), filters, dilation=options["dilation"], group=plan.groups
    )
    return from_first(dx, plan.last)


@RULES.rewrite(convolution.conv3d_backprop_input, computed=["shape"])
def _operand_grad3d(weight: Term, dy: Term, shape: _Shape, /, **options: Any) -> Term:
    return _operand_grad(dy, weight, shape, **options)


@RULES.rewrite(conv3d_transpose)
def _transposed(
    x: Term,
    weight: Term,
    /,
    *,
    output_padding: object,
    result: AbstractTensor,
    **options: Any,
) -> Term:
    return _operand_grad(x, weight, result.shape or (), **options)


@RULES.rewrite(convolution.conv2d_backprop_filter)
def _weight_grad(dy: Term, x: Term, shape: Sequence[int], /, **options: Any) -> Term:
    """The batch is summed over as if it were the channels, with `dy` as the filters."""
    plan = _plan(x.shape, shape, **options)
    dy, x = to_first(dy, plan.last), to_first(x, plan.last)
    widths: list[tuple[int, int]] = []
    for axis in plan.window.axes:
        read, before = (axis.steps - 1) * axis.stride + axis.span, axis.padding[0]
        widths.append((before, read - before - axis.length))
    x = padded(x, widths)
    (batch, *_), channels, lengths = x.sizes, plan.weight[1], x.shape[2:]
    grouped = x.reshape(batch, plan.groups, channels, *lengths)
    grouped = grouped.transpose(2, 1, 0, *range(3, grouped.rank))
    dweight = _convolve(
        grouped.reshape(channels, -1, *lengths),
        dy.move_axis(1, 0),
        stride=options["dilation"],
        dilation=options["stride"],
        group=plan.groups,
    )
    return from_first(dweight.move_axis(1, 0), plan.last)


@RULES.rewrite(convolution.conv3d_backprop_filter)
def _weight_grad3d(x: Term, dy: Term, shape: Sequence[int], /, **options: Any) -> Term:
    return _weight_grad(dy, x, shape, **options)
