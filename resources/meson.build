core_resources = gnome.compile_resources(
  'core-resources',
  'core.gresource.xml',
  c_name: 'cal_core',
)
