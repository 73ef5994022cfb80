translator_parts += {'run': files(
  'compare.cpp',
  'cpp_kernel.cpp',
  'feed.cpp',
  'framework_kernel.cpp',
  'print_tensor.cpp',
  'process.cpp',
  'profile.cpp',
  'random_tensors.cpp',
  'runner.cpp',
  'step_timers.cpp',
  'trace.cpp',
)}
