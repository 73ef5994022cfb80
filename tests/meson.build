test_deps = [doctest_dep, edit_dep, frontends_dep, translator_dep, visualize_dep]
# Tests are mostly straight-line assertions, which optimisation only makes slow to compile.
test_options = ['optimization=0']
test_args = ['-DPROJECT_ROOT="@0@"'.format(meson.project_source_root())]

# Apart, since doctest's implementation must be the first to include its header.
test_main = static_library('test_main', 'support/main.cpp', dependencies: doctest_dep,
  override_options: test_options, build_by_default: false)

# Each folder adds its binaries here: name to sources.
test_binaries = {}
test_support_sources = files('support/behaviour.cpp')
subdir('edit')
subdir('frontends')
subdir('hdfg')
subdir('visualize')
subdir('translator')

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
foreach name, sources : test_binaries
  binary = executable(
    name + '_test',
    sources,
    link_with: [test_support, test_main],
    dependencies: test_deps,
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
    timeout: 900,
  )
  binaries += binary
endforeach

subdir('e2e')
subdir('frameworks')
subdir('importers')
subdir('install')
subdir('fuzz')
alias_target('test-binaries', binaries)
