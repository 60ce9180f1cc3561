caliper = executable(
  'caliper',
  files(
    'advise.c',
    'arguments.c',
    'compare.c',
    'exchange.c',
    'help.c',
    'info.c',
    'inspect.c',
    'link-server.c',
    'join.c',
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

install_data(
  'completion.bash',
  rename: 'caliper',
  install_dir: get_option('datadir') / 'bash-completion/completions',
)
if meson.can_run_host_binaries()
  custom_target(
    output: 'caliper.1',
    command: [caliper, '--manual'],
    env: {'LC_ALL': 'C.UTF-8', 'LANGUAGE': '', 'XDG_CONFIG_HOME': '/nonexistent'},
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
endif
