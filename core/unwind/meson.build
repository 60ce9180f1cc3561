core_sources += files(
  'arm64.c',
  'cfi.c',
  'expression.c',
  'frame-size-x86-64.c',
  'unwind.c',
  'x86-64.c',
)
core_private_dependencies += [dependency('libdw'), dependency('libelf')]
