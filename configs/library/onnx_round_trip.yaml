# A model that was read from ONNX gets its own operators back. They behave in a runtime as they did before, so
# nothing is added to correct one.
x-any: &any {origin: onnx, batched: equations}
x-single: &single {<<: *any, types: f32}

ops:
  array.argmax: {<<: *single, value: "ArgMax(x, axis=axis, keepdims=keepdims)"}
  array.argmin: {<<: *single, value: "ArgMin(x, axis=axis, keepdims=keepdims)"}
  array.pad:
    <<: *single
    when: >
      len(S) > 0 and (mode == "edge" or mode == "reflect") and all(before >= 0) and all(after >= 0)
      and not any([proven(max(before[a], after[a]) >= max(S[a], 1)) for a < len(S)])
    value: Pad(x, [...before, ...after], mode=mode)
  linalg.matmul: {<<: *single, call: MatMul}
  linalg.topk: {<<: *single, value: "TopK(x, [k], axis=axis, largest=1 if largest else 0)"}

  nn.sigmoid: {<<: *single, call: Sigmoid}
  nn.layer_norm:
    <<: *single
    value: LayerNormalization(x, weight, None if proven(bias.value == 0) else bias, axis=-A, epsilon=eps.value)
  nn.rms_norm: {<<: *single, value: "RMSNormalization(x, weight, axis=-A, epsilon=eps.value)"}
  nn.group_norm: {<<: *single, value: "GroupNormalization(x, weight, bias, num_groups=num_groups, epsilon=eps.value)"}
  # With `ceil_mode`, this opset keeps a last window that starts in the padding.
  nn.max_pool:
    - &pool
      <<: *single
      when: >
        1 <= len(In) <= 3 and is_fixed([kernel_size, stride, padding, padding_end])
        and all(padding < kernel_size) and all(padding_end < kernel_size)
        and (not ceil_mode or all(stride + padding_end <= dilation * (kernel_size - 1) + 1)
        or y.shape[2:] == (padding + In + padding_end - dilation * (kernel_size - 1) + stride - 2) // stride + 1)
      value: >
        MaxPool(x, kernel_shape=kernel_size, strides=stride, pads=[...padding, ...padding_end], dilations=dilation,
        ceil_mode=1 if ceil_mode else 0)
      defaults: {strides: 1, pads: 0, dilations: 1, ceil_mode: 0}
    # Padding that depends on a run-time size can be no attribute.
    - <<: *pool
      when: 1 <= len(In) <= 3 and not ceil_mode and is_fixed([kernel_size, stride])
      value: >
        MaxPool(Pad(x, [0, 0, ...padding, 0, 0, ...padding_end], -inf), kernel_shape=kernel_size, strides=stride,
        dilations=dilation)
  nn.avg_pool:
    <<: *pool
    when: >
      ceil_mode and 1 <= len(In) <= 3 and is_fixed([kernel_size, stride, padding, padding_end])
      and all(padding < kernel_size) and all(stride + padding_end <= kernel_size)
      and (not count_include_pad or all(padding + padding_end == 0))
    value: AveragePool(x, kernel_shape=kernel_size, strides=stride, pads=[...padding, ...padding_end], ceil_mode=1)
  nn.scaled_dot_product_attention:
    <<: *single
    when: >
      y.rank == 4 and query.shape[:2] == y.shape[:2] and key.shape[:2] == y.shape[:2] and value.shape[:2] == y.shape[:2]
      and attn_mask.value == true and scale > 0 and (bias.value == 0 or not is_causal)
    value: >
      Attention(query, key, value, None if proven(bias.value == 0) else bias, is_causal=1 if is_causal else 0,
      scale=scale.value)

  onnx_math.asinh: {<<: *single, call: Asinh}
  onnx_math.acosh: {<<: *single, call: Acosh}
  onnx_math.atanh: {<<: *single, call: Atanh}
  onnx_math.gemm:
    <<: *single
    value: >
      Gemm(a, b, None if proven(c.value == 0) else c, alpha=alpha.value, beta=beta.value, transA=1 if transpose_a else 0,
      transB=1 if transpose_b else 0)
    defaults: {alpha: 1, beta: 1, transA: 0, transB: 0}

  onnx_array.flatten: {<<: *single, value: "Flatten(x, axis=axis)"}
  onnx_array.depth_to_space: {<<: *single, value: 'DepthToSpace(x, blocksize=size, mode="CRD" if channels_first else "DCR")'}
  onnx_array.space_to_depth: {<<: *single, value: "SpaceToDepth(x, blocksize=size)"}
  onnx_array.gather_elements: {<<: *single, value: "GatherElements(x, index, axis=axis)"}
  onnx_array.gather_nd: {<<: *any, when: I == i64, value: "GatherND(x, index, batch_dims=batch_dims)"}
  onnx_array.scatter_elements: {<<: *single, value: "ScatterElements(x, index, updates, axis=axis, reduction=reduction)"}
  onnx_array.scatter_nd: {<<: *single, when: I == i64 and reduction == "none", value: "ScatterND(x, index, updates)"}

  onnx_nn.celu: {<<: *single, value: "Celu(x, alpha=alpha.value)"}
  onnx_nn.prelu: {<<: *single, call: PRelu}
  onnx_nn.hardmax: {<<: *single, value: "Hardmax(x, axis=axis)"}
  onnx_nn.lp_norm: {<<: *single, value: "LpNormalization(x, axis=axis, p=p)"}
  onnx_nn.average_pool:
    <<: *single
    when: >
      1 <= len(In) <= 3 and not is_fixed(In) and (auto_pad == "SAME_UPPER" or auto_pad == "SAME_LOWER")
      and not ceil_mode and dilations == 1 and all(strides <= kernel_shape)
    value: >
      AveragePool(x, kernel_shape=kernel_shape, strides=strides, auto_pad=auto_pad,
      count_include_pad=1 if count_include_pad else 0)
  onnx_nn.global_average_pool: {<<: *single, when: len(In) > 0, call: GlobalAveragePool}
  onnx_nn.global_max_pool: {<<: *single, when: len(In) > 0, call: GlobalMaxPool}
  onnx_nn.local_response_norm:
    <<: *single
    when: size % 2 == 1 and len(S) == 2
    value: LRN(x, size=size, alpha=alpha.value, beta=beta.value, bias=bias.value)
  # ONNX Runtime blends only along the last two or three axes.
  onnx_image.resize:
    <<: *single
    when: >
      (mode == "nearest" or y.shape[:2] == x.shape[:2] and (x.rank == 4 or x.rank == 5 and mode == "linear"))
      and aspect == "stretch" and coordinates != "tf_crop_and_resize" and coordinates != "tf_half_pixel_for_nn"
      and (mode != "nearest" or rounding != "by_scale" or all(scales.elements >= 1))
    value: >
      Resize(x, None, None if proven(scales.value == 0) else scales, sizes if proven(scales.value == 0) else None,
      axes=None if axes == range(x.rank) else axes % x.rank, mode=mode, coordinate_transformation_mode=coordinates,
      nearest_mode="floor" if rounding == "by_scale" else rounding, cubic_coeff_a=cubic_a.value,
      exclude_outside=1 if exclude_outside else 0, antialias=1 if antialias else 0)
    defaults: {cubic_coeff_a: -0.75, exclude_outside: 0, antialias: 0}

  # ONNX Runtime has none of these with the batch first.
  onnx_recurrent.rnn: &recurrent
    <<: *single
    when: not batch_first
    call: RNN
    args: [x, w, r, None if proven(b.value == 0) else b, None, None if proven(initial_h.value == 0) else initial_h]
    kwargs: &layer {hidden_size: H, direction: direction}
  onnx_recurrent.gru:
    {<<: *recurrent, call: GRU, kwargs: {<<: *layer, linear_before_reset: 1 if linear_before_reset else 0}}
  onnx_recurrent.lstm:
    <<: *recurrent
    call: LSTM
    args:
      [x, w, r, None if proven(b.value == 0) else b, None, None if proven(initial_h.value == 0) else initial_h,
       None if proven(initial_c.value == 0) else initial_c]
  # Only with the activations that take no `alpha` or `beta`.
  onnx_recurrent.layer:
    - <<: *single
      when: >
        cell == "LSTM" and not batch_first and (lengths.rank == 0 or lengths.type == i32)
        and all([any([f, g, h, back_f, back_g, back_h][n] == ["Sigmoid", "Tanh", "Relu"]) for n < 6])
      value: >
        LSTM(x, w, r, b, lengths if lengths.rank > 0 else None, initial_h, initial_c,
        peepholes if peepholes.rank > 0 else None, hidden_size=H, direction=direction,
        activations=[f, g, h, back_f, back_g, back_h][:3 * D], clip=None if limit == inf else limit.value,
        input_forget=1 if input_forget else None)
    - <<: *single
      when: >
        cell == "GRU" and not batch_first and (lengths.rank == 0 or lengths.type == i32)
        and all([any([f, g, back_f, back_g][n] == ["Sigmoid", "Tanh", "Relu"]) for n < 4])
      value: >
        [initial_c if n == 2 else GRU(x, w, r, b, lengths if lengths.rank > 0 else None, initial_h, hidden_size=H,
        direction=direction, activations=[f, g, back_f, back_g][:2 * D], clip=None if limit == inf else limit.value,
        linear_before_reset=1 if linear_before_reset else 0)[n] for n < 3]
