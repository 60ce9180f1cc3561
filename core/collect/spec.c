#include "collect/spec.h"

#include "collect/option-values.h"
#include "collect/process-filter.h"
#include "model/error.h"

#include <glib/gi18n.h>

#define SECTION "Specification"
#define SPEC_GROUPS                                                                                \
  (CAL_GROUP_HOST | CAL_GROUP_TARGET | CAL_GROUP_SCOPE | CAL_GROUP_MEASURE | CAL_GROUP_SEARCH)

CalSpec *
cal_spec_new (const CalMeasurement *measurement)
{
  CalSpec *self = g_new0 (CalSpec, 1);

  self->measurement = measurement;
  self->settings = cal_settings_copy (measurement->defaults);
  return self;
}

CalSpec *
cal_spec_copy (const CalSpec *self)
{
  CalSpec *copy = g_memdup2 (self, sizeof *self);

  copy->settings = cal_settings_copy (self->settings);
  copy->argv = g_strdupv (self->argv);
  return copy;
}

void
cal_spec_free (CalSpec *self)
{
  cal_settings_free (self->settings);
  g_strfreev (self->argv);
  g_free (self);
}

gboolean
cal_spec_is_snapshot (const CalSpec *self)
{
  return cal_settings_number (self->settings, CAL_OPTION_DURATION) == 0;
}

gboolean
cal_spec_starts_paused (const CalSpec *self)
{
  return cal_settings_flag (self->settings, CAL_OPTION_START_PAUSED)
         || cal_settings_number (self->settings, CAL_OPTION_DELAY) > 0;
}

gboolean
cal_spec_chooses_processes (const CalSpec *self)
{
  g_autoptr (CalProcessFilter) filter
      = cal_process_filter_new (cal_settings_list (self->settings, CAL_OPTION_PROCESS), NULL);

  return !cal_process_filter_takes_all (filter);
}

static gboolean
check_extent (const CalSpec *self, GError **error)
{
  gboolean is_system = cal_settings_are_system_wide (self->settings);
  gboolean chooses = cal_spec_chooses_processes (self);

  if (is_system && self->argv && self->argv[0])
    return cal_fail (error, CAL_ERROR_USAGE,
                     _ ("-w, --scope system, --cpus and --cgroup measure all that runs, and take "
                        "no program or PID. "
                        "End the run with --duration or Ctrl+C, and choose processes with -p."));
  if (chooses && cal_settings_attribution (self->settings) != CAL_ATTRIBUTE_MODULES)
    return cal_fail (error, CAL_ERROR_USAGE,
                     _ ("-p needs to know each process’s program, so it goes only with attr-mod"));
  if (cal_settings_flag (self->settings, CAL_OPTION_START_PAUSED)
      && cal_settings_number (self->settings, CAL_OPTION_DELAY) > 0)
    return cal_fail (error, CAL_ERROR_USAGE, _ ("Give either --delay or --start-paused"));
  if (cal_spec_is_snapshot (self) && (is_system || chooses || cal_spec_starts_paused (self)))
    return cal_fail (error, CAL_ERROR_USAGE,
                     _ ("A duration of 0 prints the stacks of the given PIDs at once, so it cannot "
                        "go with -w, -p or a delay"));
  return TRUE;
}

gboolean
cal_spec_check (const CalSpec *self, GError **error)
{
  gboolean has_duration = cal_settings_text (self->settings, CAL_OPTION_DURATION) != NULL;

  for (CalOptionId id = 0; self->attaches && id < CAL_N_OPTIONS; id++)
    if ((cal_options[id].group == CAL_GROUP_TARGET || id == CAL_OPTION_USER_REGIONS)
        && *cal_settings_list (self->settings, id))
      return cal_fail (error, CAL_ERROR_USAGE,
                       _ ("--%s is for a program that caliper starts, and not for a PID"),
                       cal_options[id].name);
  if (cal_spec_is_snapshot (self)
      && !(self->attaches && g_strv_contains ((const char **)self->measurement->sources, "waits")))
    return cal_fail (error, CAL_ERROR_USAGE,
                     _ ("A duration of 0 prints the stacks of a running process, as in “caliper "
                        "cstack -e 0 PID”"));
  if (has_duration && !self->attaches
      && cal_settings_number (self->settings, CAL_OPTION_REPEAT) > 1)
    return cal_fail (error, CAL_ERROR_USAGE,
                     _ ("--duration leaves the program running, so --repeat can go with it only "
                        "for a PID"));
  return check_extent (self, error);
}

static gboolean
has_default (const CalSpec *self, CalOptionId id)
{
  const CalSettings *defaults = self->measurement->defaults;

  if (cal_options[id].type == CAL_VALUE_FLAG && !cal_settings_flag (self->settings, id))
    return !cal_settings_flag (defaults, id);
  return g_strcmp0 (cal_settings_text (self->settings, id), cal_settings_text (defaults, id)) == 0;
}

static void
add_option (GStrvBuilder *arguments, const CalOption *option, const char *value)
{
  g_autofree char *word = NULL;

  if (option->type == CAL_VALUE_FLAG) {
    word = g_strconcat ("--", option->name, g_str_equal (value, "true") ? NULL : "=", value, NULL);
    g_strv_builder_add (arguments, word);
    return;
  }
  word = option->letter ? g_strdup_printf ("-%c", option->letter)
                        : g_strconcat ("--", option->name, NULL);
  g_strv_builder_add_many (arguments, word, value, NULL);
}

GStrv
cal_spec_to_arguments (const CalSpec *self)
{
  g_autoptr (GStrvBuilder) arguments = g_strv_builder_new ();

  g_strv_builder_add (arguments, cal_measurement_word (self->measurement));
  for (CalOptionId id = 0; id < CAL_N_OPTIONS; id++) {
    const char *const *values = cal_settings_list (self->settings, id);

    for (guint i = 0; values[i] && !has_default (self, id); i++)
      add_option (arguments, &cal_options[id], values[i]);
  }
  if (self->argv) {
    if (!self->attaches)
      g_strv_builder_add (arguments, "--");
    g_strv_builder_addv (arguments, (const char **)self->argv);
  }
  return g_strv_builder_end (arguments);
}

/* A key file holds only UTF-8, and arguments are any bytes. */
static void
set_words (GKeyFile *file, const char *section, const char *key, const char *const *words)
{
  g_autoptr (GPtrArray) valid = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; words[i]; i++)
    g_ptr_array_add (valid, g_utf8_make_valid (words[i], -1));
  if (valid->len)
    g_key_file_set_string_list (file, section, key, (const char *const *)valid->pdata, valid->len);
}

char *
cal_spec_to_text (const CalSpec *self)
{
  g_autoptr (GKeyFile) file = g_key_file_new ();

  g_key_file_set_string (file, SECTION, "Measurement", cal_measurement_word (self->measurement));
  if (self->argv && !self->attaches) /* the numbers of processes mean nothing later */
    set_words (file, SECTION, "Command", (const char *const *)self->argv);
  if (self->attaches)
    g_key_file_set_boolean (file, SECTION, "Attach", TRUE);
  for (CalOptionId id = 0; id < CAL_N_OPTIONS; id++)
    if (cal_options[id].group & SPEC_GROUPS)
      set_words (file, CAL_OPTIONS_SECTION, cal_options[id].name,
                 cal_settings_list (self->settings, id));
  return g_key_file_to_data (file, NULL, NULL);
}

CalSpec *
cal_spec_from_text (const char *text, GError **error)
{
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_autoptr (CalSpec) self = NULL;
  g_autofree char *name = NULL;

  if (!g_key_file_load_from_data (file, text, -1, G_KEY_FILE_NONE, error)
      || !(name = g_key_file_get_string (file, SECTION, "Measurement", error)))
    return NULL;

  const CalMeasurement *measurement = cal_measurement_open (name, error);
  if (!measurement)
    return NULL;
  self = cal_spec_new (measurement);
  self->attaches = g_key_file_get_boolean (file, SECTION, "Attach", NULL);

  /* What cal_spec_to_text() leaves out would run without having been shown for approval. */
  if (!self->attaches)
    self->argv = g_key_file_get_string_list (file, SECTION, "Command", NULL, NULL);
  if (self->argv && !self->argv[0])
    g_clear_pointer (&self->argv, g_strfreev);
  if (!cal_settings_load (self->settings, file, SPEC_GROUPS, error))
    return NULL;
  return g_steal_pointer (&self);
}

GStrv
cal_spec_sources (const CalSpec *self)
{
  static const CalOptionId switches[] = { CAL_OPTION_MEMORY_USAGE, CAL_OPTION_SYSTEM_USAGE };
  const char **always = (const char **)self->measurement->sources;
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();

  g_strv_builder_addv (names, always);
  for (guint i = 0; i < G_N_ELEMENTS (switches); i++) {
    const char *name = cal_options[switches[i]].name;

    if (cal_settings_flag (self->settings, switches[i]) && !g_strv_contains (always, name))
      g_strv_builder_add (names, name);
  }
  return g_strv_builder_end (names);
}
