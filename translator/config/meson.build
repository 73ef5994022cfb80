translator_parts += {'config': files(
  'apply.cpp',
  'component_names.cpp',
  'config.cpp',
  'evaluate.cpp',
  'fields.cpp',
  'fold.cpp',
  'idle_rules.cpp',
  'primitive.cpp',
  'rule_names.cpp',
  'rules.cpp',
  'sections.cpp',
)}
