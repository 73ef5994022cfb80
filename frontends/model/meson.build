model_lib = static_library(
  'hdfg_model',
  files('foreign_file.cpp', 'model.cpp'),
  dependencies: core_dep,
  implicit_include_directories: false,
  override_options: build_options,
)
