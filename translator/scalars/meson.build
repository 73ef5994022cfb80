translator_parts += {'scalars': files(
  'cells.cpp',
  'complex.cpp',
  'count.cpp',
  'evaluator.cpp',
  'interval.cpp',
  'list_schedule.cpp',
  'lower.cpp',
  'tabla.cpp',
)}
