doc: >
  Signal processing along the last axis, as in `scipy.signal` and `scipy.fft`. The filters are streaming: each instance
  starts at rest, and carries on where its last block ended.
import: [array]
components:
  # Filters

  convolve:
    doc: >
      The convolution of each signal with `h`. `mode` is "full", "same" for the middle `N` samples of that, or "valid" for those
      that need no padding.
    args:
      - x: input T[...S, N]
      - h: input T[K]
      - mode: param str = "full"
      - y: output T[...S, Out]
    let:
      - Before = K - 1 if mode == "full" else K // 2 if mode == "same" else 0
      - After = K - 1 if mode == "full" else (K - 1) // 2 if mode == "same" else 0
      - Out = Before + N + After - K + 1
      - none = [0 for a < len(S)]
    require:
      - mode == "full" or mode == "same" or mode == "valid"
      - K > 0 and Out > 0
    body:
      - padded = array.pad(x, [...none, Before], [...none, After])
      - y[...i, n] = sum[k < K](padded[...i, n + k] * h[K - 1 - k]) for ...i < S

  fir:
    doc: A finite impulse response filter, `lfilter(taps, [1], x)` with no loop over the samples.
    args:
      - x: input T[..., N]
      - taps: input T[K]
      - y: output T[..., N]
    locals:
      - history: state T[..., K - 1]
    body:
      - line = array.concat(history, x, axis=-1)
      - y[..., n] = sum[k < K](line[..., n + k] * taps[K - 1 - k])
      - history = line[..., N:]

  lfilter:
    doc: The filter whose transfer function is `b / a`, in transposed direct form II.
    args:
      - b: input T[Nb]
      - a: input T[Na]
      - x: input T[..., N]
      - y: output T[..., N]
    let:
      - Order = max(Nb, Na, 2) - 1
    locals:
      - z: state T[..., Order]
    require:
      - Nb > 0 and Na > 0
    body:
      - forward = array.pad(b, [0], [Order + 1 - Nb]) / a[0]
      - feedback = array.pad(a, [0], [Order + 1 - Na]) / a[0]
      - for: n < N
        do:
          - out = forward[0] * x[..., n] + z[..., 0]
          - z[..., k] = forward[k + 1] * x[..., n] - feedback[k + 1] * out + (z[..., k + 1] if k + 1 < Order else 0)
              for k < Order
          - y[..., n] = out

  biquad:
    doc: An `lfilter` of the second order.
    args:
      - b: input T[3]
      - a: input T[3]
      - x: input T[..., N]
      - y: output T[..., N]
    body:
      - y = lfilter(b, a, x)

  sosfilt:
    doc: A chain of second-order sections, each a row `[b0, b1, b2, a0, a1, a2]`. It stays accurate at orders where `lfilter` does not.
    args:
      - sos: input T[Sections, 6]
      - x: input T[..., N]
      - y: output T[..., N]
    body:
      - y = x
      - for: s < Sections
        unroll: true
        do:
          - section: y = lfilter(sos[s, :3], sos[s, 3:], y)

  # Transforms

  dft:
    doc: The discrete Fourier transform of a complex signal as a matrix product, in `N * N` steps. `N` may be a symbol.
    args: &complex_args
      - x: input T[..., N]
      - y: output T[..., N]
    let: &complex_type
      - is_complex = imag(T(1j)) == 1
    locals:
      - wave: T[N, N]
    require: [is_complex]
    body:
      - wave[n, k] = exp(-2j * pi * (n * k % N) / N)
      - y[..., k] = sum[n](x[..., n] * wave[n, k])

  fft:
    doc: The discrete Fourier transform of a complex signal of any fixed length, in the order of `N log N` steps.
    args: *complex_args
    let:
      - is_complex = imag(T(1j)) == 1
      - Radix = max[1 <= r <= 16 if N % r == 0](r)
    require:
      - is_complex
      - N > 0
    body:
      - if: N <= 16 or (Radix == 1 and N <= 128)
        then:
          - y = dft(x)
        else:
          - if: Radix > 1
            then:
              - y = _cooley_tukey(x, Radix)
            else:
              - y = _bluestein(x)

  _cooley_tukey:
    doc: The transform of length `Radix * M` from `M` transforms of length `Radix`, and `Radix` of length `M`.
    args:
      - x: input T[..., Radix * M]
      - Radix: param i64
      - y: output T[..., Radix * M]
    let:
      - N = Radix * M
    locals:
      - twiddle: T[M, Radix]
    body:
      - twiddle[m, k] = exp(-2j * pi * m * k / N)
      - strided[..., m, r] = x[..., M * r + m] for m < M, r < Radix
      - turned = dft(strided) * twiddle
      - rows[..., k, m] = turned[..., m, k]
      - spectra = fft(rows)
      - y[..., Radix * m + k] = spectra[..., k, m]

  _bluestein:
    doc: The transform of a length with no small factor, as a convolution with a chirp over a power of two.
    args: *complex_args
    let:
      - Padded = 1 << (64 - clz(2 * N - 2))
    locals:
      - chirp: T[N]
      - signal: T[..., Padded]
      - kernel: T[Padded]
    body:
      - chirp[n] = exp(-1j * pi * (n * n % (2 * N)) / N)
      - signal[..., :N] = x * chirp
      - kernel[:N] = conj(chirp)
      - kernel[Padded - n] = conj(chirp[n]) for 1 <= n < N
      - y = ifft(fft(signal) * fft(kernel))[..., :N] * chirp

  ifft:
    doc: The inverse of `fft`.
    args: *complex_args
    body:
      - y = conj(fft(conj(x))) / N

  rfft:
    doc: The `fft` of a real signal, less the negative frequencies. It takes the complex type by keyword, as in `C=c64`.
    args:
      - x: input T[..., N]
      - y: output C[..., N // 2 + 1]
    let:
      - is_real = imag(T(1j)) == 0
    require: [is_real]
    body:
      - y = fft(C(x))[..., :N // 2 + 1]

  irfft:
    doc: The real signal of length `n` whose `rfft` is `x`. It takes the real type by keyword, as in `T=f32`.
    args:
      - x: input C[..., K]
      - n: param i64 = 2 * K - 2
      - y: output T[..., n]
    locals:
      - spectrum: C[..., n]
    require:
      - K == n // 2 + 1
    body:
      - spectrum[..., :K] = x
      - spectrum[..., n - k] = conj(x[..., k]) for 1 <= k <= n - K
      - y = real(ifft(spectrum))

  dct:
    doc: The discrete cosine transform of type II, as a matrix product. `norm` is "backward" or "ortho".
    args: &cosine_args
      - x: input T[..., N]
      - norm: param str = "backward"
      - y: output T[..., N]
    locals: &cosine_table
      - basis: T[N, N]
    require: &known_norm
      - norm == "backward" or norm == "ortho"
    body:
      - basis[n, k] = cos(pi * (k * (2 * n + 1) % (4 * N)) / (2 * N))
          * (sqrt((2 if k > 0 else 1) / N) if norm == "ortho" else 2)
      - y[..., k] = sum[n](x[..., n] * basis[n, k])

  idct:
    doc: The inverse of `dct` with the same `norm`.
    args: *cosine_args
    locals: *cosine_table
    require: *known_norm
    body:
      - basis[k, n] = cos(pi * (k * (2 * n + 1) % (4 * N)) / (2 * N))
          * (sqrt((2 if k > 0 else 1) / N) if norm == "ortho" else (1 if k > 0 else 0.5) / N)
      - y[..., n] = sum[k](x[..., k] * basis[k, n])

  # Windows

  general_cosine:
    doc: >
      The window of `N` points that sums cosines with the weights `a`. Every window is symmetric for filter design, or without `sym`
      periodic for spectra.
    args:
      - N: param i64
      - a: input T[K]
      - sym: param bool = true
      - w: output T[N]
    let: &window_period
      - Period = max(N - 1 if sym else N, 1)
    body:
      - w[n] = sum[k](a[k] * cos(k * pi * (2 * n / Period - 1))) if N > 1 else 1

  hann:
    doc: The Hann window. This and the next windows take their type by keyword, as in `T=f32`.
    args: &window_args
      - N: param i64
      - sym: param bool = true
      - w: output T[N]
    body:
      - w = general_cosine(N, T([0.5, 0.5]), sym)

  hamming:
    doc: The Hamming window.
    args: *window_args
    body:
      - w = general_cosine(N, T([0.54, 0.46]), sym)

  blackman:
    doc: The Blackman window.
    args: *window_args
    body:
      - w = general_cosine(N, T([0.42, 0.5, 0.08]), sym)

  bartlett:
    doc: The triangular window that starts at zero.
    args: *window_args
    let: *window_period
    body:
      - w[n] = 1 - abs(2 * n / Period - 1) if N > 1 else 1
