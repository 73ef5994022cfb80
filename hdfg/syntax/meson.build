core_parts += {'syntax': files('lexer.cpp', 'parser.cpp', 'syntax.cpp', 'template.cpp', 'tensor_text.cpp')}
