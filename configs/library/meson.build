resource_files += files('jax.yaml', 'numpy.yaml', 'onnx.yaml', 'pytorch.yaml', 'tensorflow.yaml', 'tvm.yaml')
