test_binaries += {'language': files('diagnostics_test.cpp', 'language_test.cpp', 'open_test.cpp', 'sketch.cpp')}
