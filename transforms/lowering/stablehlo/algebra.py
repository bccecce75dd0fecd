"""Products, convolutions, Fourier transforms and triangular matrices."""

import re
from collections.abc import Callable, Hashable, Sequence

import numpy as np
from xdsl.ir import Operation

from ....dialect.external.stablehlo import algebra as ops
from ....dialect.external.stablehlo.attributes import FftType, Transposition
from ....dialect.external.stablehlo.convolution import ConvolutionOp
from ....dialect.external.syntax import integers
from ....evaluator.primitives import fourier, solvers
from ....evaluator.primitives.common.numbers import is_integral
from ....evaluator.primitives.factorisations import cholesky
from ....evaluator.values import BOOL
from ..building import shapes
from ..building.converter import Converter
from ..building.patterns import Lowerings
from ..building.reductions import contract
from ..building.values import Unsupported, Value
from ..building.windows import Window, convolve
from .axes import arrange
from .conversions import convert
from .elementwise import conjugate, require_one_dtype
from .windows import window_counts

LOWERINGS = Lowerings()

_TRANSFORMS = {
    FftType.FFT: fourier.fftn,
    FftType.IFFT: fourier.ifftn,
    FftType.RFFT: fourier.rfftn,
    FftType.IRFFT: fourier.irfftn,
}


def _sum_of_products(
    b: Converter,
    op: Operation,
    x: Value,
    y: Value,
    compute: Callable[[Value, Value], Value],
) -> Value:
    """Computes in the result's type, unless the operands' holds more."""
    dtype = wanted = b.result_of(op).dtype
    if wanted == BOOL:
        dtype = np.dtype(np.int32)
    elif not is_integral(x.dtype) and x.dtype != wanted:
        widest = max(
            x.dtype, y.dtype, wanted, key=lambda d: (d.kind == "c", d.itemsize)
        )
        dtype = widest if widest.itemsize >= 4 else np.dtype(np.float32)
    return convert(b, compute(b.cast(x, dtype), b.cast(y, dtype)), wanted)


def _product(
    b: Converter, op: Operation, x: Value, y: Value, *labels: Sequence[Hashable]
) -> Value:
    """An einsum, by the labels of the axes of `x`, of `y` and of the result."""
    sizes: dict[Hashable, int] = {}
    for label, size in zip((*labels[0], *labels[1]), x.shape + y.shape, strict=True):
        if size >= 0 and sizes.setdefault(label, size) != size:
            raise Unsupported(f"it pairs axes of sizes {sizes[label]} and {size}")
    left, right, result = labels
    return _sum_of_products(
        b, op, x, y, lambda x, y: contract(b, x, left, y, right, result)
    )


@LOWERINGS.of(ops.DotGeneralOp)
def _dot_general(b: Converter, op: ops.DotGeneralOp, x: Value, y: Value) -> Value:
    batch, inner = op.paired("batching"), op.paired("contracting")
    shared = dict(zip(batch[1] + inner[1], batch[0] + inner[0], strict=True))
    left = range(len(x.shape))
    right = [shared.get(axis, len(left) + axis) for axis in range(len(y.shape))]
    free = [label for label in (*left, *right) if label not in shared.values()]
    return _product(b, op, x, y, left, right, [*batch[0], *free])


@LOWERINGS.of(ops.DotOp)
def _dot(b: Converter, op: ops.DotOp, x: Value, y: Value) -> Value:
    left, right = "ik"[-len(x.shape) :], "kj"[: len(y.shape)]
    return _product(b, op, x, y, left, right, left[:-1] + right[1:])


@LOWERINGS.of(ops.EinsumOp, ops.UnaryEinsumOp)
def _einsum(b: Converter, op: ops.EinsumBase, *inputs: Value) -> Value:
    config = op.einsum_config.data
    *given, result = labels = re.split(",|->", config)
    if (
        [len(axes) for axes in given] != [len(x.shape) for x in inputs]
        or len(inputs) not in (1, 2)
        or "." in config
        or any(len(set(axes)) < len(axes) for axes in labels)
        or not set(result) <= set("".join(given))
    ):
        raise Unsupported(f'"{config}" must name each axis of each tensor once')
    if len(inputs) == 1:
        return _product(
            b, op, inputs[0], b.scalar(1, inputs[0].dtype), given[0], "", result
        )
    return _product(b, op, inputs[0], inputs[1], *labels)


@LOWERINGS.of(ConvolutionOp)
def _convolution(b: Converter, op: ConvolutionOp, x: Value, kernel: Value) -> Value:
    layouts = op.dimension_numbers.data
    x = shapes.transpose(b, x, layouts.input.axes)
    kernel = shapes.transpose(b, kernel, layouts.kernel.axes)
    if -1 in (*x.shape[1:], *kernel.shape):
        raise Unsupported("only the size of its batch may be unknown")
    flips = enumerate(integers(op.window_reversal), 2)
    kernel = shapes.reverse(b, kernel, [axis for axis, flag in flips if flag])
    batch_groups = op.batch_group_count.value.data
    groups = op.feature_group_count.value.data * batch_groups
    if batch_groups > 1:
        x = _batches_as_features(b, x, batch_groups)
    if x.shape[1] != kernel.shape[1] * groups or kernel.shape[0] % groups:
        raise Unsupported("the features of its input and of its kernel do not fit")
    windows = op.windows(kernel.shape[2:])
    counts = window_counts(windows, x.shape[2:])
    padding = list(zip(windows.low, windows.high, strict=True))

    def compute(x: Value, kernel: Value) -> Value:
        zero = b.scalar(0, x.dtype)
        if 0 in (*x.shape, *kernel.shape, *counts):
            sizes = [shapes.size_of(b, x, 0), kernel.shape[0], *counts]
            return shapes.broadcast(b, zero, sizes)
        x = shapes.dilate(b, x, (1, 1, *windows.base_dilations), zero)
        window = Window(windows.sizes, windows.strides, windows.dilations, padding)
        return convolve(b, x, kernel, window, groups)

    result = _sum_of_products(b, op, x, kernel, compute)
    return arrange(b, result, layouts.output.axes, range(len(x.shape)))


def _batches_as_features(b: Converter, x: Value, groups: int) -> Value:
    """Each part of the batch becomes a group of features."""
    batch, features, *spatial = x.shape
    if batch < 0 or batch % groups:
        raise Unsupported(f"its batch does not split into {groups} groups")
    x = shapes.reshape(b, x, [groups, batch // groups, features, *spatial])
    x = shapes.transpose(b, x, [1, 0, *range(2, len(x.shape))])
    return shapes.reshape(b, x, [batch // groups, groups * features, *spatial])


@LOWERINGS.of(ops.FftOp)
def _fft(b: Converter, op: ops.FftOp, x: Value) -> Value:
    lengths = integers(op.fft_length)
    axes = tuple(range(len(x.shape) - len(lengths), len(x.shape)))
    return b.apply(_TRANSFORMS[op.fft_type.data], x, s=lengths, dim=axes)


def transposed(b: Converter, matrices: Value) -> Value:
    *batch, rows, columns = range(len(matrices.shape))
    return shapes.transpose(b, matrices, [*batch, columns, rows])


@LOWERINGS.of(ops.CholeskyOp)
def _cholesky(b: Converter, op: ops.CholeskyOp, a: Value) -> Value:
    return b.apply(cholesky, a, upper=not op.lower)


def solve_triangular(
    b: Converter,
    a: Value,
    right_sides: Value,
    transposition: Transposition,
    *,
    left_side: bool,
    lower: bool,
    unit_diagonal: bool,
) -> Value:
    """Solves `op(a) x = right_sides`, or else `x op(a) = right_sides`."""
    require_one_dtype((a, right_sides))
    if transposition == Transposition.ADJOINT:
        a = conjugate(b, a)
    flipped = transposition != Transposition.NO_TRANSPOSE
    if not left_side:
        right_sides, flipped = transposed(b, right_sides), not flipped
    x = b.apply(
        solvers.solve_triangular, a, right_sides, int(flipped), lower, unit_diagonal
    )
    return x if left_side else transposed(b, x)


@LOWERINGS.of(ops.TriangularSolveOp)
def _triangular_solve(
    b: Converter, op: ops.TriangularSolveOp, a: Value, right_sides: Value
) -> Value:
    return solve_triangular(
        b,
        a,
        right_sides,
        op.transpose_a.data,
        left_side=bool(op.left_side),
        lower=bool(op.lower),
        unit_diagonal=bool(op.unit_diagonal),
    )
