resource_files += files('array.yaml', 'control.yaml', 'dsp.yaml', 'fallback.yaml', 'linalg.yaml', 'ml.yaml', 'nn.yaml')
