# The components of the standard library that TensorFlow has operators for. Any other call is opened.
imports:
  - import tensorflow as tf

x-any: &any {batched: equations}
x-real: &real {types: [f32, f64], batched: equations}
x-field: &field {types: [f32, f64, c64, c128], batched: equations}
# Along the last axes or none, so that indices are only more leading axes.
x-rows: &rows [{when: x.rank == y.rank}, equations]
x-pointwise: &pointwise {types: [f32, f64], batched: *rows}

definitions:
  max_pool2d: |
    def max_pool2d(x, size, strides, padding):
        def pool(image):
            return tf.nn.max_pool2d(image, size, strides, [[0, 0], *padding, [0, 0]])

        # The operator drops NaN and gives no -inf, so a second one finds those windows.
        x = tf.transpose(x, [0, 2, 3, 1])
        is_nan = tf.cast(tf.math.is_nan(x), x.dtype)
        mark = pool(2 * is_nan + tf.cast(x > -float("inf"), x.dtype))
        y = tf.where(mark > 0, pool(x), -float("inf"))
        return tf.transpose(tf.where(mark > 1, float("nan"), y), [0, 3, 1, 2])

ops:
  array.pad:
    <<: *real
    when: mode == "constant" and 0 < len(S) <= 6 and all(before >= 0) and all(after >= 0)
    value: tf.pad(x, [[before[a], after[a]] for a < len(S)], constant_values=value)
    defaults: {constant_values: 0}

  nn.max_pool:
    <<: *any
    types: f32
    when: len(In) == 2 and dilation == 1 and not ceil_mode and all(padding < kernel_size) and all(padding_end < kernel_size)
    value: max_pool2d(x, kernel_size, stride, [[padding[a], padding_end[a]] for a < 2])
  nn.avg_pool:
    <<: *any
    types: f32
    when: len(In) == 2 and not ceil_mode and (count_include_pad or all(padding + padding_end == 0))
    value: >
      tf.transpose(tf.nn.avg_pool2d(tf.pad(tf.transpose(x, [0, 2, 3, 1]),
      [[0, 0], ...[[padding[a], padding_end[a]] for a < 2], [0, 0]]), kernel_size, stride, "VALID"), [0, 3, 1, 2])

  nn.relu: {<<: *pointwise, call: tf.nn.relu}
  nn.relu6: {<<: *pointwise, call: tf.nn.relu6}
  # Its slope is an attribute, which holds only f32.
  nn.leaky_relu: {<<: *pointwise, types: f32, value: "tf.nn.leaky_relu(x, negative_slope.value)"}
  nn.elu: {<<: *pointwise, when: alpha == 1, value: tf.nn.elu(x)}
  nn.selu: {<<: *pointwise, call: tf.nn.selu}
  nn.gelu: {<<: *pointwise, types: f32, value: 'tf.nn.gelu(x, approximate=approximate == "tanh")', defaults: {approximate: false}}
  nn.sigmoid: {<<: *pointwise, call: tf.sigmoid}
  nn.logsigmoid: {<<: *pointwise, call: tf.math.log_sigmoid}
  nn.softplus: {<<: *pointwise, when: beta == 1, value: tf.nn.softplus(x)}
  nn.silu: {<<: *pointwise, call: tf.nn.silu}
  nn.softsign: {<<: *pointwise, call: tf.nn.softsign}
  nn.softmax: {<<: *pointwise, value: "tf.nn.softmax(x, axis=axis % len(S) - len(S))", defaults: {axis: -1}}
  nn.log_softmax: {<<: *pointwise, value: "tf.nn.log_softmax(x, axis=axis % len(S) - len(S))", defaults: {axis: -1}}

  linalg.cholesky: {<<: *field, call: tf.linalg.cholesky}
  linalg.solve:
    - {<<: *field, when: len(R) == 1, call: tf.linalg.solve}
    - {<<: *field, value: "tf.linalg.solve(a, b[:, None])[:, 0]"}
  linalg.solve_triangular:
    - {<<: *field, when: len(R) == 1 and not unit_diagonal, value: "tf.linalg.triangular_solve(a, b, lower=lower)"}
    - {<<: *field, when: not unit_diagonal, value: "tf.linalg.triangular_solve(a, b[:, None], lower=lower)[:, 0]"}
  linalg.inv: {<<: *field, call: tf.linalg.inv}
  linalg.det: {<<: *field, call: tf.linalg.det}
  linalg.cumsum: {types: [f32, f64, i32, i64, complex], value: "tf.cumsum(x, axis % len(S) - len(S))", batched: *rows}
  # It gives NaN no place.
  linalg.argsort:
    <<: *any
    types: [i32, i64]
    # The complement reverses the order, and unlike the negative cannot overflow.
    value: tf.cast(tf.argsort(x if descending else tf.bitwise.invert(x), axis, "DESCENDING", stable=true), i64)

  dsp.dft: &fft {call: tf.signal.fft, batched: *rows}
  dsp.fft: *fft
  dsp.ifft: {call: tf.signal.ifft, batched: *rows}
  dsp.rfft: {<<: *pointwise, when: C.bits == 2 * T.bits, call: tf.signal.rfft}
  dsp.irfft: {when: T.family == "float" and C.bits == 2 * T.bits, value: "tf.signal.irfft(x, [n])", batched: *rows}
  dsp.dct: {<<: *pointwise, when: N > 0, value: 'tf.signal.dct(x, norm="ortho" if norm == "ortho" else None)'}
  dsp.hann: {<<: *real, when: sym, value: "tf.signal.hann_window(N, periodic=false, dtype=T)"}
  dsp.hamming: {<<: *real, when: sym, value: "tf.signal.hamming_window(N, periodic=false, dtype=T)"}
