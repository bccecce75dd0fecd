"""`rng_bit_generator`, with the bits that XLA gives on a CPU.

Both generators encrypt a counter, and are those of Salmon et al., "Parallel random
numbers: as easy as 1, 2, 3". The first word of the state is the key.
"""

import math
from collections.abc import Sequence

import numpy as np

from ....dialect.external.stablehlo.attributes import RngAlgorithm
from ....dialect.external.stablehlo.effects import RngBitGeneratorOp
from ....evaluator.abstract import Shape
from ....evaluator.values import BOOL
from ..building import shapes
from ..building.converter import Converter
from ..building.patterns import Lowerings
from ..building.values import Unsupported, Value
from .axes import crop, required_shape
from .conversions import bitcast

LOWERINGS = Lowerings()

_HALF, _WORD = np.dtype(np.uint32), np.dtype(np.uint64)

_THREEFRY_PARITY = 0x1BD11BDA
_THREEFRY_ROTATIONS = ((13, 15, 26, 6), (17, 29, 16, 24))
_PHILOX_MULTIPLIERS = (0xD2511F53, 0xCD9E8D57)
_PHILOX_KEY_STEPS = (0x9E3779B9, 0xBB67AE85)


def _halves(b: Converter, word: Value) -> list[Value]:
    """The low one first."""
    return [b.cast(word, _HALF), b.cast(b.apply("RightShift", word, 32), _HALF)]


def _joined(b: Converter, low: Value, high: Value) -> Value:
    upper = b.apply("LeftShift", b.cast(high, _WORD), 32)
    return b.apply("BitwiseOr", b.cast(low, _WORD), upper)


def _xor(b: Converter, x: Value, y: Value, z: Value | int) -> Value:
    return b.apply("BitwiseXor", b.apply("BitwiseXor", x, y), z)


def _threefry(b: Converter, key: Value, counters: Value) -> list[Value]:
    """Threefry-2x32, with 20 rounds."""
    keys = _halves(b, key)
    keys.append(_xor(b, keys[0], keys[1], _THREEFRY_PARITY))
    x, y = (
        b.apply("Add", *pair) for pair in zip(_halves(b, counters), keys, strict=False)
    )
    for group in range(1, 6):
        for distance in _THREEFRY_ROTATIONS[1 - group % 2]:
            x = b.apply("Add", x, y)
            left = b.apply("LeftShift", y, distance)
            y = _xor(b, left, b.apply("RightShift", y, 32 - distance), x)
        x = b.apply("Add", x, keys[group % 3])
        y = b.apply("Add", y, b.apply("Add", keys[(group + 1) % 3], group))
    return [x, y]


def _philox(b: Converter, key: Value, low: Value, high: Value) -> list[Value]:
    """Philox-4x32, with 10 rounds."""
    keys, x = _halves(b, key), [*_halves(b, low), *_halves(b, high)]
    for _ in range(10):
        first, second = (
            _halves(b, b.apply("Mul", b.cast(half, _WORD), multiplier))
            for half, multiplier in zip(x[::2], _PHILOX_MULTIPLIERS, strict=True)
        )
        x = [
            _xor(b, second[1], x[1], keys[0]),
            second[0],
            _xor(b, first[1], x[3], keys[1]),
            first[0],
        ]
        keys = [b.apply("Add", *p) for p in zip(keys, _PHILOX_KEY_STEPS, strict=True)]
    return x


def _counting_from(b: Converter, start: Value, count: int) -> Value:
    return b.apply("Add", start, b.cast(shapes.iota(b, count), _WORD))


def _threefry_bits(
    b: Converter, state: Sequence[Value], shape: Shape, is_wide: bool
) -> tuple[list[Value], Value]:
    """One counter fills two neighbours along the first even or longest axis."""
    key, counter = state[:2]
    sizes = list(shape or (1,))
    axis = next((a for a, n in enumerate(sizes) if n % 2 == 0), sizes.index(max(sizes)))
    length = sizes[axis]
    if not is_wide:
        sizes[axis] = (length + 1) // 2
    count = math.prod(sizes)
    halves = _threefry(b, key, _counting_from(b, counter, count))
    following = [key, b.apply("Add", counter, count), *state[2:]]
    if is_wide:
        return following, _joined(b, *halves)
    apart = [*sizes[: axis + 1], 1, *sizes[axis + 1 :]]
    bits = shapes.concatenate(
        b, [shapes.reshape(b, x, apart) for x in halves], axis + 1
    )
    sizes[axis] *= 2
    return following, crop(b, shapes.reshape(b, bits, sizes), {axis: (0, length)})


def _philox_bits(
    b: Converter, state: Sequence[Value], shape: Shape, is_wide: bool
) -> tuple[list[Value], Value]:
    """The counter has two words. If the state has no third, the key is the high one."""
    key, low, high = (*state, state[0])[:3]
    size, per_counter = math.prod(shape), 2 if is_wide else 4
    count = (size + per_counter - 1) // per_counter

    def carried(lows: Value) -> Value:
        return b.apply("Add", high, b.cast(b.apply("Less", lows, low), _WORD))

    lows, last = _counting_from(b, low, count), b.apply("Add", low, count)
    parts = _philox(b, key, lows, carried(lows))
    if is_wide:
        parts = [_joined(b, *parts[:2]), _joined(b, *parts[2:])]
    bits = shapes.reshape(b, shapes.stack(b, parts), [count * per_counter])
    return [key, last, carried(last)][: len(state)], crop(b, bits, {0: (0, size)})


@LOWERINGS.of(RngBitGeneratorOp)
def _generate(b: Converter, op: RngBitGeneratorOp, state: Value) -> list[Value]:
    output = Value(b.type_of(op.output))
    shape, width = required_shape(output), output.dtype.itemsize
    if state.dtype != _WORD or state.shape not in ((2,), (3,)):
        raise Unsupported("its state must be two or three ui64")
    if output.dtype == BOOL or output.dtype.kind == "c":
        raise Unsupported(f"it has no bits for {output.type.attribute}")
    if 0 in shape:
        return [state, b.constant(np.zeros(shape, output.dtype))]
    words = [crop(b, state, {0: (index, 1)}) for index in range(state.shape[0])]
    is_threefry = op.rng_algorithm.data == RngAlgorithm.THREE_FRY
    generate = _threefry_bits if is_threefry else _philox_bits
    words, bits = generate(b, words, shape, width == _WORD.itemsize)
    bits = b.cast(shapes.reshape(b, bits, shape), np.dtype(f"u{width}"))
    return [shapes.concatenate(b, words, 0), bitcast(b, bits, output.dtype)]
