"""Reshaping, transposing, joining, splitting and padding."""

from .....evaluator.primitives import (
    joining,
    linear_algebra,
    padding,
    patches,
    reshaping,
    updating,
)
from .....evaluator.primitives.common.shapes import axes_of, axis_of
from .....evaluator.primitives.padding import Fill
from .....evaluator.values import INT64
from .. import shapes
from ..application import Application, Rules
from ..builder import OnnxBuilder
from ..graph import NoOnnxFormError, Value
from ..shapes import Size, entries, fixes_shape, reshape, shaped, sizes_of, vector

RULES = Rules()


@RULES.rule(reshaping.reshape)
def _reshape(g: OnnxBuilder, n: Application) -> Value:
    return reshape(g, n.x, n.result.sizes if fixes_shape(n.result.shape) else n.shape)


@RULES.rule(reshaping.flatten, reshaping.flatten_ext)
def _flatten(g: OnnxBuilder, n: Application) -> Value:
    x = n.x
    if fixes_shape(n.result.shape):
        return reshape(g, x, n.result.sizes)
    sizes = sizes_of(g, x)
    if n.definition is reshaping.flatten:
        first, end = 1, x.rank
    else:
        first, end = axis_of(n.start, x.rank), axis_of(n.end, x.rank) + 1
    merged = shapes.combined(g, "Mul", *sizes[first:end])
    return reshape(g, x, [*sizes[:first], merged, *sizes[end:]])


@RULES.rule(reshaping.view_as)
def _view_as(g: OnnxBuilder, n: Application) -> Value:
    return reshape(g, n.x, sizes_of(g, n.other))


@RULES.rule(reshaping.expand_dims)
def _expand_dims(g: OnnxBuilder, n: Application) -> Value:
    return shapes.unsqueeze(g, n.x, [n.axis])


@RULES.rule(reshaping.squeeze)
def _squeeze(g: OnnxBuilder, n: Application) -> Value:
    x = n.x
    if not n.axis and not x.is_static:
        return g.op("Squeeze", x)
    axes = [axis for axis in axes_of(n.axis, x.rank) if abs(x.sizes[axis]) == 1]
    if n.primitive.is_operator and any(x.sizes[axis] < 0 for axis in axes):
        raise NoOnnxFormError("whether it removes an axis depends on an unknown size")
    return shapes.squeeze(g, x, axes)


@RULES.rule(reshaping.transpose)
def _transpose(g: OnnxBuilder, n: Application) -> Value:
    return shapes.transpose(g, n.x, n.perm)


@RULES.rule(reshaping.transpose_ext)
def _swap(g: OnnxBuilder, n: Application) -> Value:
    order = list(range(n.x.rank))
    if order:
        order[n.first], order[n.second] = order[n.second], order[n.first]
    return shapes.transpose(g, n.x, order)


@RULES.rule(reshaping.broadcast_to)
def _broadcast(g: OnnxBuilder, n: Application) -> Value:
    """MindSpore keeps the operand's own size for a -1, and ONNX for a 1."""
    if n.result.is_static:
        return g.op("Expand", n.x, n.result.sizes)
    return g.op("Expand", n.x, g.op("Abs", vector(g, n.shape)))


@RULES.rule(reshaping.expand_as)
def _expand_as(g: OnnxBuilder, n: Application) -> Value:
    return g.op("Expand", n.x, shapes.shape_vector(g, n.other))


@RULES.rule(joining.tile)
def _tile(g: OnnxBuilder, n: Application) -> Value:
    times = entries(g, n.multiples)
    x = shapes.unsqueeze(g, n.x, range(len(times) - n.x.rank))
    times = [1] * (x.rank - len(times)) + times
    return x if set(times) <= {1} else g.op("Tile", x, vector(g, times))


@RULES.rule(joining.concat)
def _concat(g: OnnxBuilder, n: Application) -> Value:
    parts = [g.cast(x, n.result.dtype) for x in n.xs]
    return g.op("Concat", *parts, axis=n.axis) if len(parts) > 1 else parts[0]


@RULES.rule(joining.stack)
def _stack(g: OnnxBuilder, n: Application) -> Value:
    parts = [shapes.unsqueeze(g, x, [n.axis]) for x in n.xs]
    return g.op("Concat", *parts, axis=n.axis) if len(parts) > 1 else parts[0]


@RULES.rule(joining.split, joining.split_with_size, joining.split_tensor, joining.chunk)
def _split(g: OnnxBuilder, n: Application) -> tuple[Value, ...]:
    x, axis = n.x, axis_of(n.axis, n.x.rank)
    sizes: list[Size] = [part.sizes[axis] for part in n.results]
    if len(sizes) == 1:
        return (x,)
    if -1 in sizes and n.definition is joining.split:
        length = shapes.size_of(g, x, axis)
        sizes = [g.op("Div", length, len(sizes))] * len(sizes)
    elif -1 in sizes:
        others = [size for size in sizes if size != -1]
        rest = shapes.combined(g, "Sub", shapes.size_of(g, x, axis), *others)
        sizes[sizes.index(-1)] = rest
    return tuple(
        g.results("Split", [None] * len(sizes), x, vector(g, sizes), axis=axis)
    )


@RULES.rule(joining.unstack)
def _unstack(g: OnnxBuilder, n: Application) -> tuple[Value, ...]:
    indices = range(len(n.results))
    return tuple(g.op("Gather", n.x, index, axis=n.axis) for index in indices)


_MODES = {Fill.CONSTANT: None, Fill.REFLECT: "reflect", Fill.EDGE: "edge"}
_EDGES = {
    padding.reflection_pad1d: Fill.REFLECT,
    padding.reflection_pad2d: Fill.REFLECT,
    padding.reflection_pad3d: Fill.REFLECT,
    padding.replication_pad1d: Fill.EDGE,
    padding.replication_pad2d: Fill.EDGE,
    padding.replication_pad3d: Fill.EDGE,
}


@RULES.rule(
    padding.pad, padding.mirror_pad, padding.pad_v3, padding.constant_pad_nd, *_EDGES
)
def _pad(g: OnnxBuilder, n: Application) -> Value:
    x, amounts = n.x, entries(g, n.paddings)
    mode: Fill = n.options.get("mode", _EDGES.get(n.definition, Fill.CONSTANT))
    # An amount may be known only at run time, so it is their places that are arranged.
    places = tuple(range(1, len(amounts) + 1))
    if n.definition in (padding.pad, padding.mirror_pad):
        pairs = padding.widths_in_order(places, x.rank)
    else:
        contiguous = n.options.get("paddings_contiguous", True)
        pairs = padding.widths_from_last(places, x.rank, contiguous)
    pads = [[0, *amounts][pair[side]] for side in (0, 1) for pair in pairs]
    if mode not in _MODES:
        raise NoOnnxFormError(f"ONNX has no {mode.name.lower()} padding")
    if mode is not Fill.CONSTANT:
        _require_plain_edges(x, shapes.known(pads, "the padding"), mode)
    value = n.value if mode is Fill.CONSTANT and "value" in n.match.data else None
    if value is not None:
        value = value if isinstance(value, Value) else g.constant(value)
        value = reshape(g, g.cast(value, x.dtype), ())
    return g.op("Pad", x, vector(g, pads), value, mode=_MODES[mode]) if pads else x


def _require_plain_edges(x: Value, pads: tuple[int, ...], mode: Fill) -> None:
    for amount, length in zip(pads, x.sizes * 2, strict=True):
        if amount < 0 or (mode is Fill.REFLECT and 0 < length <= amount):
            raise NoOnnxFormError("ONNX neither cuts nor reflects twice in this mode")


@RULES.rule(linear_algebra.tril, linear_algebra.triu)
def _triangle(g: OnnxBuilder, n: Application) -> Value:
    is_upper = n.definition is linear_algebra.triu
    return g.op("Trilu", n.x, shapes.as_size(g, n.diagonal), upper=is_upper)


@RULES.rule(patches.depth_to_space, patches.space_to_depth)
def _blocks(g: OnnxBuilder, n: Application) -> Value:
    return g.op(n.definition.name, n.x, blocksize=n.block_size)


@RULES.rule(updating.reverse_sequence)
def _reverse_sequence(g: OnnxBuilder, n: Application) -> Value:
    """ONNX has the batch and the time as the first two axes."""
    x = n.x
    first = [axis_of(axis, x.rank) for axis in (n.batch_dim, n.seq_dim)]
    order = first + [axis for axis in range(x.rank) if axis not in first]
    turned, lengths = shapes.transpose(g, x, order), g.cast(n.lengths, INT64)
    y = g.op("ReverseSequence", turned, lengths, batch_axis=0, time_axis=1)
    back = [order.index(axis) for axis in range(x.rank)]
    return shapes.transpose(g, shaped(y, turned.shape), back)
