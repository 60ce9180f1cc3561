#include "advise/advice.h"

#include "collect/kept-build.h"
#include "model/error.h"
#include "symbols/demangle.h"

#include <glib/gi18n.h>

CalAdvice *
cal_advice_new (void)
{
  return g_atomic_rc_box_new0 (CalAdvice);
}

CalAdvice *
cal_advice_ref (CalAdvice *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
advice_clear (gpointer data)
{
  CalAdvice *self = data;

  for (guint i = 0; i < CAL_N_TEXTS; i++)
    g_free (self->texts[i]);
  g_free (self->rule);
  g_free (self->function);
  g_free (self->file);
  g_free (self->metric);
  g_strfreev (self->measure);
  g_free (self->run_uuid);
  g_free (self->command);
}

void
cal_advice_unref (CalAdvice *self)
{
  g_atomic_rc_box_release_full (self, advice_clear);
}

GPtrArray *
cal_advice_list_new (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify)cal_advice_unref);
}

const char *
cal_advice_class_title (const CalAdvice *self)
{
  const char *titles[] = { _ ("General"), _ ("CPU"), _ ("Memory"), _ ("I/O"), _ ("System") };

  return titles[self->class];
}

char *
cal_advice_place (const CalAdvice *self)
{
  g_autofree char *function = self->function ? cal_shorten_name (self->function) : NULL;

  if (!self->file || self->line == CAL_ABSENT)
    return g_steal_pointer (&function);

  g_autofree char *file = g_path_get_basename (self->file);
  return function ? g_strdup_printf (_ ("%s:%ld, in %s"), file, (long)self->line, function)
                  : g_strdup_printf ("%s:%ld", file, (long)self->line);
}

char *
cal_advice_saving (const CalAdvice *self)
{
  g_autofree char *time = cal_format_quantity (CAL_UNIT_NANOSECONDS, self->saving);

  return self->saving > 0 ? g_strdup_printf (_ ("Could save up to %s"), time) : NULL;
}

char *
cal_advice_next_command (const CalAdvice *self)
{
  g_autofree char *measure
      = self->measure ? cal_format_command ((const char *const *)self->measure) : NULL;

  return measure && self->command ? g_strjoin (" ", "caliper", measure, self->command, NULL) : NULL;
}

/* WORDS are options, as "-s 250us", "--sampling-spec=250us" or "--memory-usage". */
static gboolean
apply_options (CalSettings *settings, char *const *words, GError **error)
{
  for (; *words; words++) {
    g_auto (GStrv) parts = g_strsplit (*words + strspn (*words, "-"), "=", 2);
    const char *name = parts[0] ? parts[0] : "", *value = parts[0] ? parts[1] : NULL;
    CalOptionId id = cal_option_find (name);

    for (CalOptionId each = 0; strlen (name) == 1 && each < CAL_N_OPTIONS; each++)
      if (cal_options[each].letter == *name)
        id = MIN (id, each);
    if (id == CAL_N_OPTIONS || cal_options[id].group != CAL_GROUP_MEASURE)
      return cal_fail (error, CAL_ERROR_USAGE, _ ("“%s” is no option of a measurement"), *words);
    if (!value)
      value = cal_options[id].type == CAL_VALUE_FLAG ? "true" : words[1] ? *++words : "";
    if (!cal_settings_set (settings, id, value, error))
      return FALSE;
  }
  return TRUE;
}

CalSpec *
cal_advice_next_spec (const CalAdvice *self, const CalRunInfo *info, GError **error)
{
  g_autoptr (CalSpec) last = cal_spec_of_run (info, error);

  if (!last)
    return NULL;

  g_autoptr (CalSpec) next = cal_spec_new (cal_measurement_find (self->measure[0]));
  for (CalOptionId id = 0; id < CAL_N_OPTIONS; id++)
    if (cal_options[id].group == CAL_GROUP_MEASURE)
      cal_settings_unset (last->settings, id);
  cal_settings_overlay (next->settings, last->settings);
  next->argv = g_strdupv (last->argv);
  next->attaches = last->attaches;
  return apply_options (next->settings, self->measure + 1, error) ? g_steal_pointer (&next) : NULL;
}
