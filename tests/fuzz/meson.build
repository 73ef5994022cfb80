# Only clang has libFuzzer, but any compiler can check the source.
fuzz_lib = static_library('fuzz', 'fuzz.cpp', dependencies: frontends_dep, override_options: test_options,
  build_by_default: false)
binaries += fuzz_lib
if is_sanitized and meson.get_compiler('cpp').get_id() == 'clang'
  core_binaries += executable('fuzzer', link_whole: fuzz_lib, dependencies: frontends_dep, link_args: '-fsanitize=fuzzer',
    build_by_default: false)
endif
