test_binaries += {'algebra': files('algebra_test.cpp')}
subdir('io')
subdir('store')

test_binaries += {
  'graph': files(
    'flatten/flatten_test.cpp',
    'interpret/interpreter_test.cpp',
    'print/print_test.cpp',
    'print/random_expression_test.cpp',
    'verify_test.cpp',
  ),
}
subdir('passes')
