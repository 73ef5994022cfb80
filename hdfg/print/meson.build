core_parts += {'print': files(
  'design.cpp',
  'design_body.cpp',
  'design_tensors.cpp',
  'edge_names.cpp',
  'equation.cpp',
  'expression.cpp',
  'listing.cpp',
  'notation.cpp',
  'statement.cpp',
  'yaml_text.cpp',
)}
