project(
  'hdfg',
  'cpp',
  version: '0.1.0',
  meson_version: '>= 0.63',
  default_options: [
    'cpp_std=c++20',
    'warning_level=2',
    'buildtype=plain',
    'optimization=2',
    'pkgconfig.relocatable=true',
    # Most of the time to compile a file goes to its headers, so each folder is compiled as one unit.
    'unity=on',
    'unity_size=100',
  ],
)

# Structs are built with designated initialisers, which leave the other fields empty on purpose.
add_project_arguments('-Wno-missing-field-initializers', language: 'cpp')

# A subproject would get these from its parent, and be slow both to build and to run.
build_options = meson.is_subproject() ? ['debug=false', 'optimization=2', 'unity=on', 'unity_size=100'] : []

fmt_dep = dependency('fmt', include_type: 'system')
yaml_dep = dependency('yaml-cpp', include_type: 'system')
json_dep = dependency('nlohmann_json', include_type: 'system')
protobuf_dep = dependency('protobuf', include_type: 'system')
zip_dep = dependency('libzip', include_type: 'system')
graphviz_deps = [dependency('libcgraph', include_type: 'system'), dependency('libgvc', include_type: 'system')]
cli11_dep = dependency('CLI11', include_type: 'system')
root_include = include_directories('.')

# The library, the op configs, the run-time headers, the viewer and hdfg-run's drivers are compiled in.
resource_files = []
subdir('templates')
subdir('configs')
subdir('translator/runtime')
subdir('visualize/viewer')
resource_files += files('translator/run/driver.py', 'translator/run/mpi_driver.inc')

subdir('hdfg')
subdir('frontends')
subdir('translator')
subdir('edit')
subdir('visualize')
subdir('cli')
subdir('library')
subdir('schemas')
install_subdir('docs', install_dir: get_option('datadir') / 'doc' / 'hdfg', strip_directory: true, install_tag: 'doc')
if get_option('python')
  subdir('python')
endif

if not meson.is_subproject()
  # Some distributions install doctest's header with no pkg-config file.
  doctest_dep = dependency('doctest', include_type: 'system', required: false)
  if meson.get_compiler('cpp').has_header('doctest/doctest.h', dependencies: doctest_dep, required: get_option('tests'))
    subdir('tests')
  endif
endif
