#include "collect/counters/totals.h"

#include <glib/gi18n.h>
#include <math.h>

static void
total_clear (gpointer data)
{
  CalTotal *total = data;

  g_free (total->label);
  g_free (total->title);
}

static void
add (GArray *totals, const CalEventChoice *choice, CalTotal total)
{
  const char *const modes[] = { NULL, _ ("user"), _ ("kernel"), _ ("user and kernel") };
  const char *name = total.metric ? total.metric->name : total.event;
  const char *title = total.metric ? total.metric->title : cal_catalog_event_title (name);
  g_autofree char *label = cal_event_choice_label (choice, name, total.modes);

  for (guint i = 0; i < totals->len; i++)
    if (g_str_equal (CAL_AT (totals, CalTotal, i)->label, label))
      return;
  total.label = g_steal_pointer (&label);
  total.title = total.modes == choice->modes
                    ? g_strdup (title ? title : name)
                    : g_strdup_printf ("%s (%s)", title ? title : name, modes[total.modes]);
  g_array_append_val (totals, total);
}

static gboolean
has_events (const CalEventChoice *choice, const GPtrArray *names, CalPmuModes modes)
{
  guint n_found = 0;

  for (guint i = 0; i < choice->events->len; i++) {
    const CalWantedEvent *event = CAL_AT (choice->events, CalWantedEvent, i);

    n_found
        += event->modes == modes
           && g_ptr_array_find_with_equal_func ((GPtrArray *)names, event->name, g_str_equal, NULL);
  }
  return n_found == names->len;
}

static void
add_inputs (GArray *totals, const CalEventChoice *choice, const CalWantedMetric *wanted)
{
  const GPtrArray *events = cal_catalog ()->events;
  g_autoptr (GPtrArray) names = cal_derived_inputs (wanted->metric, NULL);

  for (guint i = 0, index; i < names->len; i++)
    if (g_ptr_array_find_with_equal_func ((GPtrArray *)events, names->pdata[i], g_str_equal,
                                          &index))
      add (totals, choice, (CalTotal){ .event = events->pdata[index], wanted->modes });
}

GArray *
cal_totals_new (const CalEventChoice *choice)
{
  const GPtrArray *all = cal_catalog ()->metrics;
  GArray *totals = g_array_new (FALSE, FALSE, sizeof (CalTotal));

  g_array_set_clear_func (totals, total_clear);
  for (guint i = 0; i < choice->metrics->len; i++) {
    const CalWantedMetric *wanted = CAL_AT (choice->metrics, CalWantedMetric, i);

    add (totals, choice,
         (CalTotal){ .metric = wanted->metric, .modes = wanted->modes, .was_named = !wanted->set });
  }
  for (guint i = 0; i < all->len; i++) {
    const CalDerived *metric = all->pdata[i];
    g_autoptr (GPtrArray) names = cal_derived_inputs (metric, NULL);

    if (metric->whole && has_events (choice, names, choice->modes))
      add (totals, choice, (CalTotal){ .metric = metric, .modes = choice->modes });
  }
  for (guint i = 0; i < choice->events->len; i++) {
    const CalWantedEvent *event = CAL_AT (choice->events, CalWantedEvent, i);

    add (totals, choice, (CalTotal){ .event = event->name, event->modes, TRUE });
  }
  for (guint i = 0; i < choice->metrics->len; i++)
    add_inputs (totals, choice, CAL_AT (choice->metrics, CalWantedMetric, i));
  return totals;
}

/* A difference of two counts that were not taken at quite the same moments can be below zero. */
gint64
cal_total_value (const CalTotal *self, double part, double whole)
{
  double value = part;

  if (self->metric)
    value = whole > 0 ? part / whole * (self->metric->whole ? 1e6 : CAL_SECOND) : NAN;
  return fabs (value) < 0x1p62 ? MAX (llround (value), 0) : CAL_ABSENT;
}

CalFigure *
cal_total_add (const CalTotal *self, CalRun *run, CalMetricSource source, double part, double whole)
{
  gint64 value = cal_total_value (self, part, whole);
  CalId id = cal_run_add_figure (
      run, (CalFigure){ (char *)(self->metric ? "derived" : "events"), self->label, self->title,
                        self->metric ? self->metric->unit : CAL_UNIT_COUNT, source, value,
                        self->metric && value != CAL_ABSENT ? llround (whole) : CAL_ABSENT });

  return CAL_AT (run->figures, CalFigure, id);
}
