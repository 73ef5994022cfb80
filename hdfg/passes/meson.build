core_parts += {'passes': files(
  'analysis.cpp',
  'check_sizes.cpp',
  'fold_constants.cpp',
  'fuse_elementwise.cpp',
  'given_values.cpp',
  'params_to_constants.cpp',
  'passes.cpp',
  'remove_dead_code.cpp',
  'simplify_indices.cpp',
  'simplify_updates.cpp',
)}
