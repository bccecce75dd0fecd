"""Signal processing: windows, short-time spectra and correlation."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..abstract import Abstract, AbstractTensor, Shape
from ..values import FLOAT32, Array, DType
from .common.numbers import as_complex, as_real, floating, widen
from .common.shapes import derive, known_shape, ranked, size_in, tensor
from .definition import PrimitiveDef, primitive
from .options import Choice, ElementType, Number, integer


def _window_rule(length: Abstract, *, dtype: DType) -> Abstract:
    return AbstractTensor(dtype, (size_in(length),))


def _window(shape: Callable[[int], Array], length: Any, periodic: bool) -> Array:
    """A periodic window is a symmetric one without its last point."""
    size = integer(length)
    return np.ones(size) if size < 2 else shape(size + periodic)[:size]


def _fixed_window(name: str, shape: Callable[[int], Array]) -> PrimitiveDef:
    def kernel(
        length: Any, /, *, periodic: bool = True, dtype: ElementType = FLOAT32
    ) -> Array:
        return _window(shape, length, periodic).astype(dtype)

    return PrimitiveDef(name, kernel, infer=_window_rule, prim_func=False)


bartlett_window = _fixed_window("BartlettWindow", np.bartlett)
blackman_window = _fixed_window("BlackmanWindow", np.blackman)

_HAMMING_DTYPES = {0: FLOAT32, 1: np.dtype(np.float16), 11: np.dtype(np.float64)}
"""`HammingWindow` numbers its dtypes as Ascend's graph engine does."""


def _hamming_rule(length: Abstract, *, dtype: int) -> Abstract:
    return _window_rule(length, dtype=_HAMMING_DTYPES[dtype])


@primitive("HammingWindow", infer=_hamming_rule, prim_func=False)
def hamming_window(
    length: Any,
    /,
    *,
    periodic: bool = True,
    alpha: float = 0.54,
    beta: float = 0.46,
    dtype: int = 0,
) -> Array:
    def shape(size: int) -> Array:
        return alpha - beta * np.cos(np.linspace(0, 2 * np.pi, size))

    return _window(shape, length, periodic).astype(_HAMMING_DTYPES[dtype])


def _log_space_rule(*_: Abstract, steps: int, dtype: DType) -> Abstract:
    return AbstractTensor(dtype, (steps,))


@primitive("LogSpace", infer=_log_space_rule, prim_func=False)
def log_space(
    start: Array,
    end: Array,
    /,
    *,
    steps: int = 10,
    base: Number = 10,
    dtype: ElementType = FLOAT32,
) -> Array:
    return np.logspace(float(start), float(end), steps, base=base).astype(dtype)


def _stft_rule(
    x: Abstract,
    window: Abstract,
    *,
    n_fft: int,
    hop_length: int,
    onesided: bool,
    return_complex: bool,
) -> Abstract:
    def shape_of(shape: Shape) -> Shape:
        frames = -1 if shape[-1] < 0 else (shape[-1] - n_fft) // hop_length + 1
        spectra = (*shape[:-1], n_fft // 2 + 1 if onesided else n_fft, frames)
        return spectra if return_complex else (*spectra, 2)

    dtype = as_complex(np.promote_types(tensor(x).dtype, tensor(window).dtype))
    return derive(shape_of, x, dtype if return_complex else as_real(dtype))


@primitive("STFT", infer=_stft_rule, prim_func=False)
def stft(
    x: Array,
    window: Array,
    /,
    *,
    n_fft: int,
    hop_length: int,
    win_length: int,
    normalized: bool,
    onesided: bool,
    return_complex: bool,
) -> Array:
    """The short-time Fourier transform, with a column for each frame."""
    missing = n_fft - win_length
    window = np.pad(window, (missing // 2, missing - missing // 2))
    frames = np.lib.stride_tricks.sliding_window_view(x, n_fft, -1)[
        ..., ::hop_length, :
    ]
    frames = frames * window
    spectra = np.fft.fft(frames, norm="ortho" if normalized else "backward")
    spectra = spectra[..., : n_fft // 2 + 1] if onesided else spectra
    spectra = spectra.swapaxes(-1, -2).astype(as_complex(frames.dtype))
    return (
        spectra
        if return_complex
        else np.stack([np.real(spectra), np.imag(spectra)], -1)
    )


class Extent(Choice):
    """Which shifts a correlation covers."""

    SAME = 1
    VALID = 2
    FULL = 3


def _correlation_dtype(dtype: DType) -> DType:
    return np.dtype(np.float64) if dtype == np.int64 else floating(dtype)


def _correlate_rule(a: Abstract, v: Abstract, *, pad_mode: Extent) -> Abstract:
    def shape_of(a: Shape, v: Shape) -> Shape:
        short, long = sorted(a + v)
        more = {Extent.SAME: 0, Extent.VALID: 1 - short, Extent.FULL: short - 1}
        return (-1 if short < 0 else long + more[pad_mode],)

    a, v = ranked(a, 1), ranked(v, 1)
    shape = shape_of(known_shape(a), known_shape(v))
    return AbstractTensor(_correlation_dtype(a.dtype), shape)


@primitive("Correlate", infer=_correlate_rule)
def correlate(a: Array, v: Array, /, pad_mode: Extent = Extent.VALID) -> Array:
    dtype = _correlation_dtype(a.dtype)
    mode: Any = pad_mode.name.lower()
    a, v = widen(a.astype(dtype)), widen(v.astype(dtype))
    return np.correlate(a, v, mode).astype(dtype)
