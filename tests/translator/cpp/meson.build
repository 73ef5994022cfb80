cpp_test_support = files('support.cpp')
test_binaries += {
  'cpp_property': cpp_test_support + files('property_test.cpp', 'random_design.cpp', 'random_expressions.cpp'),
}
