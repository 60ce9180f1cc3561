#include "collect/option-values.h"

#include "collect/measurement.h"
#include "model/error.h"
#include "model/units.h"
#include "symbols/kernel-file.h"

#include <glib/gi18n.h>

const char *const cal_report_table_names[] = {
  "facts",   "metrics",   "ranks",     "process-tree", "processes",   "threads",     "modules",
  "files",   "functions", "hot-paths", "call-graph",   "call-tree",   "caller-tree", "waits",
  "holders", "data",      "trace",     "latency",      "branches",    "coverage",    "not-counted",
  "regions", "usage",     "details",   "advice",       "diagnostics", NULL,
};

const char *const cal_export_format_names[]
    = { "folded", "pprof", "callgrind", "speedscope", "svg", "lcov", NULL };
const char *const cal_advice_class_names[]
    = { "general", "cpu", "memory", "io", "system", "all", NULL };
const char *const cal_advice_detail_names[]
    = { "description", "improvement", "measurement", "explanation", "all", NULL };
const char *const cal_report_detail_names[]
    = { "statement", "instruction", "all",      "none",    "module",
        "directory", "file",        "function", "unknown", NULL };

int
cal_parse_choice (const char *text, const char *const *choices, GError **error)
{
  int found = -1;
  guint n_found = 0;

  for (int i = 0; choices[i]; i++) {
    if (g_ascii_strcasecmp (text, choices[i]) == 0)
      return i;
    if (*text && g_ascii_strncasecmp (text, choices[i], strlen (text)) == 0) {
      found = i;
      n_found++;
    }
  }
  if (n_found == 1)
    return found;

  g_autofree char *list = g_strjoinv (", ", (GStrv)choices);
  cal_fail (error, CAL_ERROR_USAGE,
            n_found ? _ ("“%s” is the start of more than one of: %s")
                    : _ ("“%s” is not one of: %s"),
            text, list);
  return -1;
}

static gboolean
parse_percent (const char *text, double *percent)
{
  char *end;
  double value = g_ascii_strtod (text, &end);

  if (*text == '\0')
    return TRUE;
  *percent = value;
  return end != text && (*end == '\0' || g_str_equal (end, "%")) && value >= 0 && value <= 100;
}

gboolean
cal_parse_cutoff (const char *text, CalCutoff *cutoff, GError **error)
{
  g_auto (GStrv) fields = g_strsplit (text, ",", 3);
  guint n_fields = g_strv_length (fields);
  guint64 minimum = cutoff->minimum;

  for (guint i = 0; i < n_fields; i++)
    g_strstrip (fields[i]);
  if ((n_fields > 0 && !parse_percent (fields[0], &cutoff->percent))
      || (n_fields > 1 && !parse_percent (fields[1], &cutoff->cumulative))
      || (n_fields > 2 && *fields[2]
          && !g_ascii_string_to_unsigned (fields[2], 10, 0, G_MAXINT, &minimum, NULL)))
    return cal_fail (error, CAL_ERROR_USAGE,
                     _ ("“%s” is not two percentages and a number of rows, such as 0.5,95,10"),
                     text);
  cutoff->minimum = minimum;
  return TRUE;
}

gboolean
cal_parse_advice_cutoff (const char *text, guint *index, guint *count, GError **error)
{
  g_auto (GStrv) fields = g_strsplit (text, ",", 2);
  guint64 least = 0, most = G_MAXUINT;
  gboolean is_valid
      = fields[0]
        && (!*fields[0] || g_ascii_string_to_unsigned (fields[0], 10, 0, 100, &least, NULL))
        && (!fields[1] || g_ascii_string_to_unsigned (fields[1], 10, 1, G_MAXUINT, &most, NULL));

  *index = least;
  *count = most;
  return is_valid
         || cal_fail (error, CAL_ERROR_USAGE,
                      _ ("“%s” is not an index from 0 to 100 and perhaps a count, such as 20,5"),
                      text);
}

gboolean
cal_check_advice_cutoff (const char *text, GError **error)
{
  return cal_parse_advice_cutoff (text, &(guint){ 0 }, &(guint){ 0 }, error);
}

gboolean
cal_parse_fraction (const char *text, double *fraction, GError **error)
{
  char *end;

  *fraction = g_ascii_strtod (text, &end) / 100;
  return ((*end == '\0' || g_str_equal (end, "%")) && *fraction > 0 && *fraction <= 1000)
         || cal_fail (error, CAL_ERROR_USAGE,
                      _ ("“%s” is not a percentage above 0, such as 5%% or 2.5%%"), text);
}

gboolean
cal_parse_time_range (const char *text, gint64 *start, gint64 *end, GError **error)
{
  g_auto (GStrv) ends = g_strsplit (text, "-", 2);

  *start = 0;
  *end = G_MAXINT64;
  if (g_strv_length (ends) != 2)
    return cal_fail (error, CAL_ERROR_USAGE, _ ("“%s” is not a range such as 500ms-2s"), text);
  if ((*g_strstrip (ends[0]) && !cal_parse_duration (ends[0], CAL_SECOND, start, error))
      || (*g_strstrip (ends[1]) && !cal_parse_duration (ends[1], CAL_SECOND, end, error)))
    return FALSE;
  return *start < *end || cal_fail (error, CAL_ERROR_USAGE, _ ("“%s” ends before it starts"), text);
}

gboolean
cal_parse_context_lines (const char *text, guint *lines, GError **error)
{
  guint64 number = G_MAXINT;

  if (g_ascii_strcasecmp (text, "all") != 0
      && !g_ascii_string_to_unsigned (text, 10, 0, G_MAXINT, &number, NULL))
    return cal_fail (error, CAL_ERROR_USAGE, _ ("“%s” is neither a number of lines nor “all”"),
                     text);
  *lines = number;
  return TRUE;
}

gboolean
cal_parse_sort_by (const char *text, CalSortKey *key, const char **metric, GError **error)
{
  /* The last two are HP Caliper's words for self. */
  static const char *const keys[] = { "self", "total", "name", "samples", "seconds", NULL };
  const char *comma = strchr (text, ',');
  g_autofree char *word = g_strndup (text, strcspn (text, ","));
  int index = *word ? cal_parse_choice (word, keys, error) : CAL_SORT_SELF;

  *key = index == CAL_SORT_TOTAL || index == CAL_SORT_NAME ? index : CAL_SORT_SELF;
  *metric = comma ? comma + 1 : NULL;
  return index >= 0;
}

static gboolean
is_boolean (const char *text)
{
  return g_str_equal (text, "true") || g_str_equal (text, "false");
}

gboolean
cal_parse_memory_usage (const char *text, gint64 *period, GError **error)
{
  static const char *const moments[] = { "all", "timed", "begin", "end", NULL };
  g_auto (GStrv) words = g_strsplit_set (is_boolean (text) ? "all" : text, ":,", -1);
  gboolean is_timed = FALSE;

  *period = CAL_ABSENT;
  for (char **word = words; *word; word++) {
    gboolean is_period = g_ascii_isdigit (**word);
    int moment = is_period ? 0 : cal_parse_choice (*word, moments, error);

    if (moment < 0 || (is_period && !cal_parse_duration (*word, CAL_SECOND, period, error)))
      return FALSE;
    if (is_period && *period < CAL_MILLISECOND)
      return cal_fail (error, CAL_ERROR_USAGE, _ ("“%s” is less than a millisecond"), *word);
    is_timed |= moment <= 1;
  }
  return is_timed
         || cal_fail (error, CAL_ERROR_USAGE,
                      _ ("memory is read while the program runs, not only at “%s”; give a period, "
                         "or no value"),
                      text);
}

gboolean
cal_parse_system_usage (const char *text, CalSystemParts *parts, GError **error)
{
  static const char *const names[] = { "all", "runstatus", "cpu", "io", "syscalls", NULL };
  g_auto (GStrv) words = g_strsplit_set (is_boolean (text) ? "all" : text, ":,", -1);

  *parts = 0;
  for (char **word = words; *word; word++) {
    int index = cal_parse_choice (*word, names, error);

    if (index < 0)
      return FALSE;
    *parts |= index == 0 ? 2 * CAL_SYSTEM_CALLS - 1 : 1 << (index - 1);
  }
  return TRUE;
}

static gboolean
parse_scope (const char *text, gboolean *is_system, CalAttribution *attribution, GError **error)
{
  static const char *const scopes[] = { "process", "system", NULL };
  static const char *const attributions[] = { "attr-mod", "attr-proc", "attr-none", NULL };
  const char *comma = strchr (text, ',');
  g_autofree char *word = g_strndup (text, strcspn (text, ","));

  if (g_str_has_prefix (text, "pset"))
    return cal_fail (error, CAL_ERROR_USAGE,
                     _ ("Linux has no processor sets; use --cpus or --cgroup"));

  int scope = cal_parse_choice (word, scopes, error);
  int index = scope < 0 ? -1 : comma ? cal_parse_choice (comma + 1, attributions, error) : 0;

  *is_system = scope == 1;
  *attribution = MAX (index, 0);
  return index >= 0
         && (*is_system || !comma
             || cal_fail (error, CAL_ERROR_USAGE, _ ("“%s” goes only with “system”"), comma + 1));
}

gboolean
cal_check_scope (const char *text, GError **error)
{
  return parse_scope (text, &(gboolean){ 0 }, &(CalAttribution){ 0 }, error);
}

CalAttribution
cal_settings_attribution (const CalSettings *self)
{
  const char *scope = cal_settings_text (self, CAL_OPTION_SCOPE);
  CalAttribution attribution = CAL_ATTRIBUTE_MODULES;

  if (scope)
    parse_scope (scope, &(gboolean){ 0 }, &attribution, NULL);
  return attribution;
}

gboolean
cal_settings_are_system_wide (const CalSettings *self)
{
  const char *scope = cal_settings_text (self, CAL_OPTION_SCOPE);
  gboolean is_system = FALSE;

  if (scope)
    parse_scope (scope, &is_system, &(CalAttribution){ 0 }, NULL);
  return is_system || cal_settings_flag (self, CAL_OPTION_WHOLE_SYSTEM)
         || cal_settings_text (self, CAL_OPTION_CPUS)
         || cal_settings_text (self, CAL_OPTION_CGROUP);
}

gboolean
cal_check_variation (const char *text, GError **error)
{
  double percent = 0;

  return (parse_percent (text, &percent) && percent <= 50)
         || cal_fail (error, CAL_ERROR_USAGE,
                      _ ("“%s” is not a percentage from 0 to 50, such as 5%%"), text);
}

/* The kernel cannot vary the period of a timer that threads inherit. One that is a little off a
 * round number moves through every phase of a program that keeps to round times. */
gint64
cal_settings_draw_period (const CalSettings *self)
{
  double variation = g_ascii_strtod (cal_settings_text (self, CAL_OPTION_VARIATION), NULL) / 100;
  double offset = variation * g_random_double_range (0.2, 1);

  return cal_settings_number (self, CAL_OPTION_SAMPLING_SPEC)
         * (g_random_boolean () ? 1 + offset : 1 - offset);
}

CalSearch *
cal_settings_search (const CalSettings *self)
{
  const char *debug = cal_settings_text (self, CAL_OPTION_DEBUG_FILE_PATH);
  const char *copies = cal_settings_text (self, CAL_OPTION_MODULE_SEARCH_PATH);
  g_autofree char *folders = g_strjoin (":", debug ? debug : "", copies, NULL);

  return cal_search_new (folders, cal_settings_text (self, CAL_OPTION_SOURCE_PATH_MAP),
                         cal_settings_text (self, CAL_OPTION_KERNEL_PATH));
}

gboolean
cal_settings_check_places (const CalSettings *self, GError **error)
{
  for (CalOptionId id = CAL_OPTION_DEBUG_FILE_PATH; id <= CAL_OPTION_KERNEL_PATH; id++) {
    const char *text = cal_settings_text (self, id);

    if (text && id != CAL_OPTION_SOURCE_PATH_MAP
        && !(id == CAL_OPTION_KERNEL_PATH ? cal_check_kernel_path : cal_check_folders) (text,
                                                                                        error)) {
      g_prefix_error (error, "--%s: ", cal_options[id].name);
      return FALSE;
    }
  }
  return TRUE;
}

gboolean
cal_check_system_usage (const char *text, GError **error)
{
  return cal_parse_system_usage (text, &(CalSystemParts){ 0 }, error);
}

gboolean
cal_check_memory_usage (const char *text, GError **error)
{
  return cal_parse_memory_usage (text, &(gint64){ 0 }, error);
}

const char *const cal_user_regions_names[] = { "default", "rum-sum", NULL };

gboolean
cal_check_user_regions (const char *text, GError **error)
{
  return g_strv_contains (cal_user_regions_names, text) || g_ascii_strcasecmp (text, "true") == 0
         || g_str_equal (text, "false")
         || cal_fail (error, CAL_ERROR_USAGE, _ ("“%s” is neither default nor rum-sum"), text);
}

gboolean
cal_check_variable (const char *text, GError **error)
{
  return (*text != '=' && strchr (text, '='))
         || cal_fail (error, CAL_ERROR_USAGE, _ ("“%s” is not of the form NAME=VALUE"), text);
}

gboolean
cal_check_time_range (const char *text, GError **error)
{
  return cal_parse_time_range (text, &(gint64){ 0 }, &(gint64){ 0 }, error);
}

gboolean
cal_check_context_lines (const char *text, GError **error)
{
  return cal_parse_context_lines (text, &(guint){ 0 }, error);
}

gboolean
cal_check_sort_by (const char *text, GError **error)
{
  return cal_parse_sort_by (text, &(CalSortKey){ 0 }, &(const char *){ NULL }, error);
}

gboolean
cal_check_measurement (const char *text, GError **error)
{
  return cal_measurement_open (text, error) != NULL;
}
