resource_files += files(
  'onnx/array.yaml',
  'onnx/core.yaml',
  'onnx/image.yaml',
  'onnx/math.yaml',
  'onnx/ml.yaml',
  'onnx/nn.yaml',
  'onnx/quantized.yaml',
  'onnx/recurrent.yaml',
  'onnx/signal.yaml',
)
resource_files += files('graphdef/array.yaml', 'graphdef/core.yaml', 'graphdef/math.yaml', 'graphdef/nn.yaml')
