visualize_deps = [core_dep, graphviz_deps]
visualize_lib = static_library(
  'visualize',
  files('diagram.cpp', 'dot_text.cpp', 'draw.cpp', 'graphviz.cpp'),
  dependencies: visualize_deps,
  implicit_include_directories: false,
)
visualize_dep = declare_dependency(link_with: visualize_lib, dependencies: visualize_deps)
