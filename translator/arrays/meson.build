translator_parts += {'arrays': files(
  'primitive.cpp',
)}
