# These run under the frameworks' own Python, which `./dev test` installs and names in HDFG_PYTHON.
shell = find_program('sh')
pytest = ['-c', 'exec "${HDFG_PYTHON:-$0}" -B -m pytest -q "$@"', meson.project_source_root() / '.cache/frameworks/bin/python']

# Name to suite and arguments. Each is one process, so that parts run side by side, and import little.
# `./dev sanitize` leaves out the suite `frameworks`, and `./dev test` the suite `translation`.
framework_tests = {
  'cases_translate': ['translation', ['test_cases.py', '-k', 'test_translation']],
  'cases_numpy': ['numpy', ['test_cases.py', '-k', 'test_result and numpy']],
}
foreach target : ['onnx', 'pytorch', 'jax', 'tensorflow', 'tvm']
  framework_tests += {'cases_' + target: ['frameworks', ['test_cases.py', '-k', 'test_result and ' + target]]}
endforeach
# Files that take long have a process each.
other_files = ['.', '--ignore', 'test_cases.py']
foreach name : ['run_targets', 'edge_values', 'components', 'tensorflow', 'tvm']
  framework_tests += {'frameworks_' + name: ['frameworks', ['test_@0@.py'.format(name)]]}
  other_files += ['--ignore', 'test_@0@.py'.format(name)]
endforeach
framework_tests += {'frameworks': ['frameworks', other_files]}

foreach name, parts : framework_tests
  test(
    name,
    shell,
    args: pytest + parts[1],
    depends: commands,
    env: {'HDFG_BIN': meson.project_build_root() / 'cli'},
    workdir: meson.current_source_dir(),
    suite: parts[0],
    priority: 1,
    timeout: 900,
  )
endforeach
