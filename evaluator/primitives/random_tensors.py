"""Random tensors.

Each has MindSpore's distribution, but draws from the seed of the run, whatever seed the
program gives it.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from ..abstract import Abstract, AbstractTensor
from ..errors import PrimitiveError
from ..values import FLOAT32, INT64, Array, DType, Ref, read
from .common.drawing import Random, source
from .common.shapes import like_first, retyped, shape_in, size_in, tensor
from .common.writes import in_place
from .definition import PrimitiveDef, primitive
from .options import ElementType, Integer, Ints

_INT32 = np.dtype(np.int32)

_Draw: TypeAlias = Callable[["np.random.Generator", tuple[int, ...]], Array]


def _normal(random: "np.random.Generator", shape: tuple[int, ...]) -> Array:
    return random.standard_normal(shape)


def _uniform(random: "np.random.Generator", shape: tuple[int, ...]) -> Array:
    return random.random(shape, np.float32)


def _laplace(random: "np.random.Generator", shape: tuple[int, ...]) -> Array:
    return random.laplace(size=shape)


def _truncated_normal(random: "np.random.Generator", shape: tuple[int, ...]) -> Array:
    """Those that lie over two deviations out are drawn again."""
    numbers = np.array(random.standard_normal(shape))
    while (outside := np.abs(numbers) > 2).any():
        numbers[outside] = random.standard_normal(np.count_nonzero(outside))
    return numbers


def _of_shape_rule(shape: Abstract, *_: Abstract, dtype: DType | None) -> Abstract:
    return AbstractTensor(dtype or FLOAT32, shape_in(shape))


def _of_shape(name: str, draw: _Draw) -> PrimitiveDef:
    def kernel(
        shape: Ints,
        /,
        *,
        seed: int = 0,
        seed2: int = 0,
        dtype: ElementType | None = None,
        random: Random,
    ) -> Array:
        return np.asarray(draw(source(random), shape), dtype or FLOAT32)

    return PrimitiveDef(
        name, kernel, infer=_of_shape_rule, random=True, prim_func=False
    )


standard_normal = _of_shape("StandardNormal", _normal)
standard_laplace = _of_shape("StandardLaplace", _laplace)
uniform_real = _of_shape("UniformReal", _uniform)
truncated_normal = _of_shape("TruncatedNormal", _truncated_normal)


def _of_shape_ext(name: str, draw: _Draw) -> PrimitiveDef:
    def kernel(
        shape: Ints,
        seed: Any,
        offset: Any,
        /,
        dtype: ElementType | None = None,
        device: str | None = None,
        *,
        random: Random,
    ) -> Array:
        return np.asarray(draw(source(random), shape), dtype or FLOAT32)

    return PrimitiveDef(name, kernel, infer=_of_shape_rule, random=True)


rand_ext = _of_shape_ext("RandExt", _uniform)
randn = _of_shape_ext("Randn", _normal)


def _like_ext(name: str, draw: _Draw) -> PrimitiveDef:
    def kernel(
        x: Array,
        seed: Any,
        offset: Any,
        /,
        dtype: ElementType | None = None,
        device: str | None = None,
        *,
        random: Random,
    ) -> Array:
        return np.asarray(draw(source(random), x.shape), dtype or x.dtype)

    def rule(x: Abstract, *_: Abstract, dtype: DType | None) -> Abstract:
        return retyped(x, dtype or tensor(x).dtype)

    return PrimitiveDef(name, kernel, infer=rule, random=True)


rand_like_ext = _like_ext("RandLikeExt", _uniform)
randn_like = _like_ext("RandnLike", _normal)


def _uniform_int_rule(shape: Abstract, *_: Abstract) -> Abstract:
    return AbstractTensor(_INT32, shape_in(shape))


@primitive("UniformInt", infer=_uniform_int_rule, random=True, prim_func=False)
def uniform_int(
    shape: Ints,
    minval: Integer,
    maxval: Integer,
    /,
    *,
    seed: int = 0,
    seed2: int = 0,
    random: Random,
) -> Array:
    return np.asarray(source(random).integers(minval, maxval, shape), _INT32)


def _rand_int_rule(*operands: Abstract, dtype: DType | None) -> Abstract:
    return AbstractTensor(dtype or INT64, shape_in(operands[2]))


@primitive("RandInt", infer=_rand_int_rule, random=True)
def rand_int(
    low: Integer,
    high: Integer,
    shape: Ints,
    seed: Any,
    offset: Any,
    /,
    dtype: ElementType | None = None,
    device: str | None = None,
    *,
    random: Random,
) -> Array:
    return np.asarray(source(random).integers(low, high, shape), dtype or INT64)


@primitive("UniformExt", infer=like_first, random=True)
def uniform_ext(
    x: Array, low: Any, high: Any, seed: Any, offset: Any, /, *, random: Random
) -> Array:
    return np.asarray(source(random).uniform(low, high, x.shape), x.dtype)


def _variable_rule(x: Abstract, *_: Abstract) -> Abstract:
    return x


@primitive("InplaceNormal", infer=_variable_rule, random=True, writes=(0,))
def inplace_normal(
    x: Ref, mean: Any, std: Any, seed: Any, offset: Any, /, *, random: Random
) -> Ref:
    return x.write(source(random).normal(mean, std, x.value.shape))


inplace_uniform = in_place(uniform_ext, "InplaceUniform")


@primitive("Bernoulli", infer=like_first, random=True, prim_func=False)
def bernoulli(
    x: Array, p: Any, /, *, seed: int = -1, offset: int = 0, random: Random
) -> Array:
    return np.asarray(source(random).random(x.shape) < p, x.dtype)


@primitive("BernoulliExt", infer=like_first, random=True)
def bernoulli_ext(p: Array, seed: Any, offset: Any, /, *, random: Random) -> Array:
    return np.asarray(source(random).random(p.shape) < p, p.dtype)


@primitive("RandomShuffle", infer=like_first, random=True, prim_func=False)
def random_shuffle(
    x: Array, /, *, seed: int = 0, seed2: int = 0, random: Random
) -> Array:
    return source(random).permutation(x) if x.ndim else x


def _randperm_rule(n: Abstract, *_: Abstract, dtype: DType) -> Abstract:
    return AbstractTensor(dtype, (size_in(n),))


@primitive("RandpermV2", infer=_randperm_rule, aliases=["RandpermExt"], random=True)
def randperm_v2(
    n: Integer,
    seed: Any = 0,
    offset: Any = 0,
    /,
    dtype: ElementType = INT64,
    *,
    random: Random,
) -> Array:
    return source(random).permutation(n).astype(dtype)


def _multinomial_rule(x: Abstract, count: Abstract, *, dtype: DType) -> Abstract:
    shape = tensor(x).shape
    return AbstractTensor(dtype, shape and (*shape[:-1], size_in(count)))


@primitive("Multinomial", infer=_multinomial_rule, random=True, prim_func=False)
def multinomial(
    x: Array,
    num_samples: Integer,
    /,
    *,
    seed: int = 0,
    seed2: int = 0,
    dtype: ElementType = _INT32,
    random: Random,
) -> Array:
    """Each row holds the odds of the classes, which need not add up to 1."""
    rows = x.reshape(-1, x.shape[-1]).astype(np.float64)
    choose = source(random).choice
    drawn = [choose(len(row), num_samples, p=row / row.sum()) for row in rows]
    return np.asarray(drawn, dtype).reshape(*x.shape[:-1], num_samples)


def _by_rate(name: str, draw: str, usual: DType | None) -> PrimitiveDef:
    """A sample of `shape` for each element of a tensor of rates, on the last axes."""

    def kernel(
        shape: Ints,
        rate: Array,
        /,
        *,
        seed: int = 0,
        seed2: int = 0,
        dtype: ElementType | None = usual,
        random: Random,
    ) -> Array:
        sampler = getattr(source(random), draw)
        numbers = sampler(rate.astype(np.float64), size=(*shape, *rate.shape))
        return np.asarray(numbers, dtype or rate.dtype)

    def rule(shape: Abstract, rate: Abstract, *, dtype: DType | None) -> Abstract:
        lead, rest = shape_in(shape), tensor(rate).shape
        sizes = None if lead is None or rest is None else (*lead, *rest)
        return AbstractTensor(dtype or tensor(rate).dtype, sizes)

    return PrimitiveDef(name, kernel, infer=rule, random=True, prim_func=False)


random_poisson = _by_rate("RandomPoisson", "poisson", INT64)
random_gamma = _by_rate("RandomGamma", "standard_gamma", None)


_STEP = 0


@primitive("Generator", random=True, raw=True)
def generator(cmd: Integer, inputs: Sequence[Any], /) -> tuple[Array, Array, Array]:
    """Gives the seed and the offset, and moves the offset on. No kernel reads them."""
    if cmd != _STEP:
        raise PrimitiveError("of a generator's commands, only the step has a kernel")
    seed, offset, step = read(inputs)[:3]
    if isinstance(inputs[1], Ref):
        inputs[1].write(offset + step)
    return seed, offset, np.stack([seed, offset]).view(np.uint8).ravel()
