translator_parts += {'report': files(
  'report.cpp',
  'report_json.cpp',
  'report_text.cpp',
  'stand_ins.cpp',
  'text_table.cpp',
  'work.cpp',
)}
