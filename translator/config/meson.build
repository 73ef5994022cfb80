translator_sources += files(
  'config.cpp',
  'rules.cpp',
)
