core_sources += files(
  'chunk.c',
  'database.c',
  'project.c',
  'records.c',
  'run-lock.c',
  'run-reader.c',
  'run-writer.c',
  'schema.c',
  'selector.c',
)
core_private_dependencies += dependency('sqlite3', version: '>= 3.35')
