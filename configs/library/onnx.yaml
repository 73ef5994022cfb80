# The components of the standard library that ONNX has operators for.
ops: {}
