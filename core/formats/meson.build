core_sources += files(
  'data.c',
  'document.c',
  'report-calls.c',
  'report-details.c',
  'report.c',
  'text.c',
)
core_private_dependencies += dependency('json-glib-1.0', version: '>= 1.6')
