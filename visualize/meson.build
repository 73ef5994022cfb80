visualize_deps = [translator_dep, graphviz_deps]
visualize_lib = static_library(
  'visualize',
  files(
    'cgraph_graph.cpp',
    'chart.cpp',
    'costs.cpp',
    'diagram.cpp',
    'dot_text.cpp',
    'draw.cpp',
    'graphviz.cpp',
    'grouping.cpp',
    'hiding.cpp',
    'kernels.cpp',
    'look.cpp',
    'memory_chart.cpp',
    'opening.cpp',
    'page.cpp',
    'ranking.cpp',
    'repeats.cpp',
    'stages.cpp',
    'view.cpp',
  ),
  dependencies: visualize_deps,
  implicit_include_directories: false,
  override_options: build_options,
)
visualize_dep = declare_dependency(link_with: visualize_lib, dependencies: visualize_deps)
