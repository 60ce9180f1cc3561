core_sources += files(
  'detours.c',
  'instruction.c',
  'islands.c',
  'plan.c',
  'references.c',
  'routines.c',
  'stubs.c',
  'system-calls.c',
  'windows.c',
)
