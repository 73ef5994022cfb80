translator_parts += {'cpp': files(
  'constants.cpp',
  'cpp.cpp',
  'expressions.cpp',
  'interface.cpp',
  'manifest.cpp',
  'names.cpp',
  'source.cpp',
  'statements.cpp',
  'text.cpp',
)}
