# Linear quantisation, and products of quantised tensors.
import: [onnx_quantized]

x-conv: &conv
  {kernel_shape: optional, strides: optional, pads: optional, dilations: optional, group: 1, auto_pad: '"NOTSET"'}

ops:
  QuantizeLinear:
    inputs: [x, y_scale, y_zero_point]
    optional: [y_zero_point]
    # `saturate` concerns only 8-bit floats.
    attributes: {axis: 1, block_size: 0, output_dtype: 0, precision: 0, saturate: 1}
    value: >
      onnx_quantized.quantize(x, y_scale if precision == 0 else type(precision)(y_scale),
      y_zero_point if given(y_zero_point) or output_dtype == 0 else type(output_dtype)(0), axis=axis, block_size=block_size)
  DequantizeLinear:
    inputs: [x, x_scale, x_zero_point]
    optional: [x_zero_point]
    attributes: {axis: 1, block_size: 0, output_dtype: 0}
    value: >
      onnx_quantized.dequantize(x, x_scale if output_dtype == 0 else type(output_dtype)(x_scale), x_zero_point,
      axis=axis, block_size=block_size)
  DynamicQuantizeLinear: {inputs: [x], value: onnx_quantized.dynamic_quantize(x)}

  MatMulInteger:
    inputs: [A, B, a_zero_point, b_zero_point]
    optional: [a_zero_point, b_zero_point]
    value: onnx_quantized.matmul_integer(A, B, a_zero_point=a_zero_point, b_zero_point=b_zero_point)
  QLinearMatMul:
    inputs: [a, a_scale, a_zero_point, b, b_scale, b_zero_point, y_scale, y_zero_point]
    value: onnx_quantized.matmul(a, a_scale, a_zero_point, b, b_scale, b_zero_point, y_scale, y_zero_point)
  ConvInteger:
    inputs: [x, w, x_zero_point, w_zero_point]
    optional: [x_zero_point, w_zero_point]
    attributes: *conv
    value: >
      onnx_quantized.conv_integer(x, w, x_zero_point=x_zero_point, w_zero_point=w_zero_point, strides=strides,
      pads=pads, dilations=dilations, group=group, auto_pad=auto_pad)
  QLinearConv:
    inputs: [x, x_scale, x_zero_point, w, w_scale, w_zero_point, y_scale, y_zero_point, B]
    optional: [B]
    attributes: *conv
    value: >
      onnx_quantized.requantize(onnx_quantized.conv_integer(x, w, x_zero_point, w_zero_point, B, strides=strides,
      pads=pads, dilations=dilations, group=group, auto_pad=auto_pad), x_scale, w_scale, y_scale, y_zero_point)
