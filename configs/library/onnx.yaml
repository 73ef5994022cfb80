# The components of the standard library that ONNX has operators for, in the types for which ONNX Runtime computes
# them as the equations do. Any other call is opened.
x-any: &any {batched: equations}
x-single: &single {types: f32, batched: equations}
x-real: &real {types: [f32, f64], batched: equations}
# Along the last axes or none, so that indices are only more leading axes.
x-rows: &rows [{when: x.rank == y.rank}, equations]
x-pointwise: &pointwise {types: f32, batched: *rows}

ops:
  array.pad:
    <<: *real
    when: mode == "constant" and len(S) > 0 and all(before >= 0) and all(after >= 0)
    value: Pad(x, [...before, ...after], value)
  array.reshape:
    - {when: x.shape == y.shape, value: equations}
    - {<<: *any, types: [bool, integer, float], value: "Reshape(x, y.shape, allowzero=1)"}
  array.take: {<<: *any, types: [bool, integer, float], when: I == i32 or I == i64, value: "Gather(x, index, axis=axis)"}
  array.tile: {<<: *real, when: len(S) > 0, value: "Tile(x, reps)"}
  array.triu: {<<: *real, value: "Trilu(x, k)"}
  array.tril: {<<: *real, value: "Trilu(x, k, upper=0)"}

  nn.linear:
    - {<<: *real, when: x.rank == 2 and bias.value == 0, value: "Gemm(x, weight, transB=1)"}
    - {<<: *real, when: x.rank == 2, value: "Gemm(x, weight, bias, transB=1)"}
  nn.flatten: {<<: *real, when: start_dim == 1, call: Flatten}

  nn.conv: &conv
    <<: *single
    when: 1 <= len(In) <= 3 and is_fixed([padding, padding_end]) and all(padding >= 0) and all(padding_end >= 0)
    value: >
      Conv(x, weight, None if proven(bias.value == 0) else bias, strides=stride, pads=[...padding, ...padding_end],
      dilations=dilation, group=groups)
    defaults: {strides: 1, pads: 0, output_padding: 0, dilations: 1, group: 1}
  nn.conv1d: *conv
  nn.conv2d: *conv
  nn.conv3d: *conv
  nn.conv_transpose:
    <<: *conv
    when: 1 <= len(In) <= 3 and is_fixed([padding, output_padding]) and all(output_padding < stride)
    value: >
      ConvTranspose(x, weight, None if proven(bias.value == 0) else bias, strides=stride, pads=[...padding, ...padding],
      output_padding=output_padding, dilations=dilation, group=groups)

  # ONNX Runtime's MaxPool may drop NaN and -inf, so a second one marks their windows with 2 and 0.
  nn.max_pool:
    <<: *single
    when: &plain_window >
      1 <= len(In) <= 3 and not ceil_mode and is_fixed([kernel_size, stride, padding, padding_end])
      and all(padding < kernel_size) and all(padding_end < kernel_size)
    call: Where
    args:
      - call: Greater
        args:
          - &mark
            call: MaxPool
            args: ["Where(IsNaN(x), tensor(2, T), Where(x > tensor(-inf, T), tensor(1, T), tensor(0, T)))"]
            kwargs: &window
              {kernel_shape: kernel_size, strides: stride, pads: "[...padding, ...padding_end]", dilations: dilation}
          - 1
      - nan
      - call: Where
        args: [{call: Less, args: [*mark, 1]}, -inf, {call: MaxPool, args: [x], kwargs: *window}]
    defaults: {strides: 1, pads: 0, dilations: 1}
  nn.avg_pool:
    <<: *single
    when: *plain_window
    value: >
      AveragePool(x, kernel_shape=kernel_size, strides=stride, pads=[...padding, ...padding_end],
      count_include_pad=1 if count_include_pad else 0)
    defaults: {strides: 1, pads: 0, count_include_pad: 0}
  nn.global_avg_pool: {<<: *single, when: len(In) > 0, value: Flatten(GlobalAveragePool(x))}

  # `epsilon` is always an `f32`.
  nn.batch_norm: {<<: *single, value: "BatchNormalization(x, weight, bias, running_mean, running_var, epsilon=eps.value)"}
  # ONNX Runtime takes the variance from the mean square, which cancels unless the mean is gone.
  nn.layer_norm:
    <<: *single
    when: A > 0
    value: LayerNormalization(x - ReduceMean(x, range(x.rank - A, x.rank)), weight, bias, axis=-A, epsilon=eps.value)
  nn.instance_norm:
    <<: *single
    when: len(S) > 0
    value: InstanceNormalization(x, weight, bias, epsilon=eps.value)

  nn.relu: {<<: *pointwise, types: [f32, f64], call: Relu}
  nn.relu6: {<<: *pointwise, value: "Clip(x, 0, 6)"}
  nn.leaky_relu: {<<: *pointwise, value: "LeakyRelu(x, alpha=negative_slope.value)"}
  nn.prelu: {<<: *single, value: "PRelu(x, Unsqueeze(weight, range(1, x.rank - 1)) if len(S) > 0 else weight)"}
  nn.elu: {<<: *pointwise, value: "Elu(x, alpha=alpha.value)"}
  nn.selu: {<<: *pointwise, call: Selu}
  nn.gelu: {<<: *pointwise, value: "Gelu(x, approximate=approximate)"}
  # ONNX Runtime's Sigmoid has few digits far below 0, and gives 0 from -18 down.
  nn.sigmoid: {<<: *pointwise, value: "Sigmoid(Abs(x)) * Exp(Min(x, 0))"}
  nn.softplus: {<<: *pointwise, when: beta == 1, value: Softplus(x)}
  nn.mish: {<<: *pointwise, call: Mish}
  nn.softsign: {<<: *pointwise, call: Softsign}
  nn.hardsigmoid: {<<: *pointwise, value: "HardSigmoid(x, alpha=1 / 6)"}
  nn.hardswish: {<<: *pointwise, call: HardSwish}
  nn.softmax: {<<: *pointwise, types: [f32, f64], value: "Softmax(x, axis=axis % len(S) - len(S))"}
  nn.log_softmax: {<<: *pointwise, value: "LogSoftmax(x, axis=axis % len(S) - len(S))"}

  # ONNX orders an LSTM's gates input, output, forget, cell, and a GRU's update, reset, new.
  nn.lstm:
    <<: *single
    value: >
      [Squeeze(LSTM(x,
      Reshape(Gather(Reshape(weight_ih, [4, H, In]), [0, 3, 1, 2]), [1, 4 * H, In]),
      Reshape(Gather(Reshape(weight_hh, [4, H, H]), [0, 3, 1, 2]), [1, 4 * H, H]),
      Reshape(Gather(Reshape(Concat(bias_ih, bias_hh, axis=0), [2, 4, H]), [0, 3, 1, 2], axis=1), [1, 8 * H]),
      None, Unsqueeze(h0, [0]), Unsqueeze(c0, [0]), hidden_size=H, direction="reverse" if reverse else "forward")[n],
      [1 if n == 0 else 0]) for n < 3]
  nn.gru:
    <<: *single
    value: >
      [Squeeze(GRU(x,
      Reshape(Gather(Reshape(weight_ih, [3, H, In]), [1, 0, 2]), [1, 3 * H, In]),
      Reshape(Gather(Reshape(weight_hh, [3, H, H]), [1, 0, 2]), [1, 3 * H, H]),
      Reshape(Gather(Reshape(Concat(bias_ih, bias_hh, axis=0), [2, 3, H]), [1, 0, 2], axis=1), [1, 6 * H]),
      None, Unsqueeze(h0, [0]), hidden_size=H, direction="reverse" if reverse else "forward", linear_before_reset=1)[n],
      [1 if n == 0 else 0]) for n < 2]
  nn.rnn:
    <<: *single
    value: >
      [Squeeze(RNN(x, Unsqueeze(weight_ih, [0]), Unsqueeze(weight_hh, [0]), Unsqueeze(Concat(bias_ih, bias_hh, axis=0), [0]),
      None, Unsqueeze(h0, [0]), hidden_size=H, direction="reverse" if reverse else "forward",
      activations=["Relu" if nonlinearity == "relu" else "Tanh"])[n], [1 if n == 0 else 0]) for n < 2]

  linalg.det: {<<: *single, call: Det}
  linalg.cumsum: {types: [f32, f64, i32, i64], value: "CumSum(x, axis % len(S) - len(S))", batched: *rows}
  # TopK gives NaN no place.
  linalg.topk: {<<: *any, types: [i32, i64], value: "TopK(x, [k], axis=axis, largest=1 if largest else 0)"}
  linalg.argsort: {<<: *any, types: [i32, i64], value: "TopK(x, [S[axis]], axis=axis, largest=1 if descending else 0)[1]"}
