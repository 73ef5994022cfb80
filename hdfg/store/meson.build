core_parts += {'store': files(
  'graph_reader.cpp',
  'graph_writer.cpp',
  'spelling.cpp',
  'store.cpp',
  'table_reader.cpp',
  'table_writer.cpp',
  'template_reader.cpp',
  'template_writer.cpp',
)}
