resource_files += files('jax.yaml', 'numpy.yaml', 'onnx.yaml', 'onnx_round_trip.yaml', 'pytorch.yaml', 'tensorflow.yaml', 'tvm.yaml')
