translator_parts += {'legalize': files(
  'conversions.cpp',
  'edit.cpp',
  'fallbacks.cpp',
  'legalize.cpp',
  'missing_types.cpp',
  'moves.cpp',
  'products.cpp',
  'reductions.cpp',
  'updates.cpp',
)}
