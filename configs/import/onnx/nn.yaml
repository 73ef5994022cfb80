# Activations, convolutions, pooling, normalisation, attention and losses.
import: [nn, onnx_attention, onnx_nn]

x-window: &window
  {kernel_shape: optional, strides: optional, pads: optional, dilations: optional, auto_pad: '"NOTSET"'}
x-pool: &pool {<<: *window, kernel_shape: required, ceil_mode: 0}
# Whether the file itself says how much padding there is, and whether both ends have the same.
x-stated: &stated auto_pad == "NOTSET" or auto_pad == "VALID"
x-halves: &halves
  - before = pads[:len(pads) // 2]
  - after = pads[len(pads) // 2:]
x-even: &even (auto_pad == "NOTSET" or auto_pad == "VALID") and (not given(pads) or all(before == after))

ops:
  # Activations

  Relu: {inputs: [X], value: nn.relu(X)}
  LeakyRelu: {inputs: [X], attributes: {alpha: 0.01}, value: "nn.leaky_relu(X, negative_slope=alpha)"}
  PRelu: {inputs: [X, slope], value: "onnx_nn.prelu(X, slope)"}
  Elu: {inputs: [X], attributes: {alpha: 1.0}, value: "nn.elu(X, alpha=alpha)"}
  Selu:
    - &selu
      inputs: [X]
      attributes: {alpha: 1.6732632, gamma: 1.050701}
      when: 1.673263 < alpha < 1.673264 and 1.0507009 < gamma < 1.0507011
      value: nn.selu(X)
    - {<<: *selu, when: true, value: "gamma * nn.elu(X, alpha=alpha)"}
  Celu: {inputs: [X], attributes: {alpha: 1.0}, value: "onnx_nn.celu(X, alpha=alpha)"}
  Gelu: {inputs: [X], attributes: {approximate: '"none"'}, value: "nn.gelu(X, approximate=approximate)"}
  Sigmoid: {inputs: [X], value: nn.sigmoid(X)}
  HardSigmoid:
    - &hard_sigmoid
      inputs: [X]
      attributes: {alpha: 0.2, beta: 0.5}
      when: 0.16666665 < alpha < 0.16666669 and beta == 0.5
      value: nn.hardsigmoid(X)
    - {<<: *hard_sigmoid, when: true, value: "clip(alpha * X + beta, 0, 1)"}
  HardSwish: {inputs: [X], value: nn.hardswish(X)}
  Swish: {inputs: [X], attributes: {alpha: 1.0}, value: nn.silu(X) if alpha == 1 else X * nn.sigmoid(alpha * X)}
  Mish: {inputs: [X], value: nn.mish(X)}
  Softplus: {inputs: [X], value: nn.softplus(X)}
  Softsign: {inputs: [input], value: nn.softsign(input)}
  Shrink:
    inputs: [input]
    attributes: {lambd: 0.5, bias: 0.0}
    value: onnx_nn.shrink(input, lambd=lambd, bias=bias)
  ThresholdedRelu: {inputs: [X], attributes: {alpha: 1.0}, value: X if X > alpha else 0}

  Softmax:
    - &along_axes
      until: 12
      inputs: [input]
      attributes: {axis: 1}
      when: axis != -1
      value: onnx_nn.over_last_axes(input, nn.softmax, axis)
    - &along_axis {inputs: [input], attributes: {axis: -1}, value: "nn.softmax(input, axis=axis)"}
  LogSoftmax:
    - {<<: *along_axes, value: "onnx_nn.over_last_axes(input, nn.log_softmax, axis)"}
    - {<<: *along_axis, value: "nn.log_softmax(input, axis=axis)"}
  Hardmax:
    - {<<: *along_axes, value: "onnx_nn.over_last_axes(input, onnx_nn.hardmax, axis)"}
    - {<<: *along_axis, value: "onnx_nn.hardmax(input, axis=axis)"}

  # Convolutions

  Conv:
    - &conv
      inputs: [X, W, B]
      optional: [B]
      attributes: {<<: *window, group: 1}
      let: *halves
      when: *even
      value: nn.conv(X, W, B, stride=strides, padding=before, dilation=dilations, groups=group)
    - <<: *conv
      when: *stated
      value: nn.conv(X, W, B, stride=strides, padding=before, dilation=dilations, groups=group, padding_end=after)
    - <<: *conv
      when: true
      value: onnx_nn.conv(X, W, B, strides=strides, dilations=dilations, group=group, auto_pad=auto_pad)
  ConvTranspose:
    - &conv_transpose
      <<: *conv
      attributes: {<<: *window, group: 1, output_padding: optional, output_shape: optional}
      when: >
        (auto_pad == "NOTSET" or auto_pad == "VALID") and not given(output_shape)
        and (not given(pads) or all(before == after))
      value: >
        nn.conv_transpose(X, W, B, stride=strides, padding=before, output_padding=output_padding, groups=group,
        dilation=dilations)
    - <<: *conv_transpose
      when: true
      value: >
        onnx_nn.conv_transpose(X, W, B, strides=strides, pads=pads, dilations=dilations, group=group,
        auto_pad=auto_pad, output_padding=output_padding, output_shape=output_shape)
  DeformConv:
    inputs: [X, W, offset, B, mask]
    optional: [B, mask]
    attributes:
      {kernel_shape: optional, strides: optional, pads: optional, dilations: optional, group: 1, offset_group: 1}
    value: >
      onnx_nn.deform_conv(X, W, offset, bias=B, mask=mask, strides=strides, pads=pads, dilations=dilations,
      group=group, offset_group=offset_group)

  # Pooling

  MaxPool:
    - &max_pool
      inputs: [X]
      attributes: {<<: *pool, storage_order: 0}
      let: *halves
      when: used(1) or not (auto_pad == "NOTSET" or auto_pad == "VALID")
      value: >
        onnx_nn.max_pool(X, kernel_shape, strides=strides, pads=pads, dilations=dilations, auto_pad=auto_pad,
        ceil_mode=ceil_mode != 0, column_major=storage_order != 0)
    - <<: *max_pool
      when: *even
      value: >
        nn.max_pool(X, kernel_shape, stride=strides if given(strides) else 1, padding=before, dilation=dilations,
        ceil_mode=ceil_mode != 0)
    - <<: *max_pool
      when: true
      value: >
        nn.max_pool(X, kernel_shape, stride=strides if given(strides) else 1, padding=before, dilation=dilations,
        ceil_mode=ceil_mode != 0, padding_end=after)
  AveragePool:
    - &average_pool
      inputs: [X]
      attributes: {<<: *pool, count_include_pad: 0}
      let: *halves
      when: not (auto_pad == "NOTSET" or auto_pad == "VALID") or (given(dilations) and any(dilations != 1))
      value: >
        onnx_nn.average_pool(X, kernel_shape, strides=strides, pads=pads, dilations=dilations, auto_pad=auto_pad,
        ceil_mode=ceil_mode != 0, count_include_pad=count_include_pad != 0)
    - <<: *average_pool
      when: *even
      value: >
        nn.avg_pool(X, kernel_shape, stride=strides if given(strides) else 1, padding=before, ceil_mode=ceil_mode != 0,
        count_include_pad=count_include_pad != 0 or not given(pads) or all(pads == 0))
    - <<: *average_pool
      when: true
      value: >
        nn.avg_pool(X, kernel_shape, stride=strides if given(strides) else 1, padding=before, ceil_mode=ceil_mode != 0,
        count_include_pad=count_include_pad != 0, padding_end=after)
  LpPool:
    inputs: [X]
    attributes: {<<: *pool, p: 2}
    value: >
      onnx_nn.lp_pool(X, kernel_shape, strides=strides, pads=pads, dilations=dilations, auto_pad=auto_pad,
      ceil_mode=ceil_mode != 0, p=p)
  GlobalAveragePool: {inputs: [X], value: onnx_nn.global_average_pool(X)}
  GlobalMaxPool: {inputs: [X], value: onnx_nn.global_max_pool(X)}
  GlobalLpPool: {inputs: [X], attributes: {p: 2}, value: "onnx_nn.lp_pool(X, shape(X)[2:], p=p)"}
  MaxUnpool:
    inputs: [X, I, output_shape]
    optional: [output_shape]
    attributes: {kernel_shape: required, strides: optional, pads: optional}
    value: onnx_nn.max_unpool(X, I, kernel_shape, strides=strides, pads=pads, output_shape=output_shape)

  # Normalisation

  BatchNormalization:
    - until: 13
      inputs: [X, scale, B, input_mean, input_var]
      attributes: {epsilon: 1e-5, momentum: 0.9, spatial: 1}
      when: output_count > 1
      refuse: training needs opset 14, before which the saved statistics have no agreed meaning
    - &inference
      until: 13
      inputs: [X, scale, B, input_mean, input_var]
      attributes: {epsilon: 1e-5, momentum: 0.9, spatial: 1}
      when: spatial != 0
      value: nn.batch_norm(X, input_mean, input_var, scale, B, eps=epsilon)
    - {<<: *inference, when: true, value: (X - input_mean) * (scale * rsqrt(input_var + epsilon)) + B}
    # From opset 14 the statistics may have a wider type than the data.
    - &mixed_types
      inputs: [X, scale, B, input_mean, input_var]
      attributes: {epsilon: 1e-5, momentum: 0.9, training_mode: 0}
      when: training_mode == 0
      value: cast_like(nn.batch_norm(X, input_mean, input_var, scale, B, eps=epsilon), X)
    - <<: *mixed_types
      when: true
      value: onnx_nn.batch_norm_training(X, scale, B, input_mean, input_var, epsilon=epsilon, momentum=momentum)
  InstanceNormalization:
    inputs: [input, scale, B]
    attributes: {epsilon: 1e-5}
    value: nn.instance_norm(input, scale, B, eps=epsilon)
  LayerNormalization:
    - &layer_norm
      inputs: [X, Scale, B]
      optional: [B]
      attributes: &last_axes {axis: -1, epsilon: 1e-5, stash_type: 1}
      when: not used(1) and not used(2)
      value: onnx_nn.layer_norm(X, Scale, B, axis=axis, epsilon=epsilon)
    - <<: *layer_norm
      when: true
      value:
        - onnx_nn.layer_norm(X, Scale, B, axis=axis, epsilon=epsilon)
        - type(stash_type)(onnx_nn.layer_mean(X, axis=axis))
        - type(stash_type)(onnx_nn.layer_inverse_deviation(X, axis=axis, epsilon=epsilon))
  RMSNormalization: &rms_norm
    inputs: [X, scale]
    attributes: *last_axes
    value: onnx_nn.rms_norm(X, scale, axis=axis, epsilon=epsilon)
  GroupNormalization:
    inputs: [X, scale, bias]
    attributes: {num_groups: required, epsilon: 1e-5, stash_type: 1}
    value: onnx_nn.group_norm(X, scale, bias, num_groups, epsilon=epsilon)
  LpNormalization: {inputs: [input], attributes: {axis: -1, p: 2}, value: "onnx_nn.lp_norm(input, axis=axis, p=p)"}
  MeanVarianceNormalization:
    inputs: [X]
    attributes: {axes: "[0, 2, 3]"}
    value: onnx_nn.mean_variance_norm(X, axes)
  LRN:
    inputs: [X]
    attributes: {size: required, alpha: 1e-4, beta: 0.75, bias: 1.0}
    value: onnx_nn.local_response_norm(X, size, alpha=alpha, beta=beta, bias=bias)

  Dropout:
    - until: 9
      inputs: [data]
      attributes: {ratio: 0.5}
      value:
        - data
        - cast_like(onnx_nn.dropout_mask(data), data)
    - &dropout_inputs
      since: 12
      inputs: [data, ratio, training_mode]
      optional: [ratio, training_mode]
      attributes: {seed: optional}
      when: not given(training_mode) or (literal(training_mode) and not training_mode)
      value: &kept
        - data
        - onnx_nn.dropout_mask(data)
    - since: 12
      inputs: [data, ratio, training_mode]
      when: literal(training_mode) and (not given(ratio) or (literal(ratio) and ratio != 0))
      refuse: in training it drops elements at random; export the model in evaluation mode
    - {<<: *dropout_inputs, when: true, value: "onnx_nn.dropout(data, ratio=ratio, training_mode=training_mode)"}
    - {until: 11, inputs: [data], attributes: {ratio: 0.5}, value: *kept}

  # Attention

  Attention:
    inputs: [Q, K, V, attn_mask, past_key, past_value, nonpad_kv_seqlen]
    optional: [attn_mask, past_key, past_value, nonpad_kv_seqlen]
    attributes:
      {is_causal: 0, scale: optional, softcap: 0.0, q_num_heads: optional, kv_num_heads: optional,
       qk_matmul_output_mode: 0, softmax_precision: optional}
    value: >
      onnx_attention.attention(Q, K, V, mask=attn_mask, past_key=past_key, past_value=past_value,
      key_lengths=nonpad_kv_seqlen, is_causal=is_causal != 0, scale=scale, softcap=softcap, q_num_heads=q_num_heads,
      kv_num_heads=kv_num_heads, stage=qk_matmul_output_mode)
  RotaryEmbedding:
    - &rotary
      inputs: [X, cos_cache, sin_cache, position_ids]
      optional: [position_ids]
      attributes: {interleaved: 0, num_heads: optional, rotary_embedding_dim: 0}
      when: given(position_ids)
      value: >
        onnx_attention.rotary_embedding(X, nn.embedding(position_ids, cos_cache), nn.embedding(position_ids, sin_cache),
        interleaved=interleaved != 0, num_heads=num_heads, rotary_dim=rotary_embedding_dim)
    - <<: *rotary
      when: true
      value: >
        onnx_attention.rotary_embedding(X, cos_cache, sin_cache, interleaved=interleaved != 0, num_heads=num_heads,
        rotary_dim=rotary_embedding_dim)

  # Losses

  NegativeLogLikelihoodLoss:
    inputs: [input, target, weight]
    optional: [weight]
    attributes: &loss {ignore_index: optional, reduction: '"mean"'}
    value: nn.nll_loss(input, target, weight, ignore_index=ignore_index, reduction=reduction)
  SoftmaxCrossEntropyLoss:
    inputs: [scores, labels, weights]
    optional: [weights]
    attributes: *loss
    value:
      - nn.cross_entropy(scores, labels, weights, ignore_index=ignore_index, reduction=reduction)
      - nn.log_softmax(scores, axis=1)

  # What ONNX Runtime's optimiser fuses

  com.microsoft.Gelu: {inputs: [X], value: nn.gelu(X)}
  com.microsoft.BiasGelu: {inputs: [A, B], value: nn.gelu(A + B)}
  com.microsoft.FastGelu:
    inputs: [X, bias]
    optional: [bias]
    value: nn.gelu(X + bias if given(bias) else X, approximate="tanh")
  com.microsoft.QuickGelu: {inputs: [X], attributes: {alpha: 1.702}, value: X * nn.sigmoid(alpha * X)}
  SimplifiedLayerNormalization: *rms_norm
  com.microsoft.SkipLayerNormalization:
    inputs: [input, skip, gamma, beta, bias]
    optional: [beta, bias]
    attributes: {epsilon: 1e-12}
    let: &skip_sum
      - total = input + skip + bias if given(bias) else input + skip
    value:
      - onnx_nn.layer_norm(total, gamma, beta, epsilon=epsilon)
      - f32(onnx_nn.layer_mean(total))
      - f32(onnx_nn.layer_inverse_deviation(total, epsilon=epsilon))
      - total
  com.microsoft.SkipSimplifiedLayerNormalization:
    inputs: [input, skip, gamma, bias]
    optional: [bias]
    attributes: {epsilon: 1e-12}
    let: *skip_sum
    when: not used(1) and not used(2)
    value: onnx_nn.rms_norm(total, gamma, epsilon=epsilon) if output_index == 0 else total
