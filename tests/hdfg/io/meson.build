test_binaries += {
  'io': files(
    'tensor_formats_test.cpp',
    'yaml_tree_test.cpp',
  ),
}
