#include "analyze/pane.h"
#include "analyze/regions.h"
#include "widgets/support.h"

#include <glib/gi18n.h>

/* The regions that the program marked. A row filters by its name. */

typedef struct {
  CalJob base;
  CalTable *table;
} Job;

static CalTableView *
table_of (const CalPane *pane)
{
  return *(CalTableView **)pane->own;
}

static void
compute (gpointer data)
{
  Job *job = data;

  job->table = cal_job_keep_table (job, cal_view_regions (job->base.view));
}

static void
show (gpointer job, gpointer pane)
{
  CalTableStyle style = cal_pane_style (pane, "region self count elapsed mean longest");

  style.sort = "elapsed";
  style.search = CAL_PANE (pane)->analysis->search;
  cal_table_view_show (table_of (pane), ((Job *)job)->table, &style);
}

static void
update (CalPane *pane, CalChange changes)
{
  const CalTerm *term = cal_filter_find (pane->analysis->filter, CAL_TERM_REGION);

  if (changes & CAL_CHANGE_FIGURES)
    cal_pane_run (pane, CAL_JOB_MAIN, cal_job_new (pane, sizeof (Job)), compute, show);
  else if (changes & CAL_CHANGE_SEARCH)
    cal_table_view_search (table_of (pane), pane->analysis->search);
  if (changes & CAL_CHANGE_FILTER)
    cal_table_view_select (table_of (pane), term ? CAL_KEY (CAL_LEVEL_OBJECT, term->id) : 0);
}

static void
build (CalPane *pane, GtkBuilder *builder)
{
  CalTableView *table = *(CalTableView **)pane->own = CAL_OBJECT (builder, "content");

  cal_table_view_set_up (table, _ ("Regions"), NULL);
  cal_pane_connect_key (pane, table, "key-selected", cal_analysis_filter_by_region);
}

const CalPaneType cal_regions_pane
    = { CAL_ANALYZE_RESOURCE ("list.ui"), "content", sizeof (CalTableView *), build, update };
