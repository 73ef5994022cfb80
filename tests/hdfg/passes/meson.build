test_binaries += {'passes': files(
  'channels_last_test.cpp',
  'gather_groups_test.cpp',
  'narrow_factors_test.cpp',
  'order_for_memory_test.cpp',
  'passes_test.cpp',
  'sharing_test.cpp',
  'views_test.cpp',
  'weights_test.cpp',
)}
