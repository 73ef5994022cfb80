test_binaries += {'config': files('rules_test.cpp')}
