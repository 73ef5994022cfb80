resource_files += files(
  'base.h',
  'complex.h',
  'half.h',
  'lanes.h',
  'memory.h',
  'multiply.h',
  'native.h',
  'parallel.h',
  'scalar.h',
  'vector.h',
  'vector_math.h',
  'weights.h',
)
