#include "analyze/coverage.h"
#include "analyze/pane.h"
#include "widgets/support.h"

#include <glib/gi18n.h>

/* Which functions ran, by module, directory and file. */

/* A longer tree starts closed. */
#define MOST_OPEN_ROWS 300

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

  job->table = cal_job_keep_table (job, cal_view_coverage (job->base.view, CAL_COVERAGE_DEPTHS));
}

static void
show (gpointer data, gpointer pane)
{
  const Job *job = data;
  CalTableStyle style = cal_pane_style (pane, "name state percent reached unreached not_counted");

  style.search = CAL_PANE (pane)->analysis->search;
  style.collapsed = job->table->n_rows > MOST_OPEN_ROWS;
  cal_table_view_show (table_of (pane), job->table, &style);
}

static void
update (CalPane *pane, CalChange changes)
{
  if (changes & (CAL_CHANGE_VIEW | CAL_CHANGE_NAMES))
    cal_pane_run (pane, CAL_JOB_MAIN, cal_job_new (pane, sizeof (Job)), compute, show);
  else if (changes & CAL_CHANGE_SEARCH)
    cal_table_view_search (table_of (pane), pane->analysis->search);
  if (changes & CAL_CHANGE_SELECTION)
    cal_table_view_select (table_of (pane), pane->analysis->place.selection);
}

static void
build (CalPane *pane, GtkBuilder *builder)
{
  *(CalTableView **)pane->own = cal_pane_table (pane, builder, "content", _ ("Coverage"));
}

const CalPaneType cal_coverage_pane
    = { CAL_ANALYZE_RESOURCE ("list.ui"), "content", sizeof (CalTableView *), build, update };
