translator_parts = {'base': files('translate.cpp')}
subdir('arrays')
subdir('config')
subdir('cpp')
subdir('cuda')
subdir('estimate')
subdir('legalize')
subdir('loops')
subdir('mpi')
subdir('onnx')
subdir('python')
subdir('report')
subdir('run')
subdir('scalars')
subdir('target')
subdir('verilog')

dl_dep = meson.get_compiler('cpp').find_library('dl', required: false)
parts = []
foreach name, sources : translator_parts
  parts += static_library(
    'translator_' + name,
    sources,
    dependencies: core_dep,
    implicit_include_directories: false,
    override_options: build_options,
  )
endforeach
library_parts += parts
translator_lib = static_library('translator', link_whole: parts)
translator_dep = declare_dependency(link_with: translator_lib, dependencies: [core_dep, frontends_dep, dl_dep])
