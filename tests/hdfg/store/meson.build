test_binaries += {
  'store': files(
    '../bind_test.cpp',
    'store_test.cpp',
  ),
}
