# All but the commands as one library, for other programs.
installed_lib = static_library('hdfg', link_whole: library_parts + [edit_lib, visualize_lib], install: true)
library_deps = [fmt_dep, protobuf_dep, yaml_dep, zip_dep, dl_dep, dependency('threads')] + graphviz_deps

# Its interface, by folder. The other headers are the project's own.
interface = {
  'edit': 'calibration component device fold partition prune quantize reports steps surgery',
  'frontends/import': 'loaded options',
  'frontends': 'load',
  'hdfg': 'activity bindings diagnostic dim dtype expr fix_symbols graph kind located_text op scalar tensor verify',
  'hdfg/flatten': 'flatten',
  'hdfg/instantiate': 'bind instantiate',
  'hdfg/interpret': 'interpreter',
  'hdfg/io': 'files tensor_file',
  'hdfg/passes': 'passes',
  'hdfg/print': 'design listing',
  'hdfg/store': 'store',
  'hdfg/syntax': 'syntax template',
  'translator/config': 'rule rule_value',
  'translator/estimate': 'work',
  'translator/report': 'report',
  'translator/run': 'feed runner',
  'translator/target': 'options output_file',
  'translator': 'translate',
  'visualize': 'diagram draw look',
}
foreach folder, names : interface
  foreach name : names.split()
    install_headers('..' / folder / name + '.h', subdir: 'hdfg' / folder)
  endforeach
endforeach

import('pkgconfig').generate(
  name: 'hdfg',
  description: 'A translator for hierarchical dataflow graphs',
  subdirs: 'hdfg',
  libraries: ['-L${libdir}', '-lhdfg'] + library_deps,
)
meson.override_dependency(
  'hdfg',
  declare_dependency(link_with: installed_lib, include_directories: root_include, dependencies: library_deps),
)
