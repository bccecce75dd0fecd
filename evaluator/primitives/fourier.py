"""Fourier and cosine transforms, as SciPy defines them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..abstract import Abstract, AbstractTensor, Shape
from ..errors import PrimitiveError
from ..values import FLOAT32, Array, DType
from .common.numbers import along, as_complex, as_real, floating, scipy, working
from .common.shapes import (
    axis_of,
    derive,
    known_shape,
    like_first,
    size_in,
    tensor,
    with_given_shape,
)
from .definition import PrimitiveDef, primitive
from .options import Choice, ElementType, Ints, integer, ints


class Scaling(Choice):
    """Which direction divides by the length. `ORTHO` divides both by its root."""

    BACKWARD = 0
    FORWARD = 1
    ORTHO = 2


@dataclass(frozen=True)
class _Transform:
    """The spectrum of a real signal is symmetric, so half of it is stored."""

    function: str
    """Its name in `scipy.fft`."""
    takes_half: bool = False
    gives_half: bool = False
    cosine: bool = False

    def dtype(self, given: DType) -> DType:
        dtype = working(floating(given))
        if self.cosine:
            return dtype
        return as_real(dtype) if self.takes_half else as_complex(dtype)

    def shape(self, given: Shape, lengths: Ints | None, axes: Ints | None) -> Shape:
        axes = _axes(len(given), lengths, axes)
        result = list(given)
        if lengths is not None:
            for axis, length in zip(axes, lengths, strict=True):
                result[axis] = length
        if (last := result[axes[-1]]) >= 0:
            if self.gives_half:
                result[axes[-1]] = last // 2 + 1
            elif self.takes_half and lengths is None:
                result[axes[-1]] = 2 * (last - 1)
        return tuple(result)

    def infer(self, x: Abstract, lengths: Ints | None, axes: Ints | None) -> Abstract:
        dtype = self.dtype(tensor(x).dtype)
        return derive(lambda shape: self.shape(shape, lengths, axes), x, dtype)

    def compute(
        self, x: Array, lengths: Ints | None, axes: Ints | None, norm: Scaling | None
    ) -> Array:
        signal = x.astype(working(floating(x.dtype)), copy=False)
        result = getattr(scipy("fft"), self.function)(
            np.real(signal) if self.gives_half else signal,
            s=lengths,
            axes=_axes(x.ndim, lengths, axes),
            norm=None if norm is None else norm.name.lower(),
        )
        return result.astype(self.dtype(x.dtype), copy=False)


def _axes(rank: int, lengths: Ints | None, axes: Ints | None) -> Ints:
    """By default they are the last that have a length, or else all."""
    if rank == 0:
        raise PrimitiveError("the operand has rank 0")
    if axes is None:
        axes = tuple(range(-len(lengths or range(rank)), 0))
    return tuple(axis_of(axis, rank) for axis in axes)


def _one(length: int | None) -> Ints | None:
    return None if length is None else (length,)


def _on_one_axis(name: str, transform: _Transform) -> PrimitiveDef:
    def kernel(
        x: Array, /, n: int | None = None, dim: int = -1, norm: Scaling | None = None
    ) -> Array:
        return transform.compute(x, _one(n), (dim,), norm)

    def rule(x: Abstract, *, n: int | None, dim: int) -> Abstract:
        return transform.infer(x, _one(n), (dim,))

    return PrimitiveDef(name, kernel, infer=rule)


def _on_axes(name: str, transform: _Transform, usual: Ints | None) -> PrimitiveDef:
    def kernel(
        x: Array,
        /,
        s: Ints | None = None,
        dim: Ints | None = usual,
        norm: Scaling | None = None,
    ) -> Array:
        return transform.compute(x, s, dim, norm)

    def rule(x: Abstract, *, s: Ints | None, dim: Ints | None) -> Abstract:
        return transform.infer(x, s, dim)

    return PrimitiveDef(name, kernel, infer=rule)


def _fourier(name: str, **halves: bool) -> tuple[PrimitiveDef, ...]:
    """For one axis, for two, and for any number."""
    transform = _Transform(f"{name.lower()}n", **halves)
    return (
        _on_one_axis(name, transform),
        _on_axes(f"{name}2", transform, (-2, -1)),
        _on_axes(f"{name}N", transform, None),
    )


fft, fft2, fftn = _fourier("FFT")
ifft, ifft2, ifftn = _fourier("IFFT")
rfft, rfft2, rfftn = _fourier("RFFT", gives_half=True)
irfft, irfft2, irfftn = _fourier("IRFFT", takes_half=True)
hfft, hfft2, hfftn = _fourier("HFFT", takes_half=True)
ihfft, ihfft2, ihfftn = _fourier("IHFFT", gives_half=True)


def _cosine(name: str) -> tuple[PrimitiveDef, PrimitiveDef]:
    """MindSpore has type 2 only, and takes no `norm` for `ORTHO`."""
    transform = _Transform(f"{name.lower()}n", cosine=True)

    def on_axes(
        x: Array,
        /,
        type: int = 2,
        s: Ints | None = None,
        axes: Ints | None = None,
        norm: Scaling | None = None,
    ) -> Array:
        if type != 2:
            raise PrimitiveError(f"only type 2 exists, not {type}")
        return transform.compute(x, s, axes, Scaling.ORTHO if norm is None else norm)

    def on_axes_rule(x: Abstract, *, s: Ints | None, axes: Ints | None) -> Abstract:
        return transform.infer(x, s, axes)

    def on_axis(
        x: Array,
        /,
        type: int = 2,
        n: int | None = None,
        axis: int = -1,
        norm: Scaling | None = None,
    ) -> Array:
        return on_axes(x, type, _one(n), (axis,), norm)

    def on_axis_rule(x: Abstract, *, n: int | None, axis: int) -> Abstract:
        return transform.infer(x, _one(n), (axis,))

    return (
        PrimitiveDef(name, on_axis, infer=on_axis_rule),
        PrimitiveDef(f"{name}N", on_axes, infer=on_axes_rule),
    )


dct, dctn = _cosine("DCT")
idct, idctn = _cosine("IDCT")


def _sized(
    signal_ndim: int, inverse: bool, real: bool, onesided: bool, signal_sizes: Ints
) -> tuple[_Transform, Ints | None, Ints]:
    """The transform, lengths and axes that `FFTWithSize`'s options stand for."""
    half = real and onesided
    function = "i" * inverse + "r" * half + "fftn"
    transform = _Transform(function, inverse and real, half and not inverse)
    lengths = signal_sizes if inverse and half and signal_sizes else None
    return transform, lengths, tuple(range(-signal_ndim, 0))


def _with_size_rule(x: Abstract, **options: Any) -> Abstract:
    del options["norm"]
    transform, lengths, axes = _sized(**options)
    if transform.takes_half and not options["onesided"]:
        lengths = known_shape(x)[axes[0] :]
    return transform.infer(x, lengths, axes)


@primitive("FFTWithSize", infer=_with_size_rule)
def fft_with_size(
    x: Array,
    /,
    signal_ndim: int,
    inverse: bool,
    real: bool,
    norm: Scaling = Scaling.BACKWARD,
    onesided: bool = True,
    signal_sizes: Ints = (),
) -> Array:
    transform, lengths, axes = _sized(
        signal_ndim, inverse, real, onesided, signal_sizes
    )
    return transform.compute(x, lengths, axes, norm)


@primitive("FFTShift", infer=like_first)
def fft_shift(x: Array, /, dim: Ints | None = None) -> Array:
    return np.fft.fftshift(x, dim)


@primitive("IFFTShift", infer=like_first)
def ifft_shift(x: Array, /, dim: Ints | None = None) -> Array:
    return np.fft.ifftshift(x, dim)


def _frequencies(name: str, half: bool) -> PrimitiveDef:
    def kernel(n: int, /, d: float = 1.0, dtype: ElementType | None = None) -> Array:
        function = np.fft.rfftfreq if half else np.fft.fftfreq
        return function(integer(n), d).astype(FLOAT32 if dtype is None else dtype)

    def rule(n: Abstract, *, dtype: DType | None) -> Abstract:
        length = size_in(n)
        shape = (length // 2 + 1 if half and length >= 0 else length,)
        return AbstractTensor(FLOAT32 if dtype is None else dtype, shape)

    return PrimitiveDef(name, kernel, infer=rule)


fft_freq = _frequencies("FFTFreq", half=False)
rfft_freq = _frequencies("RFFTFreq", half=True)


@primitive("FFTShapeCopy", infer=with_given_shape)
def fft_shape_copy(dy: Array, shape: Any, /) -> Array:
    """Cuts each axis to its size in `shape`, or fills it up with zeros."""
    result = np.zeros(ints(shape), dy.dtype)
    common = tuple(map(slice, np.minimum(result.shape, dy.shape)))
    result[common] = dy[common]
    return result


@primitive("IRFFTDouble", infer=like_first)
def irfft_double(dy: Array, /, n: int, dim: int = -1) -> Array:
    """Doubles the frequencies whose mirror image a half spectrum leaves out."""
    places = np.arange(int(dy.shape[dim]))
    mirrored = (places > 0) & (places <= n - len(places))
    return np.where(along(mirrored, dim, dy.ndim), 2 * dy, dy)


@primitive("FFTOrtho", infer=like_first)
def fft_ortho(x: Array, /, axes: Ints | None = None, forward: bool = True) -> Array:
    """Applies the factors that make a cosine transform orthogonal."""
    result = x
    for axis in _axes(x.ndim, None, axes):
        length = int(x.shape[axis])
        factors = np.sqrt(np.where(np.arange(length) == 0, 4, 2) * length)
        result = result * along(1 / factors if forward else factors, axis, x.ndim)
    return result.astype(x.dtype)
