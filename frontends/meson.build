subdir('graphdef')
subdir('import')
subdir('model')
subdir('onnx')

frontends_lib = static_library(
  'hdfg_frontends',
  files('load.cpp', 'yaml/components.cpp', 'yaml/modules.cpp'),
  dependencies: core_dep,
  implicit_include_directories: false,
  override_options: build_options,
)
frontends_libs = [frontends_lib, importing_lib, graphdef_lib, graphdef_messages, onnx_reader_lib, model_lib]
library_parts += frontends_libs
frontends_dep = declare_dependency(link_with: frontends_libs, dependencies: core_dep)
