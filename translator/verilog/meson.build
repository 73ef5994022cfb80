translator_parts += {'verilog': files(
  'functions.cpp',
  'gates.cpp',
  'hardware_report.cpp',
  'integers.cpp',
  'module.cpp',
  'pipeline.cpp',
  'reals.cpp',
  'signals.cpp',
  'synthesize.cpp',
  'testbench.cpp',
  'verilog.cpp',
)}
