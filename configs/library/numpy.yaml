# The components of the standard library that NumPy has functions for. Any other call is opened.
imports:
  - import numpy as np

x-any: &any {batched: equations}
x-real: &real {types: [f32, f64], batched: equations}
x-field: &field {types: [f32, f64, c64, c128], batched: equations}
# Along the last axes, so that indices are only more leading axes.
x-rows: &rows [{when: x.rank == y.rank}, equations]

ops:
  array.pad:
    - <<: *any
      when: len(S) > 0 and mode == "constant" and all(before >= 0) and all(after >= 0)
      value: np.pad(x, [[before[a], after[a]] for a < len(S)], constant_values=value)
      defaults: {constant_values: 0}
    - <<: *any
      # Releases differ on padding that is longer than its axis.
      when: len(S) > 0 and all(0 <= before < S) and all(0 <= after < S)
      value: np.pad(x, [[before[a], after[a]] for a < len(S)], mode)
  array.reshape:
    - {when: x.shape == y.shape, value: equations}
    - {<<: *any, value: x.reshape(y.shape)}
  nn.flatten: {<<: *any, value: x.reshape(y.shape)}

  linalg.matmul: {<<: *field, operator: "@"}
  linalg.transpose: {<<: *any, value: "a.swapaxes(-1, -2)"}
  linalg.norm: {<<: *real, value: "np.linalg.norm(x, ord=ord.value, axis=-1)", defaults: {ord: 2}}
  linalg.cholesky: {<<: *field, call: np.linalg.cholesky}
  linalg.solve: {<<: *field, call: np.linalg.solve}
  linalg.inv: {<<: *field, call: np.linalg.inv}
  linalg.det: {<<: *field, call: np.linalg.det}
  linalg.cumsum: {value: "np.cumsum(x, axis % len(S) - len(S), T)", batched: *rows}
  linalg.argsort:
    - &ascending
      when: not descending
      value: np.argsort(x, axis % len(S) - len(S), kind="stable")
      batched: [{when: x.rank == index.rank}, equations]
    # Read backwards, the ascending order of the reversed elements descends, with equals in their own order.
    - <<: *ascending
      when: descending
      value: >
        S[axis] - 1 - np.flip(np.argsort(np.flip(x, axis % len(S) - len(S)), axis % len(S) - len(S), kind="stable"),
        axis % len(S) - len(S))
  linalg.sort: {when: not descending, value: 'np.sort(x, axis % len(S) - len(S), kind="stable")', batched: *rows}

  dsp.convolve: {<<: *real, when: len(S) == 0 and (mode == "full" or N >= K), value: "np.convolve(x, h, mode)"}
  dsp.dft: &fft {call: np.fft.fft, batched: *rows}
  dsp.fft: *fft
  dsp.ifft: {call: np.fft.ifft, batched: *rows}
  dsp.rfft: {types: [f32, f64], when: C.bits == 2 * T.bits, call: np.fft.rfft, batched: *rows}
  dsp.irfft: {when: T.family == "float" and C.bits == 2 * T.bits, value: "np.fft.irfft(x, n)", batched: *rows}
  dsp.hann: {<<: *real, when: sym, value: np.hanning(N).astype(T)}
  dsp.hamming: {<<: *real, when: sym, value: np.hamming(N).astype(T)}
  dsp.blackman: {<<: *real, when: sym, value: np.blackman(N).astype(T)}
  dsp.bartlett: {<<: *real, when: sym, value: np.bartlett(N).astype(T)}
