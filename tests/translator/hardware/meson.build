test_binaries += {'hardware': files('circuit_test.cpp', 'scalars_test.cpp')}
