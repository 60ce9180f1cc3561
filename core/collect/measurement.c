#include "collect/measurement.h"

#include "core-resources.h"

#include <glib/gi18n.h>

#define FOLDER "/org/opencaliper/Caliper/measurements/"
#define SECTION "Measurement"

static char *
translated (GKeyFile *file, const char *key)
{
  g_autofree char *text = g_key_file_get_string (file, SECTION, key, NULL);

  return g_strdup (_ (text));
}

static CalMeasurement *
load (const char *file_name)
{
  g_autofree char *path = g_strconcat (FOLDER, file_name, NULL);
  g_autoptr (GBytes) bytes = g_resource_lookup_data (cal_core_get_resource (), path, 0, NULL);
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_autoptr (GError) error = NULL;
  CalMeasurement *self = g_new0 (CalMeasurement, 1);

  self->defaults = cal_settings_new ();
  if (!g_key_file_load_from_bytes (file, bytes, G_KEY_FILE_NONE, &error)
      || !cal_settings_load (self->defaults, file, CAL_GROUP_MEASURE | CAL_GROUP_REPORT, &error))
    g_error ("%s: %s", path, error->message); /* the file is compiled in */

  self->name = g_strndup (file_name, strcspn (file_name, "."));
  self->title = translated (file, "Title");
  self->description = translated (file, "Description");
  self->sources = g_key_file_get_string_list (file, SECTION, "Sources", NULL, NULL);
  self->tables = g_key_file_get_string_list (file, SECTION, "Tables", NULL, NULL);
  return self;
}

static int
compare_names (gconstpointer a, gconstpointer b)
{
  return strcmp ((*(CalMeasurement *const *)a)->name, (*(CalMeasurement *const *)b)->name);
}

const GPtrArray *
cal_measurements (void)
{
  static GPtrArray *all;

  if (g_once_init_enter (&all)) {
    GPtrArray *loaded = g_ptr_array_new ();

    g_auto (GStrv) files
        = g_resource_enumerate_children (cal_core_get_resource (), FOLDER, 0, NULL);
    for (guint i = 0; files[i]; i++)
      g_ptr_array_add (loaded, load (files[i]));
    g_ptr_array_sort (loaded, compare_names);
    g_once_init_leave (&all, loaded);
  }
  return all;
}

const CalMeasurement *
cal_measurement_find (const char *name)
{
  const GPtrArray *all = cal_measurements ();

  for (guint i = 0; i < all->len; i++)
    if (g_strcmp0 (((CalMeasurement *)all->pdata[i])->name, name) == 0)
      return all->pdata[i];
  return NULL;
}
