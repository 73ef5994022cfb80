resource_files += files(run_command('sh', '-c', 'ls *.h', check: true).stdout().split())
