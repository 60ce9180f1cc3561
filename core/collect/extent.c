#include "collect/extent.h"

#include "collect/process-filter.h"

#include <glib/gi18n.h>

#define MOST_LISTED 8

typedef enum {
  UNDECIDED,
  MEASURED,
  TRACKED,
  IGNORED,
} Verdict;

struct CalExtent {
  CalRun *run;
  GArray *intervals;        /* the measured ones; the last has no end while it goes on */
  CalProcessFilter *filter; /* NULL if it takes all */
  GArray *verdicts;         /* guint8 for each process */
};

CalExtent *
cal_extent_new (CalRun *run, const CalSpec *spec)
{
  CalExtent *self = g_new (CalExtent, 1);

  *self = (CalExtent){
    run,
    g_array_new (FALSE, FALSE, sizeof (CalInterval)),
    cal_process_filter_new (cal_settings_list (spec->settings, CAL_OPTION_PROCESS), NULL),
    g_array_new (FALSE, TRUE, sizeof (guint8)),
  };
  if (cal_process_filter_takes_all (self->filter))
    g_clear_pointer (&self->filter, cal_process_filter_free);
  cal_extent_set_paused (self, cal_spec_starts_paused (spec), G_MININT64);
  return self;
}

void
cal_extent_free (CalExtent *self)
{
  g_array_unref (self->intervals);
  g_clear_pointer (&self->filter, cal_process_filter_free);
  g_array_unref (self->verdicts);
  g_free (self);
}

static CalInterval *
last_interval (const CalExtent *self)
{
  return CAL_AT (self->intervals, CalInterval, self->intervals->len - 1);
}

gboolean
cal_extent_is_paused (const CalExtent *self)
{
  return self->intervals->len == 0 || last_interval (self)->end != G_MAXINT64;
}

gboolean
cal_extent_has_pauses (const CalExtent *self)
{
  return cal_extent_is_paused (self) || last_interval (self)->start != G_MININT64;
}

void
cal_extent_set_paused (CalExtent *self, gboolean paused, gint64 time)
{
  if (paused == cal_extent_is_paused (self))
    return;
  if (paused)
    last_interval (self)->end = time;
  else
    g_array_append_vals (self->intervals, &(CalInterval){ time, G_MAXINT64 }, 1);
}

gboolean
cal_extent_take (const CalExtent *self, CalInterval *rest, CalInterval *part)
{
  guint n = 0;

  /* Finds how many intervals start before REST ends. */
  for (guint most = self->intervals->len; n < most;)
    if (CAL_AT (self->intervals, CalInterval, (n + most) / 2)->start < rest->end)
      n = (n + most) / 2 + 1;
    else
      most = (n + most) / 2;
  if (n == 0)
    return FALSE;

  const CalInterval *interval = CAL_AT (self->intervals, CalInterval, n - 1);
  *part = (CalInterval){ MAX (interval->start, rest->start), MIN (interval->end, rest->end) };
  rest->end = part->start;
  return part->start < part->end;
}

gint64
cal_extent_overlap (const CalExtent *self, gint64 start, gint64 end)
{
  CalInterval rest = { start, end }, part;
  gint64 sum = 0;

  while (cal_extent_take (self, &rest, &part))
    sum += part.end - part.start;
  return sum;
}

gboolean
cal_extent_has_time (const CalExtent *self, gint64 time)
{
  return cal_extent_overlap (self, time - 1, time) > 0;
}

static Verdict
judge (const CalExtent *self, CalId id)
{
  CalProcessAction own = cal_process_filter_apply (self->filter, self->run, id);
  gboolean is_ignored = own == CAL_PROCESS_IGNORE;

  while (!is_ignored && (id = CAL_AT (self->run->processes, CalProcess, id)->parent) != CAL_NONE) {
    Verdict known = g_array_index (self->verdicts, guint8, id);

    is_ignored = known == UNDECIDED
                     ? cal_process_filter_apply (self->filter, self->run, id) == CAL_PROCESS_IGNORE
                     : known == IGNORED;
    if (known != UNDECIDED)
      break;
  }
  return is_ignored ? IGNORED : own == CAL_PROCESS_MEASURE ? MEASURED : TRACKED;
}

static gboolean
has_process (CalExtent *self, CalId id)
{
  const CalProcess *process = CAL_AT (self->run->processes, CalProcess, id);

  if (!self->filter)
    return TRUE;
  g_array_set_size (self->verdicts, self->run->processes->len);

  guint8 *known = CAL_AT (self->verdicts, guint8, id);
  Verdict verdict = *known == UNDECIDED ? judge (self, id) : *known;

  /* The command line of a new program is read a moment after its exec. */
  if (process->command || process->origin != CAL_ORIGIN_EXEC || process->end != CAL_ABSENT)
    *known = verdict;
  return verdict == MEASURED;
}

gboolean
cal_extent_has_thread (CalExtent *self, CalId thread)
{
  return has_process (self, CAL_AT (self->run->threads, CalThread, thread)->process);
}

static char *
format_time (gint64 time)
{
  return cal_format_quantity (CAL_UNIT_NANOSECONDS, time);
}

static char *
list_intervals (const CalExtent *self)
{
  GString *list = g_string_new (NULL);

  for (guint i = 0; i < MIN (self->intervals->len, MOST_LISTED); i++) {
    const CalInterval *interval = CAL_AT (self->intervals, CalInterval, i);
    g_autofree char *start = format_time (MAX (interval->start, 0));
    g_autofree char *end = format_time (MIN (interval->end, self->run->info->wall));

    g_string_append (list, i > 0 ? ", " : "");
    g_string_append_printf (list, _ ("%s to %s"), start, end);
  }
  if (self->intervals->len > MOST_LISTED) {
    guint more = self->intervals->len - MOST_LISTED;

    g_string_append_printf (list, ngettext (" and %u more", " and %u more", more), more);
  }
  return g_string_free (list, FALSE);
}

static void
diagnose_pauses (const CalExtent *self)
{
  CalRun *run = self->run;
  gint64 time = cal_extent_overlap (self, 0, run->info->wall);
  g_autofree char *measured = format_time (time), *whole = format_time (run->info->wall);
  g_autofree char *list = list_intervals (self);

  if (time == 0)
    cal_diagnostics_add (
        run->diagnostics, "nothing-measured", CAL_SEVERITY_WARNING,
        _ ("Use a shorter --delay, or resume before the end."),
        _ ("Nothing was measured, because the run ended after %s, while it was still paused."),
        whole);
  else
    cal_diagnostics_add (
        run->diagnostics, "paused", CAL_SEVERITY_NOTE, NULL,
        _ ("Only %s of the run’s %s were measured: %s. The wall, user and system times and the "
           "kernel’s usage figures are those of the whole run."),
        measured, whole, list);
}

static void
diagnose_choice (CalExtent *self)
{
  CalRun *run = self->run;
  guint n_measured = 0;

  for (CalId id = 0; id < run->processes->len; id++)
    n_measured += has_process (self, id);
  if (n_measured == 0)
    cal_diagnostics_add (
        run->diagnostics, "no-process-chosen", CAL_SEVERITY_WARNING,
        _ ("A process that matches no -p is not measured, so to leave some out, begin with -p all. "
           "“--tables process-tree” lists what ran."),
        _ ("Nothing was measured, because -p chose no process."));
  else if (n_measured < run->processes->len)
    cal_diagnostics_add (
        run->diagnostics, "some-processes", CAL_SEVERITY_NOTE, NULL,
        _ ("Only %u of the %u processes were measured, as -p chose. The user and system times, "
           "event totals and usage figures are those of all."),
        n_measured, run->processes->len);
}

void
cal_extent_diagnose (CalExtent *self)
{
  if (cal_extent_has_pauses (self))
    diagnose_pauses (self);
  if (self->filter)
    diagnose_choice (self);
}
