# The components of the standard library that JAX has operators for.
ops: {}
