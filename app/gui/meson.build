resources_dir = meson.project_source_root() / 'resources'

gui_dependencies = [core, dependency('gtk+-3.0', version: '>= 3.24'), dependency('vte-2.91'), dependency('gio-unix-2.0')]
gui_sources = files(
  'advisor/advice-list.c',
  'advisor/advisor-view.c',
  'application.c',
  'collect/approval.c',
  'collect/collect-view.c',
  'collect/event-picker.c',
  'collect/fields.c',
  'collect/form.c',
  'collect/pairs.c',
  'collect/process-picker.c',
  'collect/run-bar.c',
  'collect/runner.c',
  'collect/system-dialog.c',
  'collect/welcome.c',
  'compare/compare-source.c',
  'compare/compare-stacks.c',
  'compare/compare-view.c',
  'compare/comparison.c',
  'console/console-view.c',
  'console/terminal.c',
  'diagnostics/diagnostics-view.c',
  'diagnostics/fetch-dialog.c',
  'diagnostics/permit.c',
  'dock/dock-actions.c',
  'dock/dock-layout.c',
  'dock/dock-page.c',
  'dock/dock.c',
  'dock/side-paned.c',
  'projects/dialogs.c',
  'projects/edits.c',
  'projects/import-bar.c',
  'projects/item-renderer.c',
  'projects/item-tree.c',
  'projects/item.c',
  'projects/open-project.c',
  'projects/projects-actions.c',
  'projects/projects-view.c',
  'projects/recent.c',
  'projects/run-set.c',
  'projects/workspace.c',
  'settings.c',
  'siblings.c',
  'theme.c',
  'trend/trend-view.c',
  'widgets/dialog.c',
  'widgets/empty-state.c',
  'widgets/helpers.c',
  'window-actions.c',
  'window-advice.c',
  'window-files.c',
  'window-measure.c',
  'window-projects.c',
  'window-selection.c',
  'window-tabs.c',
  'window.c',
)
gui_sources += gnome.compile_resources(
  'gui-resources',
  resources_dir / 'gui.gresource.xml',
  source_dir: resources_dir,
  c_name: 'cal_gui',
)

subdir('analyze')
subdir('help')

# Nothing refers to the resources by name, so they need the whole library linked.
gui = declare_dependency(
  link_whole: static_library('gui', gui_sources, dependencies: gui_dependencies),
  include_directories: '.',
  dependencies: gui_dependencies,
)
executable('caliper-gui', 'main.c', dependencies: gui, install: true)

schema = resources_dir / app_id + '.gschema.xml'
install_data(schema, install_dir: get_option('datadir') / 'glib-2.0/schemas')

# Before it is installed, the window finds these beside itself.
custom_target(
  'gschemas.compiled',
  output: 'gschemas.compiled',
  command: [find_program('glib-compile-schemas'), '--strict', '--targetdir=@OUTDIR@', resources_dir],
  depend_files: schema,
  build_by_default: true,
)
foreach program : [caliper, example]
  custom_target(
    program.name() + '-link',
    output: program.name(),
    command: ['ln', '-sfr', program, '@OUTPUT@'],
    build_by_default: true,
  )
endforeach
