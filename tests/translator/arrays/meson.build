test_binaries += {'arrays': files('lower_test.cpp')}
