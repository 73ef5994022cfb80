translator_sources += files(
  'compare.cpp',
  'feed.cpp',
  'print_tensor.cpp',
  'random_tensors.cpp',
  'runner.cpp',
  'trace.cpp',
)
