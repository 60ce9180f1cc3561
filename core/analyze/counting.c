#include "analyze/counting.h"

#include "analyze/coverage.h"
#include "analyze/scope.h"

static gboolean
has_counts (const CalRun *run)
{
  for (CalId metric = 0; metric < run->metrics->len; metric++)
    if (cal_metric_counts_entries (CAL_AT (run->metrics, CalMetric, metric)))
      return TRUE;
  return FALSE;
}

static const CalMetric *
metric_of (const CalRun *run, guint sample)
{
  return CAL_AT (run->metrics, CalMetric, g_array_index (run->samples.metric, guint16, sample));
}

static CalId
frame_of (const CalRun *run, guint sample)
{
  return CAL_AT (run->nodes, CalNode, g_array_index (run->samples.stack, CalId, sample))->frame;
}

guint8 *
cal_run_mark_entries (const CalRun *run)
{
  guint8 *marks = has_counts (run) ? g_new0 (guint8, run->frames->len) : NULL;

  for (guint i = 0; marks && i < run->samples.stack->len; i++)
    marks[frame_of (run, i)] |= cal_metric_counts_entries (metric_of (run, i));
  return marks;
}

static CalId
function_at (const CalShape *shape, CalId frame)
{
  CalId step = shape->first_steps[frame];

  return step == CAL_NONE ? CAL_NONE : CAL_AT (shape->steps, CalStep, step)->function;
}

static void
reach_once (CalView *view, const CalShape *shape, CalId metric, gint64 *weights)
{
  g_autofree guint8 *is_seen = g_new0 (guint8, view->run->names->functions->len);

  for (gsize node = 0; node < shape->n_nodes; node++) {
    gint64 *weight = &weights[node * view->run->metrics->len + metric];
    CalId function = *weight ? function_at (shape, shape->nodes[node].frame) : CAL_NONE;

    *weight = function != CAL_NONE && function >= CAL_N_PLACEHOLDERS && !is_seen[function];
    if (*weight) {
      is_seen[function] = TRUE;
      view->coverage[function] = CAL_COVERAGE_REACHED;
    }
  }
}

void
cal_view_take_counts (CalView *view, const CalShape *shape, gint64 *weights)
{
  const CalRun *run = view->run;
  guint n_functions = run->names->functions->len;

  if (!has_counts (run))
    return;
  view->coverage = g_new0 (guint8, n_functions);
  view->obstacles = g_new0 (CalId, n_functions);
  for (guint i = 0; i < run->samples.stack->len; i++) {
    if (!cal_metric_counts_entries (metric_of (run, i)))
      continue;

    CalSample sample = cal_run_sample (run, i);
    CalId function = function_at (shape, frame_of (run, i));

    if (sample.weight > 0 || function == CAL_NONE || !cal_view_keeps_stack (view, sample.stack))
      continue;
    if (sample.subject != CAL_NO_SUBJECT) {
      view->obstacles[function] = sample.subject;
      view->coverage[function] = CAL_COVERAGE_NOT_COUNTED;
    } else if (metric_of (run, i)->callers == CAL_CALLERS_REACHED) {
      view->coverage[function] = MAX (view->coverage[function], CAL_COVERAGE_UNREACHED);
    }
  }
  for (CalId metric = 0; metric < run->metrics->len; metric++)
    if (CAL_AT (run->metrics, CalMetric, metric)->callers == CAL_CALLERS_REACHED)
      reach_once (view, shape, metric, weights);
}

static gboolean
is_within (const CalFunction *function, CalId id, CalKey within)
{
  switch (CAL_KEY_LEVEL (within)) {
  case CAL_LEVEL_MODULE:
    return function->module == CAL_KEY_ID (within);
  case CAL_LEVEL_FILE:
    return function->file == CAL_KEY_ID (within);
  case CAL_LEVEL_FUNCTION:
    return id == CAL_KEY_ID (within);
  default:
    return CAL_KEY_LEVEL (within) < CAL_LEVEL_MODULE;
  }
}

void
cal_view_add_uncounted_rows (CalView *view, CalTable *table, guint first_column, CalKey within)
{
  const CalRun *run = view->run;

  if (!view->coverage)
    return;

  g_autofree guint8 *has_row = g_new0 (guint8, run->names->functions->len);

  for (guint row = 0; row < table->n_rows; row++)
    has_row[CAL_KEY_ID (table->keys[row])] = TRUE;
  for (CalId id = 0; id < run->names->functions->len; id++)
    if (!has_row[id] && view->coverage[id]
        && is_within (cal_names_function (run->names, id), id, within))
      cal_table_add_row (table, CAL_KEY (CAL_LEVEL_FUNCTION, id));

  for (guint column = first_column; column < first_column + 2 * run->metrics->len; column++) {
    CalCallers callers = table->columns[column].metric->callers;

    for (guint row = 0; row < table->n_rows; row++) {
      CalId id = CAL_KEY_ID (table->keys[row]);

      if (callers == CAL_CALLERS_REACHED && view->coverage[id] == CAL_COVERAGE_UNREACHED)
        cal_table_cell (table, row, column)->number = 0;
      else if (callers == CAL_CALLERS_COUNTS && view->obstacles[id])
        cal_table_cell (table, row, column)->number = CAL_ABSENT;
    }
  }
}
