cli_deps = [frontends_dep, translator_dep, dependency('threads')]

# Parsing options takes no time, and CLI11 is slow to optimise.
cli_lib = static_library(
  'cli',
  files(
    'command.cpp',
    'design_options.cpp',
    'given_tensor.cpp',
    'keep_options.cpp',
    'manual.cpp',
    'pass_options.cpp',
    'plan_options.cpp',
    'program_output.cpp',
    'supervisor.cpp',
    'target_options.cpp',
  ),
  dependencies: cli_deps + [cli11_dep],
  cpp_args: '-DHDFG_VERSION="@0@"'.format(meson.project_version()),
  override_options: build_options + ['optimization=0'],
)

data = get_option('datadir')
# The files that each command prints for an install: its arguments, the name and the folder.
printed_files = [
  [['--man'], '@0@.1', get_option('mandir') / 'man1'],
  [['--completion', 'bash'], '@0@.bash', data / 'bash-completion' / 'completions'],
  [['--completion', 'fish'], '@0@.fish', data / 'fish' / 'vendor_completions.d'],
  [['--completion', 'zsh'], '_@0@', data / 'zsh' / 'site-functions'],
]

commands = []
foreach name : ['draw', 'edit', 'flatten', 'report', 'run', 'translate']
  command = executable(
    'hdfg-' + name,
    name + '.cpp',
    # The linker keeps the first copy of a template's code, such as std::string's. This puts optimised ones first.
    link_whole: core_lib,
    link_with: cli_lib,
    dependencies: cli_deps + {'draw': [visualize_dep], 'edit': [edit_dep], 'flatten': [visualize_dep]}.get(name, []),
    override_options: build_options,
    install: true,
  )
  commands += command
  meson.override_find_program('hdfg-' + name, command)
  foreach file : meson.can_run_host_binaries() ? printed_files : []
    custom_target(
      command: [command, file[0]],
      output: file[1].format('hdfg-' + name),
      capture: true,
      install: true,
      install_dir: file[2],
      install_tag: 'man',
    )
  endforeach
endforeach
