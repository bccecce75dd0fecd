"""Contractions, convolutions and poolings. Each adds its result to its output."""

from collections.abc import Sequence

from xdsl.ir import Operation

from ....dialect.external.linalg.named import CONTRACTIONS, CONVOLUTIONS, POOLINGS
from ....evaluator.primitives.common.numbers import is_integral
from ....evaluator.values import BOOL, DType
from ..building import numbers, shapes, windows
from ..building.constants import integers_of
from ..building.converter import Converter, name_of
from ..building.patterns import Lowerings, named
from ..building.reductions import is_neutral, sum_of_products
from ..building.shapes import Size
from ..building.spaces import along, rearrange
from ..building.values import Unsupported, Value
from .elementwise import compute, converted
from .structured import accessed, mapped

LOWERINGS = Lowerings()

# The loop that each axis follows, of the two inputs and of the output.
_SUBSCRIPTS = {
    "batch_matmul": "bmk bkn bmn",
    "batch_matmul_transpose_a": "bkm bkn bmn",
    "batch_matmul_transpose_b": "bmk bnk bmn",
    "batch_matvec": "bmk bk bm",
    "batch_mmt4d": "bMKmk bNKnk bMNmn",
    "batch_reduce_matmul": "bmk bkn mn",
    "batch_vecmat": "bk bkn bn",
    "dot": "k k ",
    "matmul": "mk kn mn",
    "matmul_transpose_a": "km kn mn",
    "matmul_transpose_b": "mk nk mn",
    "matvec": "mk k m",
    "mmt4d": "MKmk NKnk MNmn",
    "quantized_batch_matmul": "bmk bkn bmn",
    "quantized_matmul": "mk kn mn",
    "vecmat": "k kn n",
}


def _factors(
    b: Converter, op: Operation, inputs: Sequence[Value], dtype: DType
) -> tuple[Value, Value]:
    """The two inputs in `dtype`, less their zero points if the op is quantised."""
    match [converted(b, op, value, dtype) for value in inputs]:
        case [x, y]:
            return x, y
        case [x, y, x_zero, y_zero]:
            return numbers.offset(b, "Sub", x, x_zero), numbers.offset(
                b, "Sub", y, y_zero
            )
        case _:
            raise Unsupported(f"it takes 2 inputs or 4, not {len(inputs)}")


def _accumulate(b: Converter, function: str, total: Value, init: Value) -> Value:
    """`total`, a reduction by `add`, `max` and so on, combined with the output."""
    # `total` has the whole shape, so a bias need not be stretched to it first.
    start = init.operands[0] if init.applies("BroadcastTo") else init
    start = shapes.uniform(b, start) or start
    kind = {"add": "Sum", "max": "Max", "min": "Min"}.get(function)
    if kind is not None and is_neutral(kind, start):
        return total
    return compute(b, function, [total, start])


@LOWERINGS.of(*named("linalg", CONTRACTIONS))
def _contraction(b: Converter, op: Operation, *values: Value) -> Value:
    init = values[-1]
    operands = [*_factors(b, op, values[:-1], init.dtype), init]
    subscripts = _SUBSCRIPTS.get(name_of(op).removeprefix("linalg."))
    has_maps = op.get_attr_or_prop("indexing_maps") is not None and len(values) == 3
    if subscripts is None or has_maps:
        space, (x, y, output) = mapped(b, op, operands)
    else:
        parts = subscripts.split(" ")
        loops = list(dict.fromkeys(parts[2] + parts[0]))
        accesses = [along(map(loops.index, part)) for part in parts]
        space, (x, y, output) = accessed(b, len(loops), operands, accesses)
    if 0 in space.sizes:
        return init
    loops_summed = space.absent_from(output[1])
    total = sum_of_products(space, space.read(*x), space.read(*y), loops_summed)
    return _accumulate(b, "add", space.write(total, *output), init)


def _window(op: Operation, sizes: Sequence[Size]) -> windows.Window:
    strides, dilations = (
        (1,) * len(sizes)
        if op.get_attr_or_prop(name) is None
        else integers_of(op, name)
        for name in ("strides", "dilations")
    )
    return windows.Window(sizes, strides, dilations)


def _space_of(layout: str) -> str:
    """The letters of the axes along which a window slides."""
    return "".join(axis for axis in "dhw" if axis in layout)


def _cropped(b: Converter, total: Value, layout: str, init: Value, own: str) -> Value:
    """The output may leave out the last windows that fit."""
    for letter in _space_of(layout):
        axis, size = layout.index(letter), shapes.size_of(b, init, own.index(letter))
        if isinstance(size, int) and size > total.shape[axis] >= 0:
            raise Unsupported("its input is too small for its output")
        if size != total.shape[axis]:
            total = shapes.narrow(b, total, axis, 0, size)
    return total


def _layouts(name: str) -> tuple[str, str, str]:
    """Of the input, the filters and the output, as the name of a convolution has them.

    The letters are batch `n`, group `g`, channel `c`, filter `f`, and `d`, `h` and `w`.
    """
    _, rank, *layouts = name.removeprefix("depthwise_").removesuffix("_q").split("_")
    if not layouts:
        space = "dhw"[-int(rank[0]) :]
        return space, space, space
    x, filters = layouts
    if not name.startswith("depthwise"):
        return x, filters, x.replace("c", "f")
    # Each channel is a group, with `m` filters.
    x, filters = x.replace("c", "g"), filters.replace("c", "g").replace("m", "f")
    return x, filters, x + "f" * ("f" in filters)


@LOWERINGS.of(*named("linalg", CONVOLUTIONS))
def _convolution(b: Converter, op: Operation, *values: Value) -> Value:
    init = values[-1]
    x, filters = _factors(b, op, values[:-1], init.dtype)
    x_layout, filter_layout, layout = _layouts(name_of(op).removeprefix("linalg."))
    space = _space_of(layout)
    size = dict(zip(filter_layout, shapes.sizes_of(b, filters), strict=False))
    x = rearrange(b, x, x_layout, ["n", "gc", *space])
    filters = rearrange(b, filters, filter_layout, ["gf", "c", *space])
    window = _window(op, shapes.sizes_of(b, filters)[2:])
    total = windows.convolve(b, x, filters, window, size.get("g", 1))
    total = _cropped(b, total, f"nf{space}", init, layout)
    batch, _, *counts = shapes.sizes_of(b, total)
    size |= dict(zip(f"n{space}", [batch, *counts], strict=True))
    own = "".join(letter for letter in f"ngf{space}" if letter in layout)
    total = shapes.reshape(b, total, [size[letter] for letter in own])
    return _accumulate(b, "add", rearrange(b, total, own, layout), init)


@LOWERINGS.of(*named("linalg", POOLINGS))
def _pooling(b: Converter, op: Operation, *values: Value) -> Value:
    if len(values) != 3:
        raise Unsupported("it takes an input, a window and an output")
    x, kernel, init = values
    _, layout, function = name_of(op).replace("sum", "add").split("_", 2)
    own = f"nc{_space_of(layout)}"
    x = rearrange(b, converted(b, op, x, init.dtype), layout, own)
    kind = "Sum" if function == "add" else function[:3].title()
    if is_integral(x.dtype) and function != "add":
        x = (numbers.unsigned if "unsigned" in function else numbers.signed)(b, x)
    elif x.dtype == BOOL:
        kind = "Any"
    total = windows.pool(b, kind, x, _window(op, shapes.sizes_of(b, kernel)))
    total = _cropped(b, b.cast(total, init.dtype), own, init, layout)
    return _accumulate(b, function, rearrange(b, total, own, layout), init)
