pmu_library = static_library(
  'pmu',
  files('pmu-event.c', 'pmu-record.c', 'pmu-ring.c', 'pmu-stream.c'),
  dependencies: glib,
)
pmu = declare_dependency(link_with: pmu_library, include_directories: '.', dependencies: glib)
