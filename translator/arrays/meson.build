translator_parts += {'arrays': files(
  'builder.cpp',
  'builder_moves.cpp',
  'ir.cpp',
  'manifest.cpp',
  'primitive.cpp',
  'print.cpp',
  'spelling.cpp',
)}
