# It runs inside users' programs, so it is built the same way in every build type. It needs the
# optimiser's tail calls, and no function of its signal handler may be bound lazily.
preload_library = shared_library(
  'caliper-timers',
  files(
    'exec.c',
    'injection.c',
    'maps.c',
    'memory.c',
    'post.c',
    'process.c',
    'sampler.c',
    'signals.c',
    'stacks.c',
    'threads.c',
  ),
  c_args: ['-fno-builtin', '-fasynchronous-unwind-tables'],
  link_args: '-Wl,-z,now',
  dependencies: [dependency('threads'), cc.find_library('dl', required: false)],
  gnu_symbol_visibility: 'hidden',
  override_options: ['optimization=2', 'debug=false', 'b_sanitize=none', 'b_coverage=false'],
)

core_sources += files('injection.c')
core_sources += gnome.compile_resources(
  'preload-resources',
  'preload.gresource.xml',
  c_name: 'cal_preload',
  dependencies: custom_target(
    input: preload_library,
    output: 'timers.so',
    command: ['cp', '@INPUT@', '@OUTPUT@'],
  ),
)
