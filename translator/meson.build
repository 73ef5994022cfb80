translator_sources = files('translate.cpp')
subdir('config')
subdir('cpp')
subdir('loops')
subdir('run')

dl_dep = meson.get_compiler('cpp').find_library('dl', required: false)
translator_lib = static_library('translator', translator_sources, dependencies: [core_dep, dl_dep],
  implicit_include_directories: false)
translator_dep = declare_dependency(link_with: translator_lib, dependencies: [core_dep, dl_dep])
