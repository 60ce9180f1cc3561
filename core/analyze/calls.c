#include "analyze/calls.h"

#include "analyze/columns.h"

#include <glib/gi18n.h>

enum {
  CALLER,
  CALLEE,
  CALLER_ID,
  CALLEE_ID,
  FIRST_VALUE,
};

typedef struct {
  CalId caller, callee;
} Call;

typedef struct {
  guint n_metrics;
  GArray *calls; /* Call */
  GArray *costs; /* CalCost, at call * metrics + metric */
  CalIndexMap ids;
} Calls;

static CalId
intern_call (Calls *self, CalId caller, CalId callee)
{
  CalId id = cal_index_map_intern (&self->ids, caller, callee, self->calls->len);

  if (id == self->calls->len) {
    g_array_append_vals (self->calls, &(Call){ caller, callee }, 1);
    g_array_set_size (self->costs, self->calls->len * self->n_metrics);
  }
  return id;
}

static void
sum_calls (Calls *self, const CalStacks *stacks)
{
  /* A step is mostly reached by the same call as last time, which saves looking that up. */
  typedef struct {
    CalId caller_plus_one, call;
  } Recent;
  g_autofree Recent *recent = g_new0 (Recent, stacks->steps->len);

  for (CalId node = 0; node < stacks->n_nodes; node++) {
    CalId parent = stacks->nodes[node].parent;
    CalId caller = parent == CAL_NONE
                       ? CAL_NONE
                       : cal_stacks_step (stacks, cal_stacks_last_step (stacks, parent))->function;

    for (CalId step = stacks->nodes[node].step; step <= cal_stacks_last_step (stacks, node);
         step++) {
      CalId callee = cal_stacks_step (stacks, step)->function;

      if (caller != CAL_NONE) {
        if (recent[step].caller_plus_one != caller + 1)
          recent[step] = (Recent){ caller + 1, intern_call (self, caller, callee) };
        for (CalId metric = 0; metric < self->n_metrics; metric++)
          cal_cost_add_subtree (
              CAL_AT (self->costs, CalCost, recent[step].call * self->n_metrics + metric), stacks,
              metric, node);
      }
      caller = callee;
    }
  }
}

static void
add_value (Calls *self, const CalStep *caller, const CalStep *callee, const CalArc *arc)
{
  CalId call = intern_call (self, caller->function, callee->function);

  CAL_AT (self->costs, CalCost, call * self->n_metrics + arc->metric)->total += arc->value;
}

static void
sum_arcs (Calls *self, const CalStacks *stacks)
{
  for (guint i = 0; i < stacks->arcs->len; i++) {
    const CalArc *arc = CAL_AT (stacks->arcs, CalArc, i);
    const CalStep *step = cal_stacks_step (stacks, arc->site);
    const CalStep *last = cal_stacks_step (stacks, step->last);

    for (; step < last && stacks->metrics[arc->metric].callers == CAL_CALLERS_ARCS; step++)
      add_value (self, step, step + 1, arc);
    if (arc->callee != CAL_NONE)
      add_value (self, last, cal_stacks_step (stacks, arc->callee), arc);
  }
}

/* The arcs of a recursive call hold its cost once for each level. */
static gint64
call_value (const Calls *self, const CalView *view, CalId call, CalId metric)
{
  gint64 value = CAL_AT (self->costs, CalCost, call * self->n_metrics + metric)->total;
  CalCallers callers = view->stacks->metrics[metric].callers;

  if ((callers != CAL_CALLERS_STACKS && view->stacks->lacks_totals)
      || (value == 0 && cal_metric_counts_entries (&view->stacks->metrics[metric])))
    return CAL_ABSENT;
  return callers == CAL_CALLERS_ARCS && value > cal_view_total (view, metric) ? CAL_ABSENT : value;
}

CalTable *
cal_view_calls (CalView *view)
{
  const CalNames *names = view->run->names;
  CalTable *table = cal_table_new (view->run, "calls", _ ("Calls"));
  g_autoptr (GArray) calls = g_array_new (FALSE, FALSE, sizeof (Call));
  g_autoptr (GArray) costs = g_array_new (FALSE, TRUE, sizeof (CalCost));
  Calls sums = { view->run->metrics->len, calls, costs };

  cal_table_add_column (table, (CalColumn){ "caller", _ ("Caller"), CAL_COLUMN_FUNCTION });
  cal_table_add_column (table, (CalColumn){ "callee", _ ("Callee"), CAL_COLUMN_FUNCTION });
  cal_add_internal_column (table, "caller_id");
  cal_add_internal_column (table, "callee_id");
  for (CalId metric = 0; metric < sums.n_metrics; metric++)
    cal_add_metric_column (table, CAL_SHOW_VALUE, view, metric);

  sum_calls (&sums, view->stacks);
  sum_arcs (&sums, view->stacks);
  if (view->stacks->lacks_totals && view->run->arcs->len > 0)
    table->note
        = _ ("This filter needs whole stacks, so calls that are known only as arcs are left out.");
  cal_index_map_clear (&sums.ids);
  for (guint row = 0; row < calls->len; row++) {
    const Call *call = CAL_AT (calls, Call, row);

    cal_table_add_row (table, CAL_KEY (CAL_LEVEL_FUNCTION, call->callee));
    cal_table_cell (table, row, CALLER)->text = cal_names_function (names, call->caller)->name;
    cal_table_cell (table, row, CALLEE)->text = cal_names_function (names, call->callee)->name;
    cal_table_cell (table, row, CALLER_ID)->number = call->caller;
    cal_table_cell (table, row, CALLEE_ID)->number = call->callee;
    for (CalId metric = 0; metric < sums.n_metrics; metric++)
      cal_table_cell (table, row, FIRST_VALUE + metric)->number
          = call_value (&sums, view, row, metric);
  }
  return cal_heaviest_first (table, FIRST_VALUE);
}

static CalTable *
neighbours (CalTable *calls, CalId function, guint own_column, guint other_column, CalTable *table)
{
  guint name = cal_add_column (table, CAL_SHOW_FUNCTION);

  for (guint column = FIRST_VALUE; column < calls->n_columns; column++)
    cal_table_add_column (table, calls->columns[column]);

  guint module = cal_add_column (table, CAL_SHOW_MODULE);
  for (guint call = 0; call < calls->n_rows; call++) {
    if (cal_table_cell (calls, call, own_column)->number != function)
      continue;

    CalId other = cal_table_cell (calls, call, other_column)->number;
    guint row = cal_table_add_row (table, CAL_KEY (CAL_LEVEL_FUNCTION, other));

    cal_set_function (table, row, name, module, other);
    for (guint column = FIRST_VALUE; column < calls->n_columns; column++)
      *cal_table_cell (table, row, name + 1 + column - FIRST_VALUE)
          = *cal_table_cell (calls, call, column);
  }
  return table;
}

CalTable *
cal_calls_callers (CalTable *calls, CalId function)
{
  return neighbours (calls, function, CALLEE_ID, CALLER_ID,
                     cal_table_new (calls->run, "callers", _ ("Callers")));
}

CalTable *
cal_calls_callees (CalTable *calls, CalId function)
{
  return neighbours (calls, function, CALLER_ID, CALLEE_ID,
                     cal_table_new (calls->run, "callees", _ ("Callees")));
}

guint
cal_table_find_counts (const CalTable *table, const char *id, const CalMetric *beside)
{
  for (CalId index = 0; index < table->run->metrics->len; index++) {
    const CalMetric *metric = CAL_AT (table->run->metrics, CalMetric, index);

    if (metric->callers == CAL_CALLERS_COUNTS && metric != beside)
      return cal_table_find_column (table, id, metric);
  }
  return CAL_NONE;
}
