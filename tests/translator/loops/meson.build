test_binaries += {'cpp_schedules': files(
  'contraction_test.cpp',
  'groups_test.cpp',
  'in_place_test.cpp',
  'narrow_products_test.cpp',
  'narrow_runtime_test.cpp',
  'random_groups_test.cpp',
  'schedule_test.cpp',
  'shared_functions_test.cpp',
  'sparse_products_test.cpp',
  'windows_test.cpp',
  'winograd_test.cpp',
)}
