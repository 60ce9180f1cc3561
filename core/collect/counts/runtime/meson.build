# It runs inside users' programs, with no library, so it is built the same way in every build type.
counting_runtime = executable(
  'counting-runtime',
  files('asking.c', 'entries.S', 'hooks.c', 'modules.c', 'unwinding.c'),
  include_directories: '../../..',
  c_args: [
    '-U_FORTIFY_SOURCE',
    '-fPIE',
    '-fcf-protection=none',
    '-ffreestanding',
    '-fno-asynchronous-unwind-tables',
    '-fno-jump-tables',
    '-fno-sanitize=all',
    '-fno-stack-protector',
    '-fno-strict-aliasing',
    '-mgeneral-regs-only',
  ],
  link_args: [
    '-fno-sanitize=all',
    '-fuse-ld=bfd',
    '-nostdlib',
    '-static',
    '-Wl,--build-id=none,--oformat=binary,-T,' + meson.current_source_dir() / 'runtime.ld',
  ],
  link_depends: 'runtime.ld',
  override_options: [
    'optimization=2',
    'debug=false',
    'b_coverage=false',
    'b_lto=false',
    'b_pie=false',
    'b_sanitize=none',
  ],
)

core_sources += gnome.compile_resources(
  'counting-resources',
  'runtime.gresource.xml',
  c_name: 'cal_counting',
  dependencies: custom_target(
    input: counting_runtime,
    output: 'runtime.bin',
    command: ['cp', '@INPUT@', '@OUTPUT@'],
  ),
)
