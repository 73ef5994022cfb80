core_sources += files(
  'local_names.cpp',
)
