caliper = executable(
  'caliper',
  files(
    'arguments.c',
    'help.c',
    'inspect.c',
    'main.c',
    'measure.c',
    'output.c',
  ),
  dependencies: core,
  install: true,
)
