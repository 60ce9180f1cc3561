# Only its header is needed: libpfm4 is loaded when a vendor's event name is used.
cc.has_header('perfmon/pfmlib.h', required: true)

pmu_library = static_library(
  'pmu',
  files(
    'pmu-cores.c',
    'pmu-event.c',
    'pmu-formula.c',
    'pmu-group.c',
    'pmu-names.c',
    'pmu-record.c',
    'pmu-ring.c',
    'pmu-stream.c',
    'pmu-vendor.c',
  ),
  dependencies: [glib, cc.find_library('dl')],
)
pmu = declare_dependency(link_with: pmu_library, include_directories: '.', dependencies: glib)
