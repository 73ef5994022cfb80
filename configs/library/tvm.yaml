# The components of the standard library that TVM has operators for.
ops: {}
