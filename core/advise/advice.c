#include "advise/advice.h"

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
