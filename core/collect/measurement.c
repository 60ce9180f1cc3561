#include "collect/measurement.h"

#include "collect/configuration.h"
#include "collect/option-values.h"
#include "core-resources.h"
#include "model/error.h"

#include <glib/gi18n.h>

#define FOLDER "/org/opencaliper/Caliper/measurements/"
#define SECTION "Measurement"
#define SUFFIX ".ini"

static GMutex mutex;
static GPtrArray *from_paths; /* CalMeasurement: those that were named by their file */

static void
measurement_free (CalMeasurement *self)
{
  g_free (self->name);
  g_free (self->path);
  g_free (self->title);
  g_free (self->description);
  g_strfreev (self->sources);
  g_strfreev (self->events);
  g_strfreev (self->simulated);
  g_free (self->instead);
  g_strfreev (self->tables);
  cal_settings_free (self->defaults);
  g_free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalMeasurement, measurement_free)

static char *
translated (GKeyFile *file, const char *key, const char *fallback)
{
  g_autofree char *text = g_key_file_get_string (file, SECTION, key, NULL);

  return g_utf8_make_valid (text && *g_strstrip (text) ? _ (text) : fallback, -1);
}

static GStrv
read_list (GKeyFile *file, const char *key, GError **error)
{
  g_autofree char *text = g_key_file_get_string (file, SECTION, key, error);
  g_auto (GStrv) words = text ? g_strsplit_set (text, ";, \t", -1) : NULL;
  g_autoptr (GStrvBuilder) list = g_strv_builder_new ();

  for (guint i = 0; words && words[i]; i++)
    if (*words[i])
      g_strv_builder_add (list, words[i]);
  return words ? g_strv_builder_end (list) : NULL;
}

static CalMeasurement *
parse (const char *file_name, const char *text, GError **error)
{
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_autoptr (CalMeasurement) self = g_new0 (CalMeasurement, 1);

  self->defaults = cal_settings_new ();
  self->name = g_utf8_make_valid (file_name, strlen (file_name) - strlen (SUFFIX));
  if (!g_key_file_load_from_data (file, text, -1, G_KEY_FILE_NONE, error)
      || !(self->sources = read_list (file, "Sources", error))
      || !(self->tables = read_list (file, "Tables", error))
      || !cal_settings_load (self->defaults, file, CAL_GROUP_MEASURE | CAL_GROUP_REPORT, error))
    return NULL;
  for (char **table = self->tables; *table; table++)
    if (cal_parse_choice (*table, cal_report_table_names, error) < 0)
      return NULL;
  self->events = g_key_file_get_string_list (file, SECTION, "Events", NULL, NULL);
  self->simulated = read_list (file, "Simulated", NULL);
  self->instead = g_key_file_has_key (file, SECTION, "Instead", NULL)
                      ? translated (file, "Instead", "")
                      : NULL;
  self->title = translated (file, "Title", self->name);
  self->description = translated (file, "Description", self->title);
  return g_steal_pointer (&self);
}

static CalMeasurement *
load_file (const char *path, GError **error)
{
  g_autofree char *file_name = g_path_get_basename (path);
  g_autofree char *text = cal_read_configuration (path, error);
  CalMeasurement *self = text ? parse (file_name, text, error) : NULL;

  if (text && !self)
    g_prefix_error (error, "%s: ", path);
  return self;
}

static CalMeasurement *
find_in (const GPtrArray *measurements, const char *name)
{
  for (guint i = 0; measurements && i < measurements->len; i++) {
    CalMeasurement *measurement = measurements->pdata[i];

    if (g_strcmp0 (measurement->name, name) == 0
        || (name && g_strcmp0 (measurement->path, name) == 0))
      return measurement;
  }
  return NULL;
}

static void
add_built_in (GPtrArray *all)
{
  g_auto (GStrv) files = g_resource_enumerate_children (cal_core_get_resource (), FOLDER, 0, NULL);

  for (guint i = 0; files[i]; i++) {
    g_autofree char *path = g_strconcat (FOLDER, files[i], NULL);
    g_autoptr (GBytes) text = g_resource_lookup_data (cal_core_get_resource (), path, 0, NULL);
    g_autoptr (GError) error = NULL;

    g_ptr_array_add (all, parse (files[i], g_bytes_get_data (text, NULL), &error));
    g_assert_no_error (error);
  }
}

static char *
users_path (const char *file_name)
{
  return g_build_filename (g_get_user_config_dir (), "opencaliper", "measurements", file_name,
                           NULL);
}

/* A broken file is left out here, and reported when it is asked for. */
static void
add_users (GPtrArray *all)
{
  g_autofree char *folder = users_path (NULL);
  g_autoptr (GDir) files = g_dir_open (folder, 0, NULL);

  for (const char *file; files && (file = g_dir_read_name (files));) {
    g_autofree char *path = users_path (file);
    g_autoptr (CalMeasurement) own
        = g_str_has_suffix (file, SUFFIX) ? load_file (path, NULL) : NULL;

    if (own && !find_in (all, own->name))
      g_ptr_array_add (all, g_steal_pointer (&own));
  }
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

    add_built_in (loaded);
    add_users (loaded);
    g_ptr_array_sort (loaded, compare_names);
    g_once_init_leave (&all, loaded);
  }
  return all;
}

const CalMeasurement *
cal_measurement_find (const char *name)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);
  const CalMeasurement *from_path = find_in (from_paths, name);

  return from_path ? from_path : find_in (cal_measurements (), name);
}

const CalMeasurement *
cal_measurement_open (const char *word, GError **error)
{
  g_autofree char *file_name = g_strconcat (word, SUFFIX, NULL);
  g_autofree char *path = g_str_has_suffix (word, SUFFIX) ? g_canonicalize_filename (word, NULL)
                                                          : users_path (file_name);
  const CalMeasurement *known
      = cal_measurement_find (g_str_has_suffix (word, SUFFIX) ? path : word);

  if (known)
    return known;
  if (!g_file_test (path, G_FILE_TEST_IS_REGULAR)) {
    cal_fail (error, CAL_ERROR_NOT_FOUND, _ ("There is no measurement “%s”"), word);
    return NULL;
  }

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);
  CalMeasurement *self = load_file (path, error);
  if (self) {
    self->path = g_steal_pointer (&path);
    if (!from_paths)
      from_paths = g_ptr_array_new ();
    g_ptr_array_add (from_paths, self);
  }
  return self;
}

gboolean
cal_measurement_counts (const CalMeasurement *self)
{
  const char *const *sources = (const char *const *)self->sources;

  return g_strv_contains (sources, "calls") || g_strv_contains (sources, "arcs")
         || g_strv_contains (sources, "coverage");
}
