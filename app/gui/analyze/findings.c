#include "analyze/findings.h"

#include "advise/advisor.h"
#include "analyze/calls.h"
#include "analyze/costs.h"
#include "analyze/states.h"
#include "analyze/waits.h"
#include "widgets/worker.h"

struct CalFindings {
  CalView *view;
  CalTable *functions, *calls, *waits;
  GPtrArray *advice;
};

CalFindings *
cal_findings_new (CalRun *run, const GArray *filter)
{
  CalFindings *self = g_atomic_rc_box_new0 (CalFindings);

  self->view = cal_view_new (run, filter);
  return self;
}

CalFindings *
cal_findings_ref (CalFindings *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
findings_clear (gpointer data)
{
  CalFindings *self = data;

  g_clear_pointer (&self->advice, g_ptr_array_unref);
  cal_release_later (self->view, (GDestroyNotify)cal_view_unref);
  cal_release_later (self->functions, (GDestroyNotify)cal_table_unref);
  cal_release_later (self->waits, (GDestroyNotify)cal_table_unref);
  cal_release_later (self->calls, (GDestroyNotify)cal_table_unref);
}

void
cal_findings_unref (CalFindings *self)
{
  g_atomic_rc_box_release_full (self, findings_clear);
}

CalView *
cal_findings_view (const CalFindings *self)
{
  return self->view;
}

CalTable *
cal_findings_functions (CalFindings *self)
{
  if (g_once_init_enter (&self->functions))
    g_once_init_leave (&self->functions, cal_view_costs (self->view, CAL_LEVEL_FUNCTION, 0));
  return self->functions;
}

GPtrArray *
cal_findings_advice (CalFindings *self)
{
  if (g_once_init_enter (&self->advice)) {
    g_autoptr (CalAdvisor) advisor = cal_advisor_new (NULL);

    cal_advisor_add_view (advisor, self->view);
    g_once_init_leave (&self->advice, cal_advisor_finish (advisor));
  }
  return self->advice;
}

CalTable *
cal_findings_calls (CalFindings *self)
{
  if (g_once_init_enter (&self->calls))
    g_once_init_leave (&self->calls, cal_view_calls (self->view));
  return self->calls;
}

CalTable *
cal_findings_waits (CalFindings *self)
{
  if (g_once_init_enter (&self->waits))
    g_once_init_leave (&self->waits, cal_view_waits (self->view));
  return self->waits;
}

CalView *
cal_findings_all_objects (CalFindings *self)
{
  const GArray *filter = cal_view_filter (self->view);
  g_autoptr (GArray) wider = cal_filter_without (filter, CAL_TERM_OBJECT);

  return wider->len == filter->len ? cal_view_ref (self->view)
                                   : cal_view_new (cal_view_run (self->view), wider);
}

CalTable *
cal_findings_all_waits (CalFindings *self)
{
  g_autoptr (CalView) view = cal_findings_all_objects (self);

  return view == self->view ? cal_table_ref (cal_findings_waits (self)) : cal_view_waits (view);
}

static gint64
cost (const CalTable *functions, guint row, const char *id, const CalMetric *metric)
{
  return cal_table_cell (functions, row, cal_table_find_column (functions, id, metric))->number;
}

gboolean
cal_findings_has_cost (CalFindings *self, CalId function, const CalMetric *metric)
{
  const CalTable *table = cal_findings_functions (self);
  guint row = cal_table_find_row (table, CAL_KEY (CAL_LEVEL_FUNCTION, function));

  /* A total is absent where there is a cost, but no way to add it up. */
  return row != CAL_NONE && (!metric || cost (table, row, "total", metric) != 0);
}

static guint
hottest_row (const CalTable *functions, const CalMetric *metric)
{
  const CalCell *costs
      = functions->columns[cal_table_find_column (functions, "self", metric)].cells;
  guint best = CAL_NONE;

  for (guint row = 0; row < functions->n_rows; row++)
    if (costs[row].number > 0
        && (best == CAL_NONE || CAL_KEY_ID (functions->keys[best]) < CAL_N_PLACEHOLDERS
            || (CAL_KEY_ID (functions->keys[row]) >= CAL_N_PLACEHOLDERS
                && costs[row].number > costs[best].number)))
      best = row;
  return best;
}

/* Every wait ends in the C library, which tells less than the function that asked for it. */
static CalId
longest_waiter (CalFindings *self, const CalMetric *metric)
{
  const CalTable *waits = cal_findings_waits (self);
  guint places = cal_table_find_column (waits, "place", NULL);

  if (waits->n_rows == 0 || cal_table_is_absent (waits, 0, places))
    return CAL_NONE;

  CalId function
      = cal_names_location (waits->run->names, cal_table_cell (waits, 0, places)->number)->function;
  return function >= CAL_N_PLACEHOLDERS && cal_findings_has_cost (self, function, metric)
             ? function
             : CAL_NONE;
}

CalId
cal_findings_function_or_hottest (CalFindings *self, CalId function, const CalMetric *metric)
{
  if (cal_findings_has_cost (self, function, metric))
    return function;

  const CalRun *run = cal_view_run (self->view);
  const CalTable *table = cal_findings_functions (self);
  guint best = hottest_row (table, metric);
  CalId blocked = cal_run_find_metric (run, "blocked"), waiter = CAL_NONE;

  if (best == CAL_NONE)
    return CAL_NONE;

  /* Functions that were reached are all alike, so take one that has source to show. */
  for (guint row = 0; metric->callers == CAL_CALLERS_REACHED && row < table->n_rows; row++)
    if (cal_names_function (run->names, CAL_KEY_ID (table->keys[row]))->file != CAL_NONE)
      return CAL_KEY_ID (table->keys[row]);
  if (cal_metric_has_waits (run, metric - CAL_AT (run->metrics, CalMetric, 0))
      && cost (table, best, "self", CAL_AT (run->metrics, CalMetric, blocked))
             > cost (table, best, "self", metric) / 2)
    waiter = longest_waiter (self, metric);
  return waiter == CAL_NONE ? CAL_KEY_ID (table->keys[best]) : waiter;
}
