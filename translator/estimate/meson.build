translator_parts += {'estimate': files('random_tensors.cpp', 'stand_ins.cpp', 'text_table.cpp', 'work.cpp')}
