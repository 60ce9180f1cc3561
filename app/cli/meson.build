caliper = executable(
  'caliper',
  files(
    'arguments.c',
    'compare.c',
    'help.c',
    'inspect.c',
    'main.c',
    'measure.c',
    'output.c',
    'runs.c',
    'symbols.c',
  ),
  dependencies: core,
  install: true,
)
