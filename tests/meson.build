test_deps = [doctest_dep, edit_dep, frontends_dep, translator_dep, visualize_dep]
# Tests are mostly straight-line assertions, which optimisation only makes slow to compile.
test_options = ['optimization=0']
test_args = ['-DPROJECT_ROOT="@0@"'.format(meson.project_source_root())]

# Apart, since doctest's implementation must be the first to include its header.
test_main = static_library('test_main', 'support/main.cpp', dependencies: doctest_dep,
  override_options: test_options, build_by_default: false)

# Each folder adds its binaries here: name to sources.
test_binaries = {}
test_support_sources = []
subdir('edit')
subdir('frontends')
subdir('hdfg')
subdir('visualize')
subdir('translator')

core_test_deps = [doctest_dep, frontends_dep]
core_test_support = static_library(
  'core_test_support',
  'support/behaviour.cpp',
  dependencies: core_test_deps,
  cpp_args: test_args,
  override_options: test_options,
  build_by_default: false,
)
test_support = static_library(
  'test_support',
  test_support_sources,
  dependencies: test_deps,
  cpp_args: test_args,
  override_options: test_options,
  build_by_default: false,
)

# The longest sweeps repeat what shorter tests reach, and would take minutes under the sanitisers.
is_sanitized = get_option('b_sanitize') != 'none'

binaries = []
core_binaries = []
foreach name, sources : test_binaries
  # These read users' files, and need no more than `hdfg` and `frontends` to be built.
  is_core = name in ['algebra', 'graph', 'io', 'language', 'store']
  binary = executable(
    name + '_test',
    sources,
    link_with: (is_core ? [] : [test_support]) + [core_test_support, test_main],
    dependencies: is_core ? core_test_deps : test_deps,
    cpp_args: test_args,
    override_options: test_options,
    build_by_default: false,
  )
  test(
    name,
    binary,
    args: is_sanitized ? ['--test-suite-exclude=sweep'] : [],
    env: is_sanitized ? {'HDFG_SEEDS': '0 15'} : {},
    # A long test that started last would leave the other cores idle.
    priority: name.startswith('cpp') ? 2 : 0,
    suite: is_core ? ['core'] : [],
    timeout: 900,
  )
  binaries += binary
  core_binaries += is_core ? [binary] : []
endforeach

subdir('e2e')
subdir('frameworks')
subdir('importers')
subdir('install')
subdir('fuzz')
alias_target('test-binaries', binaries)
alias_target('core-test-binaries', core_binaries)
