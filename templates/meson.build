resource_files += files()
