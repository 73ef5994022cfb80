subdir('arrays')
subdir('config')
subdir('cpp')
subdir('hardware')
subdir('legalize')
subdir('loops')
test_binaries += {'cuda': files('cuda/cuda_test.cpp'), 'mpi': files('mpi/mpi_test.cpp')}
