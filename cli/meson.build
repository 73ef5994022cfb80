cli_deps = [frontends_dep, translator_dep, dependency('threads')]

# Parsing options takes no time, and CLI11 is slow to optimise.
cli_lib = static_library(
  'cli',
  files(
    'command.cpp',
    'design_options.cpp',
    'given_tensor.cpp',
    'keep_options.cpp',
    'pass_options.cpp',
    'plan_options.cpp',
    'program_output.cpp',
    'target_options.cpp',
  ),
  dependencies: cli_deps + [cli11_dep],
  cpp_args: '-DHDFG_VERSION="@0@"'.format(meson.project_version()),
  override_options: ['optimization=0'],
)

commands = []
foreach name : ['draw', 'edit', 'flatten', 'report', 'run', 'translate']
  commands += executable(
    'hdfg-' + name,
    name + '.cpp',
    # The linker keeps the first copy of a template's code, such as std::string's. This puts optimised ones first.
    link_whole: core_lib,
    link_with: cli_lib,
    dependencies: cli_deps + {'draw': [visualize_dep], 'edit': [edit_dep], 'flatten': [visualize_dep]}.get(name, []),
    install: true,
  )
endforeach
