core_sources += files(
  'flatten.cpp',
  'known_checks.cpp',
  'map_axis.cpp',
)
