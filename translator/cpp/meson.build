translator_parts += {'cpp': files(run_command('sh', '-c', 'ls *.cpp', check: true).stdout().split())}
