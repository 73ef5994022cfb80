translator_parts += {'cuda': files(
  'cuda.cpp',
  'elements.cpp',
  'gpu.cpp',
  'products.cpp',
  'rows.cpp',
  'source.cpp',
)}
