core_sources += files(
  'blob.c',
  'bulk.c',
  'error.c',
  'glossary.c',
  'index-map.c',
  'language.c',
  'names.c',
  'parallel.c',
  'run-check.c',
  'run.c',
  'stretches.c',
  'table.c',
  'translate.c',
  'units.c',
)
core_private_dependencies += dependency('libzstd')
