test_binaries += {'algebra': files('algebra_test.cpp')}
subdir('io')
subdir('store')
