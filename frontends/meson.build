subdir('graphdef')
subdir('import')
subdir('onnx')

frontends_lib = static_library(
  'hdfg_frontends',
  files('load.cpp', 'yaml/components.cpp', 'yaml/modules.cpp'),
  dependencies: core_dep,
  implicit_include_directories: false,
)
frontends_dep = declare_dependency(link_with: [frontends_lib, importing_lib, graphdef_lib, onnx_reader_lib], dependencies: core_dep)
