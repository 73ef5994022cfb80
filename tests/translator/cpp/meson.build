# Most of their time is spent in the C++ compiler, so there are several that can run side by side.
test_support_sources += files('random_design.cpp', 'random_expressions.cpp', 'support.cpp')
test_binaries += {
  'cpp': files('component_rules_test.cpp', 'config_test.cpp', 'interface_test.cpp', 'runtime_test.cpp'),
  'cpp_results': files('property_test.cpp'),
}
