#include "analyze/pane.h"
#include "analyze/ranks.h"
#include "widgets/support.h"

#include <glib/gi18n.h>

/* How each function's cost is spread over the ranks of a job, above the ranks themselves. */

typedef struct {
  CalTableView *spread, *ranks;
  GtkLabel *finding;
} Ranks;

typedef struct {
  CalJob base;
  CalTable *spread, *ranks;
  const char *finding;
} Job;

static void
compute (gpointer data)
{
  Job *job = data;

  job->spread = cal_job_keep_table (job, cal_view_rank_spread (job->base.view));
  job->ranks = cal_job_keep_table (job, cal_view_ranks (job->base.view));
  job->finding = g_steal_pointer (&job->spread->note);
}

static void
show (gpointer data, gpointer owner)
{
  CalPane *pane = owner;
  Ranks *self = pane->own;
  Job *job = data;
  CalTableStyle spread = cal_pane_style (pane, "minimum mean maximum maximum_rank function");
  CalTableStyle ranks = cal_pane_style (pane, "self rank host");

  spread.search = pane->analysis->search;
  ranks.sort = "self";
  gtk_label_set_text (self->finding, job->finding);
  cal_table_view_show (self->spread, job->spread, &spread);
  cal_table_view_show (self->ranks, job->ranks, &ranks);
}

static void
update (CalPane *pane, CalChange changes)
{
  Ranks *self = pane->own;

  if (changes & (CAL_CHANGE_FIGURES | CAL_CHANGE_NAMES))
    cal_pane_run (pane, CAL_JOB_MAIN, cal_job_new (pane, sizeof (Job)), compute, show);
  else if (changes & CAL_CHANGE_SEARCH)
    cal_table_view_search (self->spread, pane->analysis->search);
  if (changes & CAL_CHANGE_SELECTION)
    cal_table_view_select (self->spread, pane->analysis->place.selection);
}

static void
build (CalPane *pane, GtkBuilder *builder)
{
  *(Ranks *)pane->own = (Ranks){
    cal_pane_table (pane, builder, "spread", _ ("Functions across the ranks")),
    cal_pane_table (pane, builder, "ranks", _ ("Ranks")),
    CAL_OBJECT (builder, "finding"),
  };
}

const CalPaneType cal_ranks_pane
    = { CAL_ANALYZE_RESOURCE ("ranks.ui"), "spread", sizeof (Ranks), build, update };
