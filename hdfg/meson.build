# Each folder adds a part, which a unity build compiles as one unit.
core_parts = {'base': files(
  'accesses.cpp',
  'activity.cpp',
  'arithmetic.cpp',
  'diagnostic.cpp',
  'dim.cpp',
  'dtype.cpp',
  'expr.cpp',
  'facts.cpp',
  'fix_symbols.cpp',
  'graph.cpp',
  'lifetimes.cpp',
  'located_text.cpp',
  'names.cpp',
  'op.cpp',
  'scalar.cpp',
  'tensor.cpp',
  'verify.cpp',
  'verify_hierarchy.cpp',
)}

resources = custom_target(
  'resources',
  input: resource_files,
  output: 'resources.cpp',
  command: [find_program('../tools/embed_resources.py'), meson.project_source_root(), '@OUTPUT@', resource_files],
)

# Generated code compiles only against the library of its own release, and PATH may hold another protoc.
protoc = find_program(protobuf_dep.get_variable(pkgconfig: 'prefix') / 'bin' / 'protoc', 'protoc')
protoc_release = run_command(protoc, '--version', check: true).stdout().split()[-1]
if not protobuf_dep.version().contains(protoc_release)
  error('protoc is release @0@, but the protobuf library is @1@'.format(protoc_release, protobuf_dep.version()))
endif
protoc_command = [protoc, '--proto_path=' + meson.project_source_root(), '--cpp_out=' + meson.project_build_root()]
hdfg_proto = custom_target(
  'hdfg_proto',
  input: 'hdfg.proto',
  output: ['hdfg.pb.cc', 'hdfg.pb.h'],
  command: protoc_command + 'hdfg/hdfg.proto',
)

core_parts += {'messages': hdfg_proto, 'resources': resources}
generated_headers = [hdfg_proto[1]]

subdir('flatten')
subdir('instantiate')
subdir('interpret')
subdir('io')
subdir('passes')
subdir('print')
subdir('store')
subdir('syntax')

core_deps = [fmt_dep, json_dep, protobuf_dep, yaml_dep, zip_dep]
parts = []
foreach name, sources : core_parts
  parts += static_library(
    'hdfg_' + name,
    sources,
    name in ['io', 'store'] ? generated_headers : [],
    include_directories: root_include,
    dependencies: core_deps,
    implicit_include_directories: false,
    override_options: build_options,
  )
endforeach
core_lib = static_library('hdfg_core', link_whole: parts)
library_parts = parts
core_dep = declare_dependency(link_with: core_lib, include_directories: root_include, dependencies: core_deps)
