test_binaries += {}
subdir('io')
subdir('store')
