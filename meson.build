project(
  'hdfg',
  'cpp',
  version: '0.1.0',
  meson_version: '>= 0.61',
  default_options: [
    'cpp_std=c++20',
    'warning_level=2',
    'buildtype=plain',
    'optimization=2',
    # Most of the time to compile a file goes to its headers, so each folder is compiled as one unit.
    'unity=on',
    'unity_size=100',
  ],
)

# Structs are built with designated initialisers, which leave the other fields empty on purpose.
add_project_arguments('-Wno-missing-field-initializers', language: 'cpp')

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
subdir('tests')
