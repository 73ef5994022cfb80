translator_parts += {'target': files('manifest.cpp', 'options.cpp', 'output_file.cpp')}
