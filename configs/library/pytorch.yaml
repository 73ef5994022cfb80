# The components of the standard library that PyTorch has operators for.
ops: {}
