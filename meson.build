project(
  'opencaliper',
  'c',
  version: '0.1.0',
  license: 'GPL-3.0-or-later',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
gnome = import('gnome')
i18n = import('i18n')
app_id = 'org.opencaliper.Caliper'

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DCAL_APP_ID="@0@"'.format(app_id),
  '-DCAL_VERSION="@0@"'.format(meson.project_version()),
  '-DCAL_LOCALE_DIR="@0@"'.format(get_option('prefix') / get_option('localedir')),
  '-DGETTEXT_PACKAGE="@0@"'.format(meson.project_name()),
  '-DG_LOG_DOMAIN="Caliper"',
  cc.get_supported_arguments(
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wpointer-arith',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wundef',
    '-Wvla',
    '-Wwrite-strings',
    # Callbacks take what their signal passes, and tables leave defaults out.
    '-Wno-missing-field-initializers',
    '-Wno-unused-parameter',
  ),
  language: 'c',
)

glib = dependency('glib-2.0', version: '>= 2.72')
gio = dependency('gio-2.0')
libm = cc.find_library('m')

# Each layer sees only its own headers and those of the layers below it.
subdir('pmu')
subdir('resources')
subdir('core')
subdir('po')
subdir('app/cli')
if get_option('gui')
  subdir('app/gui')
  subdir('resources/desktop')
endif
subdir('tests')

manual_dir = get_option('datadir') / 'doc' / meson.project_name()
install_subdir('docs', install_dir: manual_dir)
install_data('README.md', install_dir: manual_dir)
