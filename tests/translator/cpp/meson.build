# Most of their time is spent in the C++ compiler, so there are two that can run side by side.
test_binaries += {
  'cpp': files('component_rules_test.cpp', 'config_test.cpp', 'interface_test.cpp', 'runtime_test.cpp', 'support.cpp'),
  'cpp_results': files(
    'property_test.cpp',
    'random_design.cpp',
    'random_expressions.cpp',
    'support.cpp',
  ),
}
