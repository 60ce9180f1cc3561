#include "analyze/trend.h"

#include "analyze/compare/statistics.h"
#include "analyze/group.h"
#include "analyze/view.h"
#include "model/error.h"

#include <glib/gi18n.h>
#include <math.h>

enum {
  RUN,
  NAME,
  STARTED,
  COMMIT,
  RUNS,
  MEAN,
  MINIMUM,
  MAXIMUM,
  COMMAND,
};

typedef struct {
  CalProject *project;
  const char *metric;
  CalSettings *focus;
  GCancellable *cancel;
  CalUnit unit;
  gboolean found; /* some run has a cost */
} Subject;

/* Adds the run's cost to COSTS, if it has one. */
static gboolean
measure (Subject *self, const CalRunInfo *info, GArray *costs, GError **error)
{
  double cost = info->wall;

  if (info->status != CAL_RUN_COMPLETE || info->merged != CAL_ABSENT
      || (!self->metric && info->wall == CAL_ABSENT))
    return TRUE;
  if (self->metric) {
    g_autoptr (CalRun) run = cal_project_load_run (self->project, info->id, self->cancel, error);
    CalId metric = run ? cal_run_find_metric (run, self->metric) : CAL_NONE;

    if (metric == CAL_NONE)
      return run != NULL;

    g_autoptr (GArray) filter = cal_filter_from_settings_leniently (self->focus, run);
    g_autoptr (CalView) view = cal_view_new (run, filter);
    self->unit = CAL_AT (run->metrics, CalMetric, metric)->unit;
    cost = cal_view_total (view, metric);
  }
  self->found |= cost > 0;
  g_array_append_val (costs, cost);
  return TRUE;
}

static void
add_group (CalTable *table, const GPtrArray *group, CalSeries costs)
{
  const CalRunInfo *first = group->pdata[0], *last = group->pdata[group->len - 1];
  guint row = cal_table_add_row (table, CAL_KEY (CAL_LEVEL_RUN, last->id));
  double least = INFINITY, most = 0;

  for (guint i = 0; i < costs.count; i++) {
    least = MIN (least, costs.values[i]);
    most = MAX (most, costs.values[i]);
  }
  cal_table_cell (table, row, RUN)->number = first->id;
  cal_table_cell (table, row, NAME)->text = cal_table_keep (table, last->name);
  cal_table_cell (table, row, STARTED)->number = first->started;
  cal_table_cell (table, row, COMMIT)->text = cal_table_keep (table, last->git_commit);
  cal_table_cell (table, row, RUNS)->number = costs.count;
  cal_table_cell (table, row, MEAN)->number = llround (cal_series_mean (costs));
  cal_table_cell (table, row, MINIMUM)->number = llround (least);
  cal_table_cell (table, row, MAXIMUM)->number = llround (most);
  cal_table_cell (table, row, COMMAND)->text = cal_table_keep (table, last->command);
}

static CalTable *
new_table (void)
{
  CalTable *table = cal_table_new (NULL, "trend", _ ("Trend"));
  const CalColumn columns[] = {
    { "run", _ ("Run"), CAL_COLUMN_INTEGER },
    { "name", _ ("Name") },
    { "started", _ ("Started"), CAL_COLUMN_DATE },
    { "git_commit", _ ("Commit") },
    { "runs", _ ("Runs"), CAL_COLUMN_INTEGER },
    { "mean", _ ("Mean"), CAL_COLUMN_QUANTITY },
    { "minimum", _ ("Least"), CAL_COLUMN_QUANTITY },
    { "maximum", _ ("Most"), CAL_COLUMN_QUANTITY },
    { "command", _ ("Command") },
  };

  cal_table_add_columns (table, columns, G_N_ELEMENTS (columns));
  return table;
}

CalTable *
cal_trend (CalProject *project, const GPtrArray *infos, const char *metric, const char *function,
           GCancellable *cancel, GError **error)
{
  g_autoptr (CalTable) table = new_table ();
  g_autoptr (GPtrArray) groups = cal_group_runs (infos);
  g_autoptr (CalSettings) focus = cal_settings_new ();
  Subject subject = { project, metric, focus, cancel, CAL_UNIT_NANOSECONDS };

  if (function && !cal_settings_set (focus, CAL_OPTION_FOCUS, function, error))
    return NULL;
  for (guint i = 0; i < groups->len; i++) {
    const GPtrArray *group = groups->pdata[i];
    g_autoptr (GArray) costs = g_array_new (FALSE, FALSE, sizeof (double));

    for (guint run = 0; run < group->len; run++)
      if (!measure (&subject, group->pdata[run], costs, error))
        return NULL;
    if (costs->len > 0)
      add_group (table, group, (CalSeries){ (const double *)costs->data, costs->len });
  }
  if (metric && !subject.found) {
    cal_fail (error, CAL_ERROR_NOT_FOUND, _ ("No run has any cost for “%s”"),
              function ? function : metric);
    return NULL;
  }
  for (guint column = MEAN; column <= MAXIMUM; column++)
    table->columns[column].unit = subject.unit;
  return g_steal_pointer (&table);
}
