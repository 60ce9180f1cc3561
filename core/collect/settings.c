#include "collect/counters/selection.h"
#include "collect/option-values.h"
#include "model/error.h"
#include "model/units.h"

#include <glib/gi18n.h>
#include <math.h>

struct CalSettings {
  GStrv values[CAL_N_OPTIONS]; /* NULL where the option is not set */
};

CalSettings *
cal_settings_new (void)
{
  return g_new0 (CalSettings, 1);
}

CalSettings *
cal_settings_copy (const CalSettings *self)
{
  CalSettings *copy = cal_settings_new ();

  cal_settings_overlay (copy, self);
  return copy;
}

void
cal_settings_overlay (CalSettings *self, const CalSettings *other)
{
  for (guint id = 0; id < CAL_N_OPTIONS; id++)
    if (other->values[id]) {
      g_strfreev (self->values[id]);
      self->values[id] = g_strdupv (other->values[id]);
    }
}

void
cal_settings_free (CalSettings *self)
{
  for (guint id = 0; id < CAL_N_OPTIONS; id++)
    g_strfreev (self->values[id]);
  g_free (self);
}

static gboolean
check_duration (const CalOption *option, const char *value, GError **error)
{
  g_autofree char *minimum = cal_format_quantity (CAL_UNIT_NANOSECONDS, option->minimum);
  g_autofree char *maximum = cal_format_quantity (CAL_UNIT_NANOSECONDS, option->maximum);
  gint64 duration;

  if (!cal_parse_duration (value, option->bare_unit, &duration, error))
    return FALSE;
  return (duration >= option->minimum && duration <= option->maximum)
         || cal_fail (error, CAL_ERROR_USAGE, _ ("“%s” is not between %s and %s"), value, minimum,
                      maximum);
}

static gboolean
add_choice (GStrvBuilder *values, const char *value, const char *const *choices, GError **error)
{
  int index = cal_parse_choice (value, choices, error);

  if (index >= 0)
    g_strv_builder_add (values, choices[index]);
  return index >= 0;
}

static gboolean
add_choices (GStrvBuilder *values, const char *value, const char *const *choices, GError **error)
{
  g_auto (GStrv) words = g_strsplit_set (value, ",:", -1);

  for (guint i = 0; words[i]; i++)
    if (!add_choice (values, g_strstrip (words[i]), choices, error))
      return FALSE;
  return TRUE;
}

static gboolean
add_cutoff (GStrvBuilder *values, const char *value, CalCutoff cutoff, GError **error)
{
  char percent[G_ASCII_DTOSTR_BUF_SIZE], cumulative[G_ASCII_DTOSTR_BUF_SIZE];

  if (!cal_parse_cutoff (value, &cutoff, error))
    return FALSE;

  g_autofree char *whole = g_strdup_printf (
      "%s,%s,%u", g_ascii_formatd (percent, sizeof percent, "%g", cutoff.percent),
      g_ascii_formatd (cumulative, sizeof cumulative, "%g", cutoff.cumulative), cutoff.minimum);
  g_strv_builder_add (values, whole);
  return TRUE;
}

/* Checks VALUE, and adds it in the form that the getters expect. */
static gboolean
add_value (const CalSettings *self, CalOptionId id, const char *value, GStrvBuilder *values,
           GError **error)
{
  static const char *const booleans[] = { "true", "false", NULL };
  const CalOption *option = &cal_options[id];

  if (*value == '\0')
    return cal_fail (error, CAL_ERROR_USAGE, _ ("the value is empty"));
  if (option->check && !option->check (value, error))
    return FALSE;

  switch (option->type) {
  case CAL_VALUE_FLAG:
    if (!option->check)
      return add_choice (values, value, booleans, error);
    break;
  case CAL_VALUE_CHOICE:
    return add_choice (values, value, option->choices, error);
  case CAL_VALUE_CHOICES:
    return add_choices (values, value, option->choices, error);
  case CAL_VALUE_CUTOFF:
    return add_cutoff (values, value, cal_settings_cutoff (self, id), error);
  case CAL_VALUE_INTEGER:
    if (!g_ascii_string_to_signed (value, 10, option->minimum, option->maximum, NULL, NULL))
      return cal_fail (error, CAL_ERROR_USAGE, _ ("“%s” is not a whole number from %ld to %ld"),
                       value, (long)option->minimum, (long)option->maximum);
    break;
  case CAL_VALUE_DURATION:
    if (!check_duration (option, value, error))
      return FALSE;
    break;
  case CAL_VALUE_PERCENT:
    if (!cal_parse_fraction (value, &(double){ 0 }, error))
      return FALSE;
    break;
  case CAL_VALUE_LIST:
    if (self->values[id])
      g_strv_builder_addv (values, (const char **)self->values[id]);
    break;
  default:
    break;
  }
  g_strv_builder_add (values, value);
  return TRUE;
}

static gboolean
set_plainly (CalSettings *self, CalOptionId id, const char *value, GError **error)
{
  g_autoptr (GStrvBuilder) values = g_strv_builder_new ();

  if (!add_value (self, id, value, values, error)) {
    g_prefix_error (error, "--%s: ", cal_options[id].name);
    return FALSE;
  }
  g_strfreev (self->values[id]);
  self->values[id] = g_strv_builder_end (values);
  return TRUE;
}

/* "PERIOD,VARIATION". An empty field keeps the value that it has. */
static gboolean
set_sampling (CalSettings *self, const char *value, GError **error)
{
  g_autofree char *period = g_strndup (value, strcspn (value, ","));
  const char *variation = strchr (value, ',') ? strchr (value, ',') + 1 : "";

  /* HP Caliper's form with a number of events, a variation and an event. */
  if (g_regex_match_simple ("^(\\d+,[\\d.]*%?$|\\d*,[\\d.]*%?,)", value, G_REGEX_RAW, 0)) {
    g_autofree char *event = cal_event_from_sampling_spec (value, error);

    return event && set_plainly (self, CAL_OPTION_EVENT, event, error);
  }
  if (g_ascii_string_to_unsigned (period, 10, 0, G_MAXUINT64, NULL, NULL))
    return cal_fail (error, CAL_ERROR_USAGE,
                     _ ("--sampling-spec: “%s” is not a time. Write a unit, as in -s 250us; for a "
                        "number of cycles, write --event cycles@%s."),
                     period, period);
  return ((!*period && *value) || set_plainly (self, CAL_OPTION_SAMPLING_SPEC, period, error))
         && (!*variation || set_plainly (self, CAL_OPTION_VARIATION, variation, error));
}

gboolean
cal_settings_set (CalSettings *self, CalOptionId id, const char *value, GError **error)
{
  return id == CAL_OPTION_SAMPLING_SPEC ? set_sampling (self, value, error)
                                        : set_plainly (self, id, value, error);
}

void
cal_settings_unset (CalSettings *self, CalOptionId id)
{
  g_clear_pointer (&self->values[id], g_strfreev);
}

gboolean
cal_settings_is_set (const CalSettings *self, CalOptionId id)
{
  return self->values[id] != NULL;
}

const char *
cal_settings_text (const CalSettings *self, CalOptionId id)
{
  return self->values[id] ? self->values[id][0] : cal_options[id].fallback;
}

const char *const *
cal_settings_list (const CalSettings *self, CalOptionId id)
{
  static const char *const none[] = { NULL };

  return self->values[id] ? (const char *const *)self->values[id] : none;
}

gboolean
cal_settings_has_choice (const CalSettings *self, CalOptionId id, const char *choice)
{
  return self->values[id] ? g_strv_contains (cal_settings_list (self, id), choice)
                          : g_strcmp0 (cal_options[id].fallback, choice) == 0;
}

gboolean
cal_settings_flag (const CalSettings *self, CalOptionId id)
{
  return cal_settings_text (self, id) && !cal_settings_has_choice (self, id, "false");
}

gint64
cal_settings_number (const CalSettings *self, CalOptionId id)
{
  const char *text = cal_settings_text (self, id);
  gint64 number = CAL_ABSENT;

  if (!text)
    return number;
  if (cal_options[id].type == CAL_VALUE_CHOICE)
    return cal_parse_choice (text, cal_options[id].choices, NULL);
  if (cal_options[id].type == CAL_VALUE_INTEGER)
    return g_ascii_strtoll (text, NULL, 10);
  cal_parse_duration (text, cal_options[id].bare_unit, &number, NULL);
  return number;
}

double
cal_settings_fraction (const CalSettings *self, CalOptionId id)
{
  double fraction = NAN;

  if (cal_settings_text (self, id))
    cal_parse_fraction (cal_settings_text (self, id), &fraction, NULL);
  return fraction;
}

CalCutoff
cal_settings_cutoff (const CalSettings *self, CalOptionId id)
{
  CalCutoff cutoff = { 0 };

  cal_parse_cutoff (cal_settings_text (self, id), &cutoff, NULL);
  return cutoff;
}

gboolean
cal_settings_load (CalSettings *self, GKeyFile *file, CalOptionGroup groups, GError **error)
{
  g_auto (GStrv) keys = g_key_file_get_keys (file, CAL_OPTIONS_SECTION, NULL, NULL);

  for (guint i = 0; keys && keys[i]; i++) {
    CalOptionId id = cal_option_find (keys[i]);
    g_auto (GStrv) values = NULL;

    if (id == CAL_N_OPTIONS || !(cal_options[id].group & groups))
      return cal_fail (error, CAL_ERROR_USAGE, _ ("“%s” is not an option that can be set here"),
                       keys[i]);
    values = g_key_file_get_string_list (file, CAL_OPTIONS_SECTION, keys[i], NULL, error);
    if (!values)
      return FALSE;
    for (guint j = 0; values[j]; j++)
      if (!cal_settings_set (self, id, values[j], error))
        return FALSE;
  }
  return TRUE;
}
