test_binaries += {'edit': files('fold_test.cpp', 'partition_test.cpp', 'quantize_test.cpp', 'surgery_test.cpp')}
