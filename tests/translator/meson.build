subdir('config')
subdir('cpp')
