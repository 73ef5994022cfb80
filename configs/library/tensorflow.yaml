# The components of the standard library that TensorFlow has operators for.
ops: {}
