translator_sources = []
subdir('run')

translator_lib = static_library('translator', translator_sources, dependencies: core_dep,
  implicit_include_directories: false)
translator_dep = declare_dependency(link_with: translator_lib, dependencies: core_dep)
