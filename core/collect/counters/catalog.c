#include "collect/counters/catalog.h"

#include "collect/configuration.h"
#include "core-resources.h"
#include "model/error.h"

#include <glib/gi18n.h>
#include <math.h>

#define FOLDER "/org/opencaliper/Caliper/event-sets/"

/* Formulas that go deeper than this refer to themselves. */
#define DEEPEST 6

/* In the order in which they refer to each other. */
static const char *const built_in[] = {
  "events.ini", "metrics.ini", "sets.ini", "generic.ini",
  "intel.ini",  "amd.ini",     "arm.ini",  "simulated.ini",
};

/* Each entry starts with its name. The last of a name counts. */
static gpointer
find (const GPtrArray *entries, const char *name)
{
  for (guint i = entries->len; i-- > 0;)
    if (g_str_equal (*(char **)entries->pdata[i], name))
      return entries->pdata[i];
  return NULL;
}

static gpointer
need (const GPtrArray *entries, const char *name, GError **error)
{
  gpointer entry = find (entries, name);

  if (!entry)
    cal_fail (error, CAL_ERROR_FORMAT, _ ("“%s” is not defined"), name);
  return entry;
}

static char *
read_title (GKeyFile *file, const char *group, const char *key)
{
  g_autofree char *text = g_key_file_get_string (file, group, key, NULL);

  return g_strdup (text && *text ? text : group);
}

static gboolean
check_formula (const char *formula, GError **error)
{
  return cal_pmu_formula_is_valid (formula)
         || cal_fail (error, CAL_ERROR_FORMAT, _ ("“%s” is not a formula"), formula);
}

static gboolean
read_metric (CalCatalog *self, GKeyFile *file, const char *group, const char *name, GError **error)
{
  static const char *const keys[] = { "Ratio", "Share", "Rate" };
  static const CalUnit units[] = { CAL_UNIT_MILLIONTHS, CAL_UNIT_PPM, CAL_UNIT_PER_SECOND };

  for (guint i = 0; i < G_N_ELEMENTS (keys); i++) {
    g_autofree char *text = g_key_file_get_string (file, group, keys[i], NULL);
    char *slash = text && units[i] != CAL_UNIT_PER_SECOND ? strrchr (text, '/') : NULL;

    if (slash)
      *slash = '\0';
    else if (!text || units[i] != CAL_UNIT_PER_SECOND)
      continue;
    if (!check_formula (g_strstrip (text), error)
        || (slash && !check_formula (g_strstrip (slash + 1), error)))
      return FALSE;

    CalDerived metric = { g_strdup (name), read_title (file, group, "Title"), units[i],
                          g_strdup (text), slash ? g_strdup (slash + 1) : NULL };
    g_ptr_array_add (self->metrics, g_memdup2 (&metric, sizeof metric));
    return TRUE;
  }
  return cal_fail (error, CAL_ERROR_FORMAT, _ ("it needs Ratio=A / B, Share=A / B or Rate=A"));
}

static gboolean
read_set (CalCatalog *self, GKeyFile *file, const char *group, const char *name, GError **error)
{
  g_auto (GStrv) sets = g_key_file_get_string_list (file, group, "Sets", NULL, NULL);
  g_auto (GStrv) names = g_key_file_get_string_list (file, group, "Metrics", NULL, NULL);
  g_autoptr (GPtrArray) metrics = g_ptr_array_new ();

  for (guint i = 0; sets && sets[i]; i++) {
    const CalEventSet *part = need (self->sets, sets[i], error);

    if (!part)
      return FALSE;
    g_ptr_array_extend (metrics, part->metrics, NULL, NULL);
  }
  for (guint i = 0; names && names[i]; i++) {
    g_ptr_array_add (metrics, need (self->metrics, names[i], error));
    if (!metrics->pdata[metrics->len - 1])
      return FALSE;
  }

  CalEventSet set
      = { g_strdup (name), read_title (file, group, "Title"),
          g_key_file_get_string (file, group, "Instead", NULL), g_steal_pointer (&metrics) };
  g_ptr_array_add (self->sets, g_memdup2 (&set, sizeof set));
  return TRUE;
}

static gboolean
read_family (CalCatalog *self, GKeyFile *file, const char *group, const char *name, GError **error)
{
  g_autofree char *extends = g_key_file_get_string (file, group, "Extends", NULL);
  g_autofree char *pattern = g_key_file_get_value (file, group, "Processors", NULL);
  g_autoptr (GRegex) checked = pattern ? g_regex_new (pattern, 0, 0, error) : NULL;
  const CalCpuFamily *parent = NULL;

  if ((pattern && !checked) || (extends && !(parent = need (self->families, extends, error))))
    return FALSE;

  CalCpuFamily family = {
    g_strdup (name),
    read_title (file, group, "Title"),
    parent,
    g_steal_pointer (&pattern),
    g_key_file_get_string (file, group, "Reference", NULL),
    g_key_file_get_string_list (file, group, "Geometry", NULL, NULL),
    g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
    g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
  };
  g_ptr_array_add (self->families, g_memdup2 (&family, sizeof family));
  return TRUE;
}

static gboolean
read_definitions (CalCatalog *self, GKeyFile *file, const char *group, const char *name,
                  GError **error)
{
  const CalCpuFamily *family = need (self->families, name, error);
  gboolean are_formulas = g_str_has_prefix (group, "Formulas");
  g_auto (GStrv) keys = g_key_file_get_keys (file, group, NULL, NULL);

  for (guint i = 0; family && keys[i]; i++) {
    g_autofree char *text = g_key_file_get_string (file, group, keys[i], error);

    if (!text || (are_formulas && !check_formula (text, error)))
      return FALSE;
    g_hash_table_insert (are_formulas ? family->formulas : family->events, g_strdup (keys[i]),
                         g_steal_pointer (&text));
  }
  return family != NULL;
}

static void
read_titles (CalCatalog *self, GKeyFile *file, const char *group)
{
  g_auto (GStrv) keys = g_key_file_get_keys (file, group, NULL, NULL);

  for (guint i = 0; keys[i]; i++)
    if (g_hash_table_insert (self->titles, g_strdup (keys[i]), read_title (file, group, keys[i])))
      g_ptr_array_add (self->events, g_strdup (keys[i]));
}

static gboolean
read_group (CalCatalog *self, GKeyFile *file, const char *group, GError **error)
{
  static const struct {
    const char *prefix;
    gboolean (*read) (CalCatalog *, GKeyFile *, const char *, const char *, GError **);
  } readers[] = {
    { "Metric ", read_metric },        { "Set ", read_set },
    { "Family ", read_family },        { "Events ", read_definitions },
    { "Formulas ", read_definitions },
  };

  if (g_str_equal (group, "Titles")) {
    read_titles (self, file, group);
    return TRUE;
  }
  for (guint i = 0; i < G_N_ELEMENTS (readers); i++)
    if (g_str_has_prefix (group, readers[i].prefix))
      return readers[i].read (self, file, group, group + strlen (readers[i].prefix), error);
  return cal_fail (error, CAL_ERROR_FORMAT, _ ("there is no such kind of section"));
}

static gboolean
read_text (CalCatalog *self, const char *text, GError **error)
{
  g_autoptr (GKeyFile) file = g_key_file_new ();

  if (!g_key_file_load_from_data (file, text, -1, G_KEY_FILE_NONE, error))
    return FALSE;

  g_auto (GStrv) groups = g_key_file_get_groups (file, NULL);
  for (guint i = 0; groups[i]; i++)
    if (!read_group (self, file, groups[i], error)) {
      g_prefix_error (error, "[%s]: ", groups[i]);
      return FALSE;
    }
  return TRUE;
}

static void
read_users (CalCatalog *self)
{
  g_autofree char *folder
      = g_build_filename (g_get_user_config_dir (), "opencaliper", "event-sets", NULL);
  g_autoptr (GDir) files = g_dir_open (folder, 0, NULL);

  for (const char *name; files && (name = g_dir_read_name (files));) {
    g_autofree char *path = g_build_filename (folder, name, NULL);
    g_autoptr (GError) error = NULL;
    g_autofree char *text
        = g_str_has_suffix (name, ".ini") ? cal_read_configuration (path, &error) : NULL;

    if (text && !read_text (self, text, &error))
      g_prefix_error (&error, "%s: ", path);
    if (error && !self->problem)
      self->problem = g_utf8_make_valid (error->message, -1);
  }
}

static gpointer
load (gpointer data)
{
  CalCatalog *self = data;

  *self = (CalCatalog){ g_ptr_array_new (),
                        g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
                        g_ptr_array_new (), g_ptr_array_new (), g_ptr_array_new () };
  for (guint i = 0; i < G_N_ELEMENTS (built_in); i++) {
    g_autofree char *path = g_strconcat (FOLDER, built_in[i], NULL);
    g_autoptr (GBytes) text = g_resource_lookup_data (cal_core_get_resource (), path, 0, NULL);
    g_autoptr (GError) error = NULL;

    read_text (self, g_bytes_get_data (text, NULL), &error);
    g_assert_no_error (error);
  }
  read_users (self);
  return self;
}

const CalCatalog *
cal_catalog (void)
{
  static GOnce once = G_ONCE_INIT;
  static CalCatalog catalog;

  return g_once (&once, load, &catalog);
}

const char *
cal_catalog_event_title (const char *name)
{
  return g_hash_table_lookup (cal_catalog ()->titles, name);
}

const CalDerived *
cal_catalog_metric (const char *name)
{
  return find (cal_catalog ()->metrics, name);
}

const CalEventSet *
cal_catalog_set (const char *name)
{
  return find (cal_catalog ()->sets, name);
}

const CalCpuFamily *
cal_catalog_family (const char *name)
{
  return find (cal_catalog ()->families, name);
}

/* A family comes after those that it refines. */
const CalCpuFamily *
cal_catalog_family_of (const CalPmuCore *core)
{
  const GPtrArray *families = cal_catalog ()->families;
  g_autofree char *identity = g_strjoin (" ", core->processor, core->name, NULL);

  for (guint i = families->len; i-- > 1;) {
    const CalCpuFamily *family = families->pdata[i];

    if (family->processors
        && g_regex_match_simple (family->processors, identity, G_REGEX_RAW, G_REGEX_MATCH_ANCHORED))
      return family;
  }
  return families->pdata[0];
}

/* The nearest family that has the name in either table hides those above it. */
static const char *
find_definition (const CalCpuFamily *self, const char *name, gboolean as_formula)
{
  for (; self; self = self->parent) {
    const char *event = g_hash_table_lookup (self->events, name);
    const char *formula = g_hash_table_lookup (self->formulas, name);

    if (event || formula)
      return as_formula ? formula : event && *event ? event : NULL;
  }
  return NULL;
}

const char *
cal_cpu_family_event (const CalCpuFamily *self, const char *name)
{
  return find_definition (self, name, FALSE);
}

const char *
cal_cpu_family_formula (const CalCpuFamily *self, const char *name)
{
  return find_definition (self, name, TRUE);
}

typedef struct {
  const CalCpuFamily *family;
  CalPmuLookup lookup;
  gpointer data;
  guint depth;
} Scope;

static double
expand (const char *name, gpointer data)
{
  Scope scope = *(Scope *)data;
  const char *formula = cal_cpu_family_formula (scope.family, name);

  return formula && scope.depth++ < DEEPEST ? cal_pmu_evaluate (formula, expand, &scope)
                                            : scope.lookup (name, scope.data);
}

double
cal_cpu_family_evaluate (const CalCpuFamily *self, const char *formula, CalPmuLookup lookup,
                         gpointer data)
{
  return cal_pmu_evaluate (formula, expand, &(Scope){ self, lookup, data });
}

static double
note_input (const char *name, gpointer names)
{
  if (!g_ptr_array_find_with_equal_func (names, name, g_str_equal, NULL))
    g_ptr_array_add (names, g_strdup (name));
  return NAN;
}

void
cal_cpu_family_add_inputs (const CalCpuFamily *self, const char *formula, GPtrArray *names)
{
  if (formula)
    cal_cpu_family_evaluate (self, formula, note_input, names);
}
