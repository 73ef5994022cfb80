install_data(
  'design.schema.json',
  'op-config.schema.json',
  install_dir: get_option('datadir') / 'hdfg',
  install_tag: 'runtime',
)
