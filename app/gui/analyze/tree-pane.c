#include "analyze/pane.h"
#include "analyze/tree.h"
#include "settings.h"
#include "widgets/support.h"

#include <glib/gi18n.h>

typedef struct {
  CalTableView *table;
  GtkToggleButton *bottom_up, *fold;
} Tree;

typedef struct {
  CalJob base;
  CalTreeRequest request;
  CalTable *table;
} Job;

static Job *
job_new (CalPane *pane)
{
  Tree *self = pane->own;
  Job *job = cal_job_new (pane, sizeof (Job));

  job->request = (CalTreeRequest){
    .metric = job->base.place.metric,
    .bottom_up = gtk_toggle_button_get_active (self->bottom_up),
    .fold_recursion = gtk_toggle_button_get_active (self->fold),
    .max_depth = 1,
    .hot_path = TRUE,
  };
  return job;
}

static void
compute (gpointer data)
{
  Job *job = data;

  job->table = cal_job_keep_table (job, cal_view_tree (job->base.view, &job->request));
}

static void
show (gpointer data, gpointer owner)
{
  const Job *job = data;
  CalPane *pane = owner;
  /* Bottom up, the self column is what has no further caller, which tells the user nothing. */
  CalTableStyle style = cal_pane_style (
      pane, job->request.bottom_up ? "total function module" : "total self function module");

  style.sort = "total";
  style.search = pane->analysis->search;
  cal_table_view_show (((Tree *)pane->own)->table, job->table, &style);
}

static void
refresh (CalPane *pane)
{
  cal_worker_cancel (pane->workers[CAL_JOB_ASIDE]);
  cal_pane_run (pane, CAL_JOB_MAIN, job_new (pane), compute, show);
}

static void
graft (gpointer job, gpointer pane)
{
  cal_table_view_graft (((Tree *)CAL_PANE (pane)->own)->table, ((Job *)job)->table);
}

static void
on_children_wanted (CalTableView *table, CalPane *pane)
{
  /* The row belongs to a tree that is about to be replaced. */
  if (cal_worker_is_busy (pane->workers[CAL_JOB_MAIN]))
    return;

  Job *job = job_new (pane);
  GArray *path
      = cal_job_keep (job, cal_table_view_wanted_path (table), (GDestroyNotify)g_array_unref);

  job->request.path = (const CalId *)path->data;
  job->request.path_length = path->len;
  cal_pane_run (pane, CAL_JOB_ASIDE, job, compute, graft);
}

static void
update (CalPane *pane, CalChange changes)
{
  Tree *self = pane->own;

  if (changes & (CAL_CHANGE_FIGURES | CAL_CHANGE_NAMES))
    refresh (pane);
  if (changes & CAL_CHANGE_SEARCH)
    cal_table_view_search (self->table, pane->analysis->search);
  if (changes & CAL_CHANGE_FUNCTION)
    cal_table_view_select (self->table,
                           CAL_KEY (CAL_LEVEL_FUNCTION, pane->analysis->place.function));
}

static void
build (CalPane *pane, GtkBuilder *builder)
{
  Tree *self = pane->own;

  self->table = cal_pane_table (pane, builder, "table", _ ("Call tree"));
  self->bottom_up = CAL_OBJECT (builder, "bottom_up");
  self->fold = CAL_OBJECT (builder, "fold");
  g_signal_connect (self->table, "children-wanted", G_CALLBACK (on_children_wanted), pane);
  g_signal_connect_swapped (self->bottom_up, "toggled", G_CALLBACK (refresh), pane);
  g_settings_bind (cal_gui_settings (), "fold-recursion", self->fold, "active",
                   G_SETTINGS_BIND_NO_SENSITIVITY);
  g_signal_connect_swapped (self->fold, "toggled", G_CALLBACK (refresh), pane);
}

const CalPaneType cal_tree_pane
    = { CAL_ANALYZE_RESOURCE ("tree.ui"), "table", sizeof (Tree), build, update };
