# The components of the standard library that JAX has operators for. Any other call is opened.
imports:
  - import jax
  - import jax.numpy as jnp
  - from jax import lax

x-any: &any {batched: equations}
x-real: &real {types: [f32, f64], batched: equations}
x-field: &field {types: [f32, f64, c64, c128], batched: equations}
# Along the last axes or none, so that indices are only more leading axes.
x-rows: &rows [{when: x.rank == y.rank}, equations]
x-pointwise: &pointwise {types: [f32, f64], batched: *rows}

definitions:
  mean_inside: |
    def mean_inside(x, size, stride, padding):
        """Returns the mean of each window, in which the padding does not count."""
        window = (1, 1, *size), (1, 1, *stride), ((0, 0), (0, 0), *padding)
        count = lax.reduce_window(jnp.ones_like(x[:1, :1]), 0.0, lax.add, *window)
        return lax.reduce_window(x, 0.0, lax.add, *window) / count

ops:
  array.pad:
    - <<: *any
      when: len(S) > 0 and mode == "constant" and all(before >= 0) and all(after >= 0)
      value: jnp.pad(x, [[before[a], after[a]] for a < len(S)], constant_values=value)
      defaults: {constant_values: 0}
    - <<: *any
      # Releases differ on padding that is longer than its axis.
      when: len(S) > 0 and all(0 <= before < S) and all(0 <= after < S)
      value: jnp.pad(x, [[before[a], after[a]] for a < len(S)], mode)
  array.reshape:
    - {when: x.shape == y.shape, value: equations}
    - {<<: *any, value: x.reshape(y.shape)}
  array.tile: {<<: *any, value: "jnp.tile(x, reps)"}
  array.triu: {<<: *any, value: "jnp.triu(x, k.value)"}
  array.tril: {<<: *any, value: "jnp.tril(x, k.value)"}

  nn.flatten: {<<: *any, value: x.reshape(y.shape)}
  nn.one_hot: {<<: *any, types: [i32, i64], value: "jax.nn.one_hot(ids, num_classes, dtype=bool)"}

  nn.conv: &conv
    - &plain_conv
      <<: *real
      when: len(In) > 0 and bias.value == 0
      value: >
        lax.conv_general_dilated(x, weight, stride, [[padding[a], padding_end[a]] for a < len(In)],
        rhs_dilation=dilation, feature_group_count=groups)
      defaults: {rhs_dilation: 1, feature_group_count: 1}
    - <<: *plain_conv
      when: len(In) > 0
      value: >
        lax.conv_general_dilated(x, weight, stride, [[padding[a], padding_end[a]] for a < len(In)],
        rhs_dilation=dilation, feature_group_count=groups) + bias[:, ...[None for a < len(In)]]
  nn.conv1d: *conv
  nn.conv2d: *conv
  nn.conv3d: *conv
  nn.conv_transpose:
    <<: *plain_conv
    when: len(In) > 0 and groups == 1
    value: >
      lax.conv_general_dilated(x, jnp.flip(weight, range(2, x.rank)).swapaxes(0, 1), [1 for a < len(In)],
      [(dilation * (K - 1) - padding)[a] + [0, output_padding[a]] for a < len(In)],
      lhs_dilation=stride, rhs_dilation=dilation) + bias[:, ...[None for a < len(In)]]

  nn.max_pool:
    <<: *real
    # A dilated window has no gradient.
    when: dilation == 1 and not ceil_mode
    value: >
      lax.reduce_window(x, -inf, lax.max, [1, 1, ...kernel_size], [1, 1, ...stride],
      [[0, 0], [0, 0], ...[[padding[a], padding_end[a]] for a < len(In)]])
  nn.avg_pool:
    - <<: *real
      when: not ceil_mode and (count_include_pad or all(padding + padding_end == 0))
      value: >
        lax.reduce_window(x, 0.0, lax.add, [1, 1, ...kernel_size], [1, 1, ...stride],
        [[0, 0], [0, 0], ...[[padding[a], padding_end[a]] for a < len(In)]]) / prod(kernel_size)
    - <<: *real
      when: not ceil_mode
      value: mean_inside(x, kernel_size, stride, [[padding[a], padding_end[a]] for a < len(In)])
  nn.global_avg_pool: {<<: *real, value: "x.mean(range(2, x.rank))"}
  nn.global_max_pool: {<<: *real, when: all(In > 0), value: "x.max(range(2, x.rank))"}

  nn.relu: {<<: *pointwise, call: jax.nn.relu}
  nn.relu6: {<<: *pointwise, call: jax.nn.relu6}
  nn.leaky_relu: {<<: *pointwise, value: "jax.nn.leaky_relu(x, negative_slope.value)"}
  nn.elu: {<<: *pointwise, value: "jax.nn.elu(x, alpha=alpha.value)", defaults: {alpha: 1}}
  nn.selu: {<<: *pointwise, call: jax.nn.selu}
  nn.gelu: {<<: *pointwise, value: 'jax.nn.gelu(x, approximate=approximate == "tanh")'}
  nn.sigmoid: {<<: *pointwise, call: jax.nn.sigmoid}
  nn.logsigmoid: {<<: *pointwise, call: jax.nn.log_sigmoid}
  nn.softplus:
    - {<<: *pointwise, when: beta == 1, value: jax.nn.softplus(x)}
    - {<<: *pointwise, value: jax.nn.softplus(beta.value * x) / beta.value}
  nn.silu: {<<: *pointwise, call: jax.nn.silu}
  nn.mish: {<<: *pointwise, call: jax.nn.mish}
  nn.softsign: {<<: *pointwise, call: jax.nn.soft_sign}
  nn.hardsigmoid: {<<: *pointwise, call: jax.nn.hard_sigmoid}
  nn.hardswish: {<<: *pointwise, call: jax.nn.hard_swish}
  nn.softmax: {<<: *pointwise, value: "jax.nn.softmax(x, axis=axis % len(S) - len(S))", defaults: {axis: -1}}
  nn.log_softmax: {<<: *pointwise, value: "jax.nn.log_softmax(x, axis=axis % len(S) - len(S))", defaults: {axis: -1}}

  # JAX's takes its softmax in f32, and gives no zeros for a query with no key.
  nn.scaled_dot_product_attention:
    <<: *any
    types: f32
    when: >
      y.rank == 4 and query.shape == y.shape and key.shape == value.shape and key.shape[:2] == y.shape[:2]
      and attn_mask.value == true and bias.value == 0
    value: >
      jax.nn.dot_product_attention(query.swapaxes(1, 2), key.swapaxes(1, 2), value.swapaxes(1, 2),
      scale=scale.value, is_causal=is_causal).swapaxes(1, 2)
    defaults: {is_causal: false, scale: E ** -0.5}

  linalg.matmul: {<<: *field, operator: "@"}
  linalg.transpose: {<<: *any, value: a.mT}
  linalg.norm: {<<: *real, value: "jnp.linalg.norm(x, ord=ord.value, axis=-1)", defaults: {ord: 2}}
  linalg.cholesky: {<<: *field, value: "jnp.linalg.cholesky(a, symmetrize_input=false)"}
  linalg.solve: {<<: *field, call: jnp.linalg.solve}
  linalg.solve_triangular:
    <<: *field
    value: jax.scipy.linalg.solve_triangular(a, b, lower=lower, unit_diagonal=unit_diagonal)
    defaults: {lower: false, unit_diagonal: false}
  linalg.inv: {<<: *field, call: jnp.linalg.inv}
  linalg.det: {<<: *field, call: jnp.linalg.det}
  linalg.cumsum: {types: [f32, f64, integer, complex], value: "jnp.cumsum(x, axis % len(S) - len(S), T)", batched: *rows}
  # Positions in 64 bits compile only where the caller of `jit` enables 64 bits too.
  linalg.argsort:
    value: jnp.argsort(x, axis=axis % len(S) - len(S), descending=descending, dtype=i32).astype(i64)
    defaults: {axis: -1, descending: false}
    batched: [{when: x.rank == index.rank}, equations]
  linalg.sort:
    value: jnp.sort(x, axis=axis % len(S) - len(S), descending=descending)
    defaults: {axis: -1, descending: false}
    batched: *rows

  dsp.convolve: {<<: *real, when: len(S) == 0 and (mode == "full" or N >= K), value: "jnp.convolve(x, h, mode)"}
  dsp.dft: &fft {call: jnp.fft.fft, batched: *rows}
  dsp.fft: *fft
  dsp.ifft: {call: jnp.fft.ifft, batched: *rows}
  dsp.rfft: {<<: *pointwise, when: C.bits == 2 * T.bits, call: jnp.fft.rfft}
  dsp.irfft: {when: T.family == "float" and C.bits == 2 * T.bits, value: "jnp.fft.irfft(x, n)", batched: *rows}
  dsp.dct: {<<: *pointwise, value: "jax.scipy.fft.dct(x, norm=norm)", defaults: {norm: "'backward'"}}
  dsp.idct: {<<: *pointwise, value: "jax.scipy.fft.idct(x, norm=norm)", defaults: {norm: "'backward'"}}

  # What imported models call. The rest of those libraries ends in the components above.
  onnx_math.asinh: {<<: *real, call: jnp.arcsinh}
  onnx_math.acosh: {<<: *real, call: jnp.arccosh}
  onnx_math.atanh: {<<: *real, call: jnp.arctanh}
  onnx_nn.celu: {<<: *real, when: alpha > 0, value: "jax.nn.celu(x, alpha=alpha.value)", defaults: {alpha: 1}}
  onnx_nn.global_average_pool: {<<: *real, value: "x.mean(range(2, x.rank), keepdims=true)"}
  # Its other methods multiply by whole matrices, which would spread one NaN over the image.
  onnx_image.resize:
    <<: *real
    when: >
      mode == "nearest" and aspect == "stretch"
      and (all(y.shape[2:] % x.shape[2:] == 0) and y.shape[:2] == x.shape[:2] if proven(scales.value == 0)
      else all(scales.elements % 1 == 0))
      and (coordinates == "asymmetric" and (rounding == "floor" or rounding == "by_scale")
      or coordinates == "half_pixel" and (rounding == "round_prefer_floor" or rounding == "round_prefer_ceil"))
    value: jax.image.resize(x, y.shape, "nearest")
