onnx_reader_lib = static_library(
  'hdfg_onnx_reader',
  files('external_data.cpp', 'functions.cpp', 'model_file.cpp', 'onnx.cpp', 'order.cpp', 'scopes.cpp', 'values.cpp'),
  generated_headers,
  dependencies: core_dep,
  implicit_include_directories: false,
  override_options: build_options,
)
