core_sources += files(
  'files.cpp',
  'source_cursor.cpp',
  'utf8.cpp',
  'yaml_scalar.cpp',
  'yaml_tree.cpp',
)
