test_binaries += {'legalize': files('legalize_test.cpp')}
