# The components of the standard library that NumPy has operators for.
ops: {}
