import('python').find_installation().install_sources(
  'hdfg/__init__.py',
  'hdfg/building.py',
  'hdfg/commands.py',
  'hdfg/elements.py',
  'hdfg/kernel.py',
  'hdfg/py.typed',
  'hdfg/sizes.py',
  subdir: 'hdfg',
)
