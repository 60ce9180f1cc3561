#include "analyze/branches.h"
#include "analyze/latency.h"
#include "analyze/pane.h"
#include "analyze/trace.h"
#include "widgets/support.h"

#include <glib/gi18n.h>

/* What the processor records beside a sample: a load's latency, the last branches, other counts. */

typedef struct {
  CalTableView *rows, *levels;
  GtkComboBox *grouping;
} Records;

typedef struct {
  CalJob base;
  CalLevel level;
  CalTable *rows, *levels;
} Job;

static void
compute_latency (gpointer data)
{
  Job *job = data;

  job->rows = cal_job_keep_table (job, cal_view_latency (job->base.view, job->level));
  job->levels = cal_job_keep_table (job, cal_view_memory_levels (job->base.view));
}

static void
compute_branches (gpointer job)
{
  ((Job *)job)->rows = cal_job_keep_table (job, cal_view_branches (((CalJob *)job)->view));
}

static void
compute_trace (gpointer job)
{
  ((Job *)job)->rows = cal_job_keep_table (job, cal_view_trace (((CalJob *)job)->view));
}

static void
show (gpointer data, gpointer owner)
{
  const Job *job = data;
  CalPane *pane = owner;
  const Records *self = pane->own;
  CalTableStyle style = { .search = pane->analysis->search,
                          .full_names = pane->analysis->full_names,
                          .empty_title = cal_pane_empty_title (pane),
                          .empty_hint = cal_pane_empty_hint (pane) };

  if (pane->type == &cal_branches_pane)
    style.columns = job->base.metric->source == CAL_METRIC_SIMULATED
                        ? "mispredicted rate taken function line file"
                        : "mispredicted rate taken function line cycles target target_line address";
  cal_table_view_show (self->rows, job->rows, &style);
  if (job->levels)
    cal_table_view_show (self->levels, job->levels, &(CalTableStyle){ 0 });
}

static void
update (CalPane *pane, CalChange changes)
{
  static const CalLevel levels[]
      = { CAL_LEVEL_FUNCTION, CAL_LEVEL_LINE, CAL_LEVEL_INSTRUCTION, CAL_LEVEL_OBJECT };
  const Records *self = pane->own;

  if (changes & (CAL_CHANGE_VIEW | CAL_CHANGE_NAMES)) {
    Job *job = cal_job_new (pane, sizeof *job);

    job->level = levels[MAX (gtk_combo_box_get_active (self->grouping), 0)];
    cal_pane_run (pane, CAL_JOB_MAIN, job,
                  pane->type == &cal_branches_pane ? compute_branches
                  : pane->type == &cal_trace_pane  ? compute_trace
                                                   : compute_latency,
                  show);
  } else if (changes & CAL_CHANGE_SEARCH) {
    cal_table_view_search (self->rows, pane->analysis->search);
  }
  if (changes & CAL_CHANGE_SELECTION)
    cal_table_view_deselect_unless (self->rows, pane->analysis->place.selection);
}

static void
regroup (CalPane *pane)
{
  update (pane, CAL_CHANGE_VIEW);
}

static void
build (CalPane *pane, GtkBuilder *builder)
{
  Records *self = pane->own;
  gboolean is_latency = pane->type == &cal_latency_pane;
  gboolean is_simulated
      = CAL_AT (pane->analysis->run->metrics, CalMetric, 0)->source == CAL_METRIC_SIMULATED;
  const char *name = is_latency                      ? _ ("Load latency")
                     : pane->type == &cal_trace_pane ? _ ("Samples in order")
                                                     : _ ("Branches");
  const char *caption
      = is_latency ? _ ("Sampled loads, with their latency in cycles")
        : pane->type == &cal_trace_pane
            ? _ ("What each event counted since the thread’s last sample")
        : is_simulated ? _ ("Every conditional branch, with a simulated predictor")
                       : _ ("The processor’s branch records, which are a sample of all branches");

  *self = (Records){ cal_pane_table (pane, builder, "rows", name), CAL_OBJECT (builder, "levels"),
                     CAL_OBJECT (builder, "grouping") };
  gtk_label_set_text (CAL_OBJECT (builder, "caption"), caption);
  gtk_widget_set_visible (GTK_WIDGET (self->levels), is_latency);
  gtk_widget_set_visible (GTK_WIDGET (self->grouping), is_latency);
  cal_set_accessible_name (GTK_WIDGET (self->grouping), _ ("Group loads by"));
  cal_table_view_set_up (self->levels, _ ("Memory levels"), NULL);
  cal_table_view_fit_few_rows (self->levels);
  g_signal_connect_swapped (self->grouping, "changed", G_CALLBACK (regroup), pane);
}

const CalPaneType cal_latency_pane
    = { CAL_ANALYZE_RESOURCE ("records.ui"), "rows", sizeof (Records), build, update };
const CalPaneType cal_branches_pane
    = { CAL_ANALYZE_RESOURCE ("records.ui"), "rows", sizeof (Records), build, update };
const CalPaneType cal_trace_pane
    = { CAL_ANALYZE_RESOURCE ("records.ui"), "rows", sizeof (Records), build, update };
