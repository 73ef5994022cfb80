core_parts += {'interpret': files(
  'accumulator.cpp',
  'column.cpp',
  'equation_runner.cpp',
  'evaluator.cpp',
  'formula.cpp',
  'frame.cpp',
  'interpreter.cpp',
)}
