#include "analyze/calls.h"
#include "analyze/pane.h"
#include "widgets/call-graph.h"
#include "widgets/empty-state.h"
#include "widgets/support.h"

#include <glib/gi18n.h>

/* The callers and callees of the selected function: as a drawing, and as two tables. */

typedef struct {
  CalJob base;
  CalTable *calls, *functions, *callers, *callees;
  gboolean has_cost;
} Job;

typedef struct {
  CalCallGraph *graph;
  GtkStack *stack;
  CalEmptyState *empty;
} Graph;

static void
compute_graph (gpointer data)
{
  Job *job = data;

  job->calls = cal_findings_calls (job->base.findings);
  job->functions = cal_findings_functions (job->base.findings);
  job->has_cost
      = cal_findings_has_cost (job->base.findings, job->base.place.function, job->base.metric);
}

static void
show_graph (gpointer data, gpointer pane)
{
  const Job *job = data;
  Graph *self = CAL_PANE (pane)->own;

  if (job->has_cost)
    cal_call_graph_show (self->graph, job->calls, job->functions, job->base.metric,
                         job->base.place.function);
  if (cal_view_total (job->base.view, job->base.place.metric) > 0)
    cal_empty_state_set (self->empty, NULL, _ ("No Cost in This Function"),
                         _ ("Select another function, or choose another metric above."));
  else
    cal_empty_state_set (self->empty, NULL, cal_pane_empty_title (pane),
                         cal_pane_empty_hint (pane));
  gtk_stack_set_visible_child_name (self->stack, job->has_cost ? "graph" : "empty");
}

static void
update_graph (CalPane *pane, CalChange changes)
{
  if (changes & (CAL_CHANGE_FIGURES | CAL_CHANGE_FUNCTION))
    cal_pane_run (pane, CAL_JOB_MAIN, cal_job_new (pane, sizeof (Job)), compute_graph, show_graph);
}

static void
build_graph (CalPane *pane, GtkBuilder *builder)
{
  Graph *self = pane->own;

  *self = (Graph){ CAL_OBJECT (builder, "graph"), CAL_OBJECT (builder, "stack"),
                   CAL_OBJECT (builder, "empty") };
  cal_canvas_set_up (self->graph, _ ("Call graph"), cal_analyze_menu ("selection"));
  cal_pane_connect_key (pane, self->graph, "key-selected", cal_analysis_go_to);
  cal_pane_connect_key (pane, self->graph, "key-activated", cal_analysis_go_to);
}

const CalPaneType cal_graph_pane
    = { CAL_ANALYZE_RESOURCE ("graph.ui"), "graph", sizeof (Graph), build_graph, update_graph };

typedef struct {
  CalTableView *callers, *callees;
} Tables;

static CalTable *
retitle (CalTable *table, const char *title)
{
  table->columns[cal_table_find_column (table, "function", NULL)].title = title;
  return table;
}

static void
compute_tables (gpointer data)
{
  Job *job = data;
  CalTable *calls = cal_findings_calls (job->base.findings);
  CalId function = job->base.place.function;

  job->callers
      = cal_job_keep_table (job, retitle (cal_calls_callers (calls, function), _ ("Called by")));
  job->callees
      = cal_job_keep_table (job, retitle (cal_calls_callees (calls, function), _ ("Calls")));
}

static void
show_tables (gpointer data, gpointer pane)
{
  const Job *job = data;
  Tables *self = CAL_PANE (pane)->own;
  CalTableStyle style = cal_pane_style (pane, "value function module");

  style.sort = "value";
  style.with_counts = TRUE;
  style.empty_title = _ ("No Callers");
  style.empty_hint = _ ("No sampled stack has a function above this one.");
  cal_table_view_show (self->callers, job->callers, &style);
  style.empty_title = _ ("No Callees");
  style.empty_hint = _ ("No sample was taken in a call from this function. Its source shows where "
                        "the cost is.");
  cal_table_view_show (self->callees, job->callees, &style);
}

static void
update_tables (CalPane *pane, CalChange changes)
{
  Tables *self = pane->own;

  if (changes & CAL_CHANGE_FUNCTION) {
    cal_table_view_select (self->callers, 0);
    cal_table_view_select (self->callees, 0);
  }
  if (changes & (CAL_CHANGE_FIGURES | CAL_CHANGE_FUNCTION | CAL_CHANGE_NAMES))
    cal_pane_run (pane, CAL_JOB_MAIN, cal_job_new (pane, sizeof (Job)), compute_tables,
                  show_tables);
}

/* Selecting a row would replace the table under the pointer, so only activating it does. */
static CalTableView *
table_of (CalPane *pane, GtkBuilder *builder, const char *id, const char *name)
{
  CalTableView *table = CAL_OBJECT (builder, id);

  cal_table_view_set_up (table, name, NULL);
  cal_pane_connect_key (pane, table, "key-activated", cal_analysis_go_to);
  return table;
}

static void
build_tables (CalPane *pane, GtkBuilder *builder)
{
  *(Tables *)pane->own = (Tables){
    table_of (pane, builder, "callers", _ ("Callers")),
    table_of (pane, builder, "callees", _ ("Callees")),
  };
}

const CalPaneType cal_callers_pane = { CAL_ANALYZE_RESOURCE ("callers.ui"), "callers",
                                       sizeof (Tables), build_tables, update_tables };
