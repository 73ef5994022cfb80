# Like those of frameworks/, these run under the frameworks' own Python. A new test_*.py needs no line here:
# it runs with the GraphDef tests, which import TensorFlow, if its name starts with test_graphdef.
importer_tests = {
  'import_standard': ['frameworks', ['test_standard.py']],
  'import_onnx': ['frameworks', ['.', '--ignore', 'test_standard.py', '--ignore-glob', '*/test_graphdef*.py']],
  'import_graphdef': ['frameworks', ['.', '-o', 'python_files=test_graphdef*.py']],
  'import_sample': ['translation', ['test_standard.py', 'test_onnx_files.py', 'test_outline.py']],
}

foreach name, parts : importer_tests
  test(
    name,
    shell,
    args: pytest + parts[1],
    depends: commands,
    env: {'HDFG_BIN': meson.project_build_root() / 'cli'} + (parts[0] == 'translation' ? {'HDFG_SAMPLE': '40'} : {}),
    workdir: meson.current_source_dir(),
    suite: parts[0],
    priority: 1,
    timeout: 900,
  )
endforeach
