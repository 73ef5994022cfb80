core_parts += {'flatten': files(
  'flatten.cpp',
  'known_checks.cpp',
  'map_axis.cpp',
)}
