from functools import partial

import numpy as np
import scipy.fft
import scipy.signal

from .case import STEPS, Stream, case, normal

BATCH = {"open_axes": slice(-1)}


def in_blocks(filter_, x):
    """Filters the blocks as the one signal that they are parts of."""
    return np.stack(np.split(filter_(np.concatenate(x, -1)), STEPS, -1))


def filters(rng):
    def lfilter(b, a, x):
        return in_blocks(partial(scipy.signal.lfilter, b, a), x)

    x = normal(rng, STEPS, 2, 5).view(Stream)
    for count in (1, 3, 8):
        yield case("dsp.fir({}, {})", lambda x, taps: lfilter(taps, [1], x), x, normal(rng, count))
    yield case("dsp.lfilter({}, {}, {})", lfilter, normal(rng, 2), np.array([2, -1, 0.5, 0.25]), x)
    yield case("dsp.lfilter({}, {}, {})", lfilter, normal(rng, 4), np.array([1, 0.5]), x[:, 0])
    sos = scipy.signal.butter(6, 0.4, output="sos").astype(np.float32).astype(float)
    yield case("dsp.biquad({}, {}, {})", lfilter, sos[1, :3], sos[1, 3:], x)
    yield case("dsp.sosfilt({}, {})", lambda sos, x: in_blocks(partial(scipy.signal.sosfilt, sos), x), sos, x)


def signals(rng):
    x, h = normal(rng, 2, 9), normal(rng, 4)
    for mode in ("full", "same", "valid"):
        call = f'dsp.convolve({{}}, {{}}, "{mode}")'
        yield case(call, lambda x, h, mode=mode: scipy.signal.convolve(x, h[None], mode), x, h)
    yield case('dsp.convolve({}, {}, "same")', partial(scipy.signal.convolve, mode="same"), h, x[0])
    for name in ("dct", "idct"):
        for norm in ("backward", "ortho"):
            yield case(f'dsp.{name}({{}}, "{norm}")', partial(getattr(scipy.fft, name), norm=norm), x)
    windows = scipy.signal.windows
    yield case("dsp.general_cosine(7, {})", partial(windows.general_cosine, 7), h)
    for name in ("hann", "hamming", "blackman", "bartlett"):
        for size, sym in ((1, True), (6, True), (7, False)):
            call = f"dsp.{name}({size}, {str(sym).lower()}, T={{T}})"
            yield case(call, partial(getattr(windows, name), size, sym))


def fourier(rng):
    def signal(*shape):
        return normal(rng, *shape) + 1j * normal(rng, *shape)

    yield case("dsp.dft({})", np.fft.fft, signal(2, 7))
    # One point, a power of two, mixed factors, and a prime that is too long for the matrix.
    for size in (1, 64, 34, 131):
        yield case("dsp.fft({})", np.fft.fft, signal(2, size), **BATCH)
    yield case("dsp.ifft({})", np.fft.ifft, signal(20), **BATCH)
    yield case("dsp.rfft({}, C={C})", np.fft.rfft, normal(rng, 2, 9), **BATCH)
    yield case("dsp.irfft({}, T={T})", np.fft.irfft, signal(2, 5), **BATCH)
    yield case("dsp.irfft({}, 9, T={T})", partial(np.fft.irfft, n=9), signal(2, 5), **BATCH)
