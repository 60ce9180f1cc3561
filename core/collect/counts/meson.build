# Elsewhere these measurements are simulated.
if host_machine.cpu_family() == 'x86_64'
  subdir('runtime')
  core_sources += files(
    'counts.c',
    'diagnostics.c',
    'libraries.c',
    'office.c',
    'sets.c',
    'tracing.c',
  )
endif
