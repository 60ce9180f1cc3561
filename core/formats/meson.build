core_sources += files(
  'cells.c',
  'data.c',
  'diff-report.c',
  'document.c',
  'flame-svg.c',
  'html.c',
  'report-calls.c',
  'report-details.c',
  'report-split.c',
  'report-stacks.c',
  'report.c',
  'text.c',
)
core_private_dependencies += dependency('json-glib-1.0', version: '>= 1.6')
