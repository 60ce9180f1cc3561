pmu_library = static_library('pmu', files(), dependencies: glib)
pmu = declare_dependency(link_with: pmu_library, include_directories: '.', dependencies: glib)
