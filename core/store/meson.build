core_sources += files(
  'chunk.c',
  'database.c',
  'edit.c',
  'project.c',
  'records.c',
  'redact.c',
  'run-lock.c',
  'run-reader.c',
  'run-writer.c',
  'schema.c',
  'selector.c',
  'transfer.c',
)
core_private_dependencies += dependency('sqlite3', version: '>= 3.35')
