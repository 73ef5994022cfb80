translator_parts += {'loops': files(run_command('sh', '-c', 'ls *.cpp', check: true).stdout().split())}
