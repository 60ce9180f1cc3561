datadir = get_option('datadir')

i18n.merge_file(
  input: app_id + '.desktop.in',
  output: app_id + '.desktop',
  type: 'desktop',
  po_dir: '../../po',
  install: true,
  install_dir: datadir / 'applications',
)
i18n.merge_file(
  input: app_id + '.metainfo.xml.in',
  output: app_id + '.metainfo.xml',
  po_dir: '../../po',
  install: true,
  install_dir: datadir / 'metainfo',
)
install_data(app_id + '.xml', install_dir: datadir / 'mime/packages')
install_subdir('../icons', install_dir: datadir / 'icons/hicolor', strip_directory: true)
install_man('caliper-gui.1')
gnome.post_install(
  glib_compile_schemas: true,
  gtk_update_icon_cache: true,
  update_desktop_database: true,
)
meson.add_install_script(
  find_program('sh'),
  '-c',
  'test -n "$DESTDIR" || update-mime-database "$MESON_INSTALL_PREFIX/$0"',
  datadir / 'mime',
)
