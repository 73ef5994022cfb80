subdir('config')
subdir('cpp')
subdir('legalize')
