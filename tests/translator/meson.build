subdir('cpp')
