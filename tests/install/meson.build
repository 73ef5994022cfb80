if not is_sanitized
  foreach name, words : {'install_meson': 'not pip', 'install_pip': 'pip'}
    test(
      name,
      python,
      args: ['-B', '-m', 'pytest', '-q', '-k', words, '.'],
      depends: commands,
      env: {'HDFG_BIN': meson.project_build_root() / 'cli'},
      workdir: meson.current_source_dir(),
      priority: 1,
      timeout: 1800,
    )
  endforeach
endif
