#include "advise/rule.h"

#include "collect/configuration.h"
#include "collect/option-values.h"
#include "core-resources.h"
#include "model/error.h"
#include "model/language.h"

#include <glib/gi18n.h>

#define FOLDER "/org/opencaliper/Caliper/rules/"
#define SECTION "Rule"
#define VARIANT "Variant "
#define SUFFIX ".ini"

const char *const cal_rule_text_keys[CAL_N_TEXTS]
    = { "Title", "Description", "Improvement", "Measurement", "Explanation" };

static void
rule_free (CalRule *self)
{
  g_free (self->name);
  g_free (self->path);
  g_key_file_unref (self->keys);
  g_free (self->query);
  g_free (self->metric);
  g_strfreev (self->replaces);
  g_strfreev (self->silences);
  g_free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalRule, rule_free)

/* NULL if the key is missing or empty. A backslash is plain text. */
static char *
read_value (GKeyFile *keys, const char *section, const char *key)
{
  g_autofree char *text = g_key_file_get_value (keys, section, key, NULL);

  return text && *g_strstrip (text) ? g_steal_pointer (&text) : NULL;
}

char *
cal_rule_text (const CalRule *self, const char *variant, const char *key)
{
  g_autofree char *own = g_strconcat (VARIANT, variant, NULL);
  const char *section = g_key_file_has_key (self->keys, own, key, NULL) ? own : SECTION;
  g_autofree char *locale = cal_writes_english ()
                                ? NULL
                                : g_key_file_get_locale_for_key (self->keys, section, key, NULL);
  g_autofree char *local_key = locale ? g_strdup_printf ("%s[%s]", key, locale) : g_strdup (key);
  g_autofree char *text = read_value (self->keys, section, local_key);

  return text ? g_strdup (_ (text)) : NULL;
}

/* A misspelt key would otherwise change a rule without a word. */
static gboolean
check_keys (GKeyFile *keys, GError **error)
{
  static const char *const of_variants[]
      = { "Title", "Description", "Improvement", "Measurement", "Explanation", "Measure", NULL };
  static const char *const of_rules[]
      = { "Class", "Metric", "Certainty", "LeastShare", "Replaces", "Silences", "EveryRun", NULL };
  g_auto (GStrv) sections = g_key_file_get_groups (keys, NULL);

  for (char **section = sections; *section; section++) {
    g_auto (GStrv) names = g_key_file_get_keys (keys, *section, NULL, NULL);
    gboolean is_rule = g_str_equal (*section, SECTION);

    if (!is_rule && !g_str_has_prefix (*section, VARIANT))
      return cal_fail (error, CAL_ERROR_FORMAT,
                       _ ("[%s] is none of [Rule], [Variant NAME] and [Query]"), *section);
    for (char **name = names; *name; name++)
      if (!strchr (*name, '[') && !g_strv_contains (of_variants, *name)
          && !(is_rule && g_strv_contains (of_rules, *name)))
        return cal_fail (error, CAL_ERROR_FORMAT, _ ("[%s] cannot have the key “%s”"), *section,
                         *name);
  }
  return TRUE;
}

static GStrv
read_list (GKeyFile *keys, const char *key)
{
  g_autofree char *text = read_value (keys, SECTION, key);

  return g_strsplit_set (text ? text : "", ";, \t", -1);
}

static gboolean
read_fraction (GKeyFile *keys, const char *key, double *fraction, GError **error)
{
  g_autofree char *text = read_value (keys, SECTION, key);

  if (text && (!strchr (text, '%') || !cal_parse_fraction (text, fraction, NULL) || *fraction > 1))
    return cal_fail (error, CAL_ERROR_FORMAT, _ ("%s: “%s” is not a percentage from 0%% to 100%%"),
                     key, text);
  return TRUE;
}

static gboolean
read_choice (GKeyFile *keys, const char *key, const char *const *choices, guint *choice,
             GError **error)
{
  g_autofree char *text = read_value (keys, SECTION, key);
  int index = text ? cal_parse_choice (text, choices, error) : 0;

  if (index < 0)
    g_prefix_error (error, "%s: ", key);
  *choice = MAX (index, 0);
  return index >= 0;
}

static gboolean
read_keys (CalRule *self, GError **error)
{
  static const char *const classes[] = { "general", "cpu", "memory", "io", "system", NULL };
  static const char *const truths[] = { "false", "true", NULL };
  g_autofree char *description = read_value (self->keys, SECTION, "Description");
  guint every_run = FALSE;

  self->metric = read_value (self->keys, SECTION, "Metric");
  self->replaces = read_list (self->keys, "Replaces");
  self->silences = read_list (self->keys, "Silences");
  if (!check_keys (self->keys, error)
      || !read_choice (self->keys, "Class", classes, &self->class, error)
      || !read_choice (self->keys, "EveryRun", truths, &every_run, error)
      || !read_fraction (self->keys, "Certainty", &self->certainty, error)
      || !read_fraction (self->keys, "LeastShare", &self->least_share, error))
    return FALSE;
  self->needs_every_run = every_run;
  return description || cal_fail (error, CAL_ERROR_FORMAT, _ ("[Rule] has no Description"));
}

/* Key files have no values of several lines, so the query is all that follows its heading. */
static CalRule *
parse (const char *file_name, const char *text, GError **error)
{
  g_autoptr (CalRule) self = g_new (CalRule, 1);
  const char *dot = strrchr (file_name, '.');
  g_auto (GStrv) parts = NULL;

  *self = (CalRule){ g_utf8_make_valid (file_name, dot ? dot - file_name : -1),
                     .keys = g_key_file_new (), .certainty = 0.5, .least_share = 0.05 };
  if (!g_utf8_validate (text, -1, NULL)) {
    cal_fail (error, CAL_ERROR_FORMAT, _ ("It is not UTF-8 text"));
    return NULL;
  }
  parts = g_regex_split_simple ("^\\h*\\[Query\\]\\h*$", text, G_REGEX_MULTILINE, 0);
  if (g_strv_length (parts) != 2) {
    cal_fail (error, CAL_ERROR_FORMAT, _ ("A rule needs one line [Query], followed by its SQL"));
    return NULL;
  }
  self->query = g_strdup (parts[1]);
  return g_key_file_load_from_data (self->keys, parts[0], -1, G_KEY_FILE_NONE, error)
                 && read_keys (self, error)
             ? g_steal_pointer (&self)
             : NULL;
}

void
cal_rule_complain (const char *path, const GError *error, GArray *problems)
{
  g_autofree char *message
      = g_strdup_printf (_ ("The rule “%s” was left out. %s."), path, error->message);

  for (guint i = 0; i < problems->len; i++)
    if (g_str_equal (CAL_AT (problems, CalDiagnostic, i)->message, message))
      return;
  cal_diagnostics_add (problems, "broken-rule", CAL_SEVERITY_WARNING, NULL, "%s", message);
}

static int
compare_texts (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *)a, *(char *const *)b);
}

static void
add_built_in (GPtrArray *rules)
{
  g_auto (GStrv) files = g_resource_enumerate_children (cal_core_get_resource (), FOLDER, 0, NULL);

  qsort (files, g_strv_length (files), sizeof *files, compare_texts);
  for (char **file = files; *file; file++) {
    g_autofree char *path = g_strconcat (FOLDER, *file, NULL);
    g_autoptr (GBytes) text = g_resource_lookup_data (cal_core_get_resource (), path, 0, NULL);
    g_autoptr (GError) error = NULL;

    g_ptr_array_add (rules, parse (*file, g_bytes_get_data (text, NULL), &error));
    g_assert_no_error (error);
  }
}

static void
add_file (GPtrArray *rules, const char *path, GArray *problems)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *file_name = g_path_get_basename (path);
  g_autofree char *text = cal_read_configuration (path, &error);
  CalRule *rule = text ? parse (file_name, text, &error) : NULL;

  if (!rule) {
    cal_rule_complain (path, error, problems);
    return;
  }
  rule->path = g_strdup (path);
  for (guint i = rules->len; i-- > 0;)
    if (g_str_equal (((CalRule *)rules->pdata[i])->name, rule->name))
      g_ptr_array_remove_index (rules, i);
  g_ptr_array_add (rules, rule);
}

/* FALSE if FOLDER is none. */
static gboolean
add_folder (GPtrArray *rules, const char *folder, GArray *problems)
{
  g_autoptr (GDir) files = g_dir_open (folder, 0, NULL);
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);

  for (const char *file; files && (file = g_dir_read_name (files));)
    if (g_str_has_suffix (file, SUFFIX))
      g_ptr_array_add (paths, g_build_filename (folder, file, NULL));
  g_ptr_array_sort (paths, compare_texts);
  for (guint i = 0; i < paths->len; i++)
    add_file (rules, paths->pdata[i], problems);
  return files != NULL;
}

GPtrArray *
cal_rules_load (const char *const *paths, GArray *problems)
{
  GPtrArray *rules = g_ptr_array_new_with_free_func ((GDestroyNotify)rule_free);
  g_autofree char *users
      = g_build_filename (g_get_user_config_dir (), "opencaliper", "rules", NULL);

  add_built_in (rules);
  add_folder (rules, users, problems);
  for (; *paths; paths++) {
    g_auto (GStrv) names
        = g_strsplit (*paths, ",", g_file_test (*paths, G_FILE_TEST_EXISTS) ? 1 : -1);

    /* That is HP Caliper's name for the built-in rules. */
    for (char **name = names; *name; name++)
      if (!add_folder (rules, *name, problems) && !g_str_equal (*name, "default"))
        add_file (rules, *name, problems);
  }
  return rules;
}
