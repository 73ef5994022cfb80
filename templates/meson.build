resource_files += files('array.yaml', 'control.yaml', 'dsp.yaml', 'fallback.yaml', 'linalg.yaml', 'ml.yaml', 'nn.yaml')
resource_files += files('onnx_array.yaml', 'onnx_math.yaml', 'onnx_ml.yaml')
resource_files += files(
  'onnx_attention.yaml',
  'onnx_image.yaml',
  'onnx_nn.yaml',
  'onnx_quantized.yaml',
  'onnx_recurrent.yaml',
  'onnx_signal.yaml',
)
resource_files += files('tf.yaml')
