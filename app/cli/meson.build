caliper = executable(
  'caliper',
  files(
    'arguments.c',
    'compare.c',
    'help.c',
    'inspect.c',
    'link-server.c',
    'main.c',
    'measure.c',
    'output.c',
    'remote.c',
    'runs.c',
    'symbols.c',
  ),
  dependencies: [core, dependency('gio-unix-2.0')],
  install: true,
)
