core_sources += files(
  'edge_names.cpp',
  'equation.cpp',
  'expression.cpp',
  'listing.cpp',
  'notation.cpp',
  'statement.cpp',
  'yaml_text.cpp',
)
