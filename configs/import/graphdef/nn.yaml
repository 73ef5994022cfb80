# Activations, convolutions, pools, normalisation and resizing.
import: [nn, onnx_image, tf]
# TensorFlow's lists have an item for the batch and one for the channels, and the components take the others.
x-window:
  let: &window
    - first = data_format == "NCHW" or data_format == "NCDHW"
    - is_plain = first or data_format == "NHWC" or data_format == "NDHWC"
    - steps = strides[2:] if first else strides[1:-1]
    - spacing = dilations[2:] if first else dilations[1:-1]
    - size = ksize[2:] if first else ksize[1:-1]
    - edges = (explicit_paddings[4:] if first else explicit_paddings[2:-2]) if padding == "EXPLICIT" else []
    - pads = [...edges[0::2], ...edges[1::2]] if padding == "EXPLICIT" else 0
    - same = padding == "SAME"
    - is_spatial = is_plain and prod(steps) == prod(strides) and (same or padding == "VALID" or padding == "EXPLICIT")
  otherwise: &not_spatial
    refuse: a window that moves over the batch or the channels, or an unknown data format or padding
ops:
  Relu: {inputs: [x], value: nn.relu(x)}
  Relu6: {inputs: [x], value: nn.relu6(x)}
  LeakyRelu: {inputs: [x], attributes: {alpha: 0.2}, value: "nn.leaky_relu(x, alpha)"}
  Elu: {inputs: [x], value: nn.elu(x)}
  Selu: {inputs: [x], value: nn.selu(x)}
  Sigmoid: {inputs: [x], value: nn.sigmoid(x)}
  Softplus: {inputs: [x], value: nn.softplus(x)}
  Softsign: {inputs: [x], value: nn.softsign(x)}
  Softmax: {inputs: [x], value: nn.softmax(x)}
  LogSoftmax: {inputs: [x], value: nn.log_softmax(x)}

  BiasAdd:
    inputs: [x, bias]
    attributes: {data_format: '"NHWC"'}
    when: data_format == "NHWC" or data_format == "NCHW"
    value: x + bias if data_format == "NHWC" else tf.add_to_channels(x, bias)
  BiasAddV1: {inputs: [x, bias], value: x + bias}

  Conv2D: &conv
    - &conv_rule
      inputs: [x, filter]
      attributes: {strides: required, padding: required, explicit_paddings: optional, dilations: optional, data_format: '"NHWC"'}
      let: *window
      when: is_spatial and (not given(dilations) or prod(spacing) == prod(dilations))
      value: tf.conv(x, filter, strides=steps, same=same, pads=pads, dilations=spacing, channels_first=first)
    - *not_spatial
  Conv3D: *conv
  DepthwiseConv2dNative:
    - <<: *conv_rule
      value: tf.depthwise_conv(x, filter, strides=steps, same=same, pads=pads, dilations=spacing, channels_first=first)
    - *not_spatial
  Conv2DBackpropInput: &conv_transpose
    - <<: *conv_rule
      inputs: [sizes, filter, x]
      value: tf.conv_transpose(x, filter, sizes, strides=steps, same=same, pads=pads, dilations=spacing, channels_first=first)
    - *not_spatial
  Conv3DBackpropInputV2: *conv_transpose
  ExtractImagePatches:
    - inputs: [x]
      attributes: {ksizes: required, strides: required, rates: required, padding: required}
      when: ksizes[0] * ksizes[3] * strides[0] * strides[3] * rates[0] * rates[3] == 1 and (padding == "SAME" or padding == "VALID")
      value: tf.extract_patches(x, ksizes[1:3], strides[1:3], same=padding == "SAME", dilations=rates[1:3])
    - *not_spatial

  MaxPool: &max_pool
    - &pool_rule
      inputs: [x]
      attributes: {ksize: required, strides: required, padding: required, explicit_paddings: optional, data_format: '"NHWC"'}
      let: *window
      when: is_spatial and prod(size) == prod(ksize)
      value: tf.max_pool(x, size, strides=steps, same=same, pads=pads, channels_first=first)
    - *not_spatial
  MaxPool3D: *max_pool
  MaxPoolV2:
    - <<: *pool_rule
      inputs: [x, ksize, strides]
      attributes: {padding: required, data_format: '"NHWC"'}
      when: literal(ksize) and literal(strides) and is_spatial and prod(size) == prod(ksize)
    - refuse: a window that is not constant, or that moves over the batch or the channels
  AvgPool: &avg_pool
    - <<: *pool_rule
      value: tf.avg_pool(x, size, strides=steps, same=same, channels_first=first)
    - *not_spatial
  AvgPool3D: *avg_pool

  FusedBatchNorm: &batch_norm
    inputs: [x, scale, offset, mean, variance]
    attributes: {epsilon: 0.0001, is_training: true, data_format: '"NHWC"', exponential_avg_factor: optional, U: optional}
    let:
      - first = data_format == "NCHW" or data_format == "NCDHW"
    when: first or data_format == "NHWC" or data_format == "NDHWC"
    value: >
      tf.normalize_batch(x, scale, offset, epsilon, channels_first=first) if is_training
      else tf.batch_norm(x, scale, offset, mean, variance, epsilon, channels_first=first)
  FusedBatchNormV2: *batch_norm
  FusedBatchNormV3: *batch_norm
  LRN:
    inputs: [x]
    attributes: {depth_radius: 5, bias: 1.0, alpha: 1.0, beta: 0.5}
    value: tf.local_response_norm(x, depth_radius, bias, alpha, beta)

  ResizeNearestNeighbor: &resize
    inputs: [x, size]
    attributes: {align_corners: false, half_pixel_centers: false}
    value: tf.resize_nearest(x, size, align_corners=align_corners, half_pixel_centers=half_pixel_centers)
  ResizeBilinear:
    <<: *resize
    value: >
      onnx_image.resize(f32(x), sizes=size, axes=[1, 2], mode="linear",
                        coordinates="align_corners" if align_corners else "half_pixel" if half_pixel_centers else "asymmetric")
  ResizeBicubic:
    <<: *resize
    value: tf.resize_bicubic(f32(x), size, align_corners=align_corners, half_pixel_centers=half_pixel_centers)
