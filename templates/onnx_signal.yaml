doc: >
  ONNX's signal operators. The last axis of a signal or a spectrum holds the real part, and the imaginary part if it has
  size 2.
import: [array, dsp]
components:
  dft:
    doc: >
      The Fourier transform along `axis`, of the signal cut or padded to `length`. `onesided` leaves out the negative
      frequencies: of the result, or with `inverse` of `x`, whose signal is then real.
    args:
      - x: input T[...S, Parts]
      - axis: param i64 = -2
      - inverse: param bool = false
      - onesided: param bool = false
      - length: param i64 = 2 * S[axis % (len(S) + 1)] - 2 if inverse and onesided else S[axis % (len(S) + 1)]
      - y: output T[...Before, Out, ...After, 1 if gives_real else 2]
    let:
      - Axis = axis % (len(S) + 1)
      - Before = [S[a] for a < Axis]
      - After = [S[a] for Axis < a < len(S)]
      - Half = length // 2 + 1
      - gives_real = inverse and onesided
      - Kept = min(S[Axis], Half if gives_real else length)
      - Out = Half if onesided and not inverse else length
    require:
      - -len(S) - 1 <= axis < len(S) and axis != -1
      - Parts == 1 or Parts == 2
      - length > 0
    body:
      - wide = f32(x) if bit_width(T) < 32 else x
      - line[...i, ...j, k] = complex(wide[...i, k, ...j, 0], wide[...i, k, ...j, 1] if Parts == 2 else 0) if k < Kept else 0
          for ...i < Before, ...j < After, k < length
      - if: gives_real
        then:
          # Each frequency also stands for its mirror image, whose part in the real signal is the same.
          - line[..., k] *= 2 for 1 <= k < (length + 1) // 2
      - if: inverse
        then:
          - result = conj(_transform(conj(line))) / length
        else:
          - result = _transform(line)
      - y[...i, k, ...j, p] = real(result[...i, ...j, k]) if p == 0 else imag(result[...i, ...j, k])
          for ...i < Before, ...j < After, k < Out

  _transform:
    doc: The fast transform where the length is fixed, which a bound far below any symbol's shows, and else the plain one.
    args:
      - x: input C[..., N]
      - y: output C[..., N]
    body:
      - if: proven(N < 2 ** 31)
        then:
          - y = dsp.fft(x)
        else:
          - y = dsp.dft(x)

  stft:
    doc: The `dft` of each frame of `length` samples times `window`. The frames are `step` apart.
    args:
      - x: input T[B, N, ...Parts]
      - step: param i64
      - length: param i64
      - window: input T[length] = 1
      - onesided: param bool = true
      - y: output
    let:
      - Frames = (N - length) // step + 1
    require:
      - step > 0 and len(Parts) <= 1
    body:
      # Exporters leave out the last axis of a real signal.
      - samples = array.reshape(x, [B, N, prod(Parts)])
      - frames[n, f, k, p] = samples[n, step * f + k, p] * window[k] for f < Frames
      - y = dft(frames, onesided=onesided)

  window:
    doc: The window of `N` points that sums cosines with the weights `a`. A periodic one starts at an end even if `N` is 1.
    args:
      - N: param i64
      - a: input f64[K]
      - periodic: param bool = true
      - w: output f64[N]
    body:
      - w = dsp.general_cosine(N + 1, a)[:N] if periodic else dsp.general_cosine(N, a)

  mel_weights:
    doc: >
      The matrix that takes a one-sided spectrum to `Bands` triangular bands, which are evenly spaced in mels and have
      their corners at whole bins.
    args:
      - Bands: param i64
      - dft_length: param i64
      - sample_rate: input i64
      - lower_hertz: input f64
      - upper_hertz: input f64
      - y: output f64[dft_length // 2 + 1, Bands]
    body:
      - lower = log1p(lower_hertz / 700)
      - upper = log1p(upper_hertz / 700)
      - hertz[m] = 700 * expm1(lower + m * (upper - lower) / (Bands + 2)) for m < Bands + 2
      - corner = floor((dft_length + 1) * hertz / sample_rate)
      - y[k, m] = 1 if k == corner[m + 1]
          else (k - corner[m]) / (corner[m + 1] - corner[m]) if corner[m] < k < corner[m + 1]
          else (corner[m + 2] - k) / (corner[m + 2] - corner[m + 1]) if corner[m + 1] < k < corner[m + 2]
          else 0
