core_parts += {'passes': files(run_command('sh', '-c', 'ls *.cpp', check: true).stdout().split())}
