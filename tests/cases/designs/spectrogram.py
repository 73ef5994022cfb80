import numpy as np
from scipy.signal import lfilter, stft


def case(rng):
    x = rng.normal(size=96).astype(np.float32)
    spectra = stft(lfilter([1, -0.97], 1, x), nperseg=32, boundary=None)[2]
    # SciPy divides by the sum of the window.
    return {"inputs": {"x": x}, "expected": {"power": (abs(16 * spectra.T) ** 2).astype(np.float32)}}
