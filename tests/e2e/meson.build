# Debian's own interpreter comes first, since that is where its NumPy, SciPy and pytest are.
python = find_program('/usr/bin/python3', 'python3')

# `examples` is split by target so that the parts run side by side.
e2e_suites = {
  'examples_cpp': ['test_examples.py', '-k', 'cpp'],
  'examples': ['test_examples.py', '-k', is_sanitized ? 'not (cpp or flattening or stored)' : 'not cpp'],
  'draw': ['test_draw.py'] + (is_sanitized ? ['-k', 'not every_format'] : []),
  'editing': ['test_edit.py'],
  'viewer': ['test_viewer.py'] + (is_sanitized ? ['-k', 'not every_case'] : []),
  'library': ['test_library.py'],
  'commands': ['test_commands.py', 'test_entry_points.py', 'test_passes.py', 'test_report.py', 'test_run.py', 'test_tabla.py', 'test_tensor_files.py', 'test_tutorial.py'],
}
# These spend their time in compilers. Under the sanitisers, the unit tests reach the same code.
if not is_sanitized
  e2e_suites += {
    'package': ['test_package.py'],
    'robustness': ['test_injection.py', 'test_layout.py', 'test_limits.py', 'test_schemas.py', 'test_supervision.py'],
    'cuda_commands': ['test_cuda.py', '-k', 'not nvcc'],
    'cuda_nvcc': ['test_cuda.py', '-k', 'nvcc'],
    'mpi_commands': ['test_mpi.py'],
    'verilog': ['test_verilog.py'],
  }
endif

foreach name, arguments : e2e_suites
  test(
    name,
    python,
    args: ['-B', '-m', 'pytest', '-q'] + arguments,
    depends: commands,
    env: {'HDFG_BIN': meson.project_build_root() / 'cli'},
    workdir: meson.current_source_dir(),
    suite: 'e2e',
    priority: 1,
    timeout: 900,
  )
endforeach
