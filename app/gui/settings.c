#include "settings.h"

#include "siblings.h"

#define G_SETTINGS_ENABLE_BACKEND
#include <gio/gsettingsbackend.h>

static GSettingsSchema *
find_schema (void)
{
  GSettingsSchemaSource *installed = g_settings_schema_source_get_default ();
  g_autofree char *beside = cal_sibling_path ("gschemas.compiled");

  /* In the build folder it lies beside the program. A prefix need not be among XDG_DATA_DIRS. */
  g_autofree char *folder = cal_sibling_path (
      g_file_test (beside, G_FILE_TEST_EXISTS) ? "." : "../share/glib-2.0/schemas");
  GSettingsSchemaSource *built
      = g_settings_schema_source_new_from_directory (folder, installed, FALSE, NULL);
  GSettingsSchema *schema
      = g_settings_schema_source_lookup (built ? built : installed, CAL_APP_ID, TRUE);

  g_clear_pointer (&built, g_settings_schema_source_unref);
  return schema;
}

GSettings *
cal_gui_settings (void)
{
  static GSettings *settings;

  if (!settings) {
    /* A key file, because dconf forgets everything without a session bus, as under `ssh -X`. */
    g_autofree char *path
        = g_build_filename (g_get_user_config_dir (), GETTEXT_PACKAGE, "settings.ini", NULL);
    g_autoptr (GSettingsBackend) backend
        = g_keyfile_settings_backend_new (path, "/org/opencaliper/Caliper/", "Window");
    g_autoptr (GSettingsSchema) schema = find_schema ();

    settings = g_settings_new_full (schema, backend, NULL);
    g_settings_delay (settings);
  }
  return settings;
}
