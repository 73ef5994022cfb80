test_binaries += {}
subdir('io')
