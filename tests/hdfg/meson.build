test_binaries += {}
