resource_files += files('cpp.yaml')
resource_files += files('jax.yaml', 'numpy.yaml', 'pytorch.yaml', 'tensorflow.yaml', 'tvm.yaml')
resource_files += files('onnx.yaml')
subdir('library')
