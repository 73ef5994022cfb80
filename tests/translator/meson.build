subdir('arrays')
subdir('config')
subdir('cpp')
subdir('legalize')
