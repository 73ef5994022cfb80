test_binaries += {'cpp_schedules': files('../cpp/support.cpp') + files(run_command('sh', '-c', 'ls *.cpp', check: true).stdout().split())}
