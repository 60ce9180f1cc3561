core_sources = []
core_private_dependencies = []
foreach part : ['model', 'symbols', 'unwind', 'patch', 'preload', 'collect', 'store', 'analyze', 'advise', 'formats']
  subdir(part)
endforeach

core_library = static_library(
  'core',
  core_sources,
  core_resources,
  include_directories: '../resources',
  dependencies: [pmu, gio, libm, core_private_dependencies],
)
core = declare_dependency(
  link_with: core_library,
  include_directories: '.',
  dependencies: [pmu, gio, libm],
)
