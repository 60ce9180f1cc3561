# The example that is installed says that its source is where that is installed.
example_dir = get_option('prefix') / get_option('datadir') / meson.project_name()
executable(
  'caliper-example',
  configure_file(input: 'log-report.c', output: 'log-report.c', copy: true, install_dir: example_dir),
  c_args: ['-O2', '-g', '-fdebug-prefix-map=resources/examples=' + example_dir],
  dependencies: dependency('threads'),
  install: true,
)
