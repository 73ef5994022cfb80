project('smooth', 'cpp', default_options: ['cpp_std=c++17', 'buildtype=release'])

# The installed command, or else that of subprojects/hdfg.wrap.
translate = find_program('hdfg-translate')

kernel = custom_target(
  input: 'smooth.yaml',
  output: ['smooth.h', 'smooth.cpp', 'smooth.runtime.h', 'smooth.json'],
  depfile: 'smooth.d',
  command: [translate, '@INPUT@', '--target', 'cpp', '-o', '@OUTDIR@', '--depfile', '@DEPFILE@'],
)
executable('smooth', 'main.cpp', kernel, dependencies: dependency('openmp', required: false))
