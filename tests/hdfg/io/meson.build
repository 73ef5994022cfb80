test_binaries += {
  'io': files(
    'yaml_tree_test.cpp',
  ),
}
