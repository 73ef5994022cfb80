resource_files += files('cpp.yaml')
subdir('library')
