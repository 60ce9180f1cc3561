gui_sources += files('help-window.c', 'markdown.c')
gui_dependencies += [cc.find_library('cmark-gfm'), cc.find_library('cmark-gfm-extensions')]

# A new page is found when meson is configured again.
help_list = configure_file(
  output: 'help.gresource.xml',
  command: [find_program('list-pages.sh'), meson.project_source_root()],
  capture: true,
)
gui_sources += gnome.compile_resources(
  'help-resources',
  help_list,
  source_dir: meson.project_source_root(),
  c_name: 'cal_help',
)
