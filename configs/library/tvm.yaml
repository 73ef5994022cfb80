# The components of the standard library that Relax has operators for. Any other call is opened: among them the
# norms, whose variance TVM takes as a difference of two means, which cancels.
imports:
  - import numpy as np
  - from tvm.relax import op as R

x-real: &real {types: [f32, f64], batched: equations}
# Along the last axes or none, so that indices are only more leading axes.
x-rows: &rows [{when: x.rank == y.rank}, equations]
x-pointwise: &pointwise {types: [f32, f64], batched: *rows}

definitions:
  max_pool2d: |
    def max_pool2d(x, *window):
        """TVM's drops NaN and gives no -inf, so a second one finds those windows."""
        x = emit(x)
        dtype = str(x.ty.dtype)
        least, one = constant(-np.inf, dtype), constant(1, dtype)
        kind = R.where(R.isnan(x), constant(2, dtype), R.astype(R.greater(x, least), dtype))
        mark = emit(R.nn.max_pool2d(kind, *window))
        y = R.where(R.less(mark, one), least, R.nn.max_pool2d(x, *window))
        return R.where(R.greater(mark, one), constant(np.nan, dtype), y)

ops:
  array.pad:
    <<: *real
    when: mode == "constant" and len(S) > 0 and all(before >= 0) and all(after >= 0) and value == 0
    value: R.nn.pad(x, [[before, after][side][a] for a < len(S), side < 2])

  nn.conv_transpose:
    <<: *real
    when: len(In) == 2 and groups == 1 and dilation == 1
    value: R.add(R.nn.conv2d_transpose(x, weight, stride, padding, output_padding), R.expand_dims(bias, [1, 2]))
  nn.max_pool:
    <<: *real
    when: len(In) == 2 and not ceil_mode
    value: max_pool2d(x, kernel_size, stride, [...padding, ...padding_end], dilation)
  nn.avg_pool:
    <<: *real
    when: len(In) == 2 and not ceil_mode
    value: R.nn.avg_pool2d(x, kernel_size, stride, [...padding, ...padding_end], count_include_pad=count_include_pad)
  nn.adaptive_avg_pool: {<<: *real, when: len(In) == 2, value: "R.nn.adaptive_avg_pool2d(x, output_size)"}
  nn.batch_norm:
    <<: *real
    value: R.nn.batch_norm(x, weight, bias, running_mean, running_var, 1, eps.value, training=false)[0]

  # TVM's maximum drops NaN.
  nn.relu: {<<: *pointwise, value: "R.where(R.isnan(x), x, R.nn.relu(x))"}
  nn.leaky_relu: {<<: *pointwise, value: "R.nn.leakyrelu(x, negative_slope.value)"}
  nn.gelu: {<<: *pointwise, when: approximate == "none", value: R.nn.gelu(x)}
  nn.sigmoid: {<<: *pointwise, call: R.sigmoid}
  nn.silu: {<<: *pointwise, call: R.nn.silu}
  nn.softmax: {<<: *pointwise, value: "R.nn.softmax(x, axis % len(S) - len(S))"}
  nn.log_softmax: {<<: *pointwise, value: "R.nn.log_softmax(x, axis % len(S) - len(S))"}

  linalg.cumsum: {types: [f32, f64, i32, i64], value: "R.cumsum(x, axis % len(S) - len(S), T)", batched: *rows}
