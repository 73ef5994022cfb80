translator_parts += {'cpp': files(
  'components.cpp',
  'constants.cpp',
  'cpp.cpp',
  'expressions.cpp',
  'external.cpp',
  'interface.cpp',
  'manifest.cpp',
  'names.cpp',
  'source.cpp',
  'statements.cpp',
  'text.cpp',
)}
