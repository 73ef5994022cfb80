resource_files += files('array.yaml', 'nn.yaml')
