translator_parts += {'mpi': files(
  'axis_classes.cpp',
  'choose_placement.cpp',
  'distribute.cpp',
  'header.cpp',
  'layout.cpp',
  'mpi.cpp',
  'overlap.cpp',
  'pins.cpp',
  'rank_report.cpp',
  'source.cpp',
  'splits.cpp',
  'stencils.cpp',
)}
