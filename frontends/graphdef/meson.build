graphdef_proto = custom_target(
  'graphdef_proto',
  input: 'graphdef.proto',
  output: ['graphdef.pb.cc', 'graphdef.pb.h'],
  command: protoc_command + 'frontends/graphdef/graphdef.proto',
)
graphdef_messages = static_library(
  'hdfg_graphdef_messages',
  graphdef_proto,
  include_directories: root_include,
  dependencies: protobuf_dep,
  implicit_include_directories: false,
  override_options: build_options,
)
graphdef_lib = static_library(
  'hdfg_graphdef',
  files('batch_norms.cpp', 'file.cpp', 'graphdef.cpp', 'loops.cpp', 'nodes.cpp', 'opener.cpp', 'values.cpp'),
  graphdef_proto[1],
  dependencies: core_dep,
  implicit_include_directories: false,
  override_options: build_options,
)
