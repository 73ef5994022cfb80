translator_parts += {'report': files(
  'report.cpp',
  'report_json.cpp',
  'report_text.cpp',
)}
