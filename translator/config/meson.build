translator_parts += {'config': files(
  'config.cpp',
  'rules.cpp',
)}
