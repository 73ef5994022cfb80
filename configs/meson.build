resource_files += files('cpp.yaml')
