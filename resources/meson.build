core_resources = gnome.compile_resources(
  'core-resources',
  'core.gresource.xml',
  c_name: 'cal_core',
)

# Built the same way in every build type, as it stands for a user's own program.
example = executable(
  'caliper-example',
  'examples/log-report.c',
  c_args: ['-O2', '-g'],
  dependencies: dependency('threads'),
)
subdir('examples')

install_headers('include/caliper_control.h')
