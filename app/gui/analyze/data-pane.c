#include "analyze/costs.h"
#include "analyze/pane.h"
#include "analyze/waits.h"
#include "widgets/support.h"

#include <glib/gi18n.h>

/* The variables and regions that samples touched, above the lines that touched them. */

typedef struct {
  CalTableView *objects, *lines;
  GtkLabel *subject;
} Data;

typedef struct {
  CalJob base;
  CalTable *table;
} Job;

static void
compute_objects (gpointer data)
{
  Job *job = data;
  g_autoptr (CalView) view = cal_findings_all_objects (job->base.findings);
  g_autoptr (CalTable) all = cal_view_data_objects (view);

  job->table = cal_job_keep_table (job, cal_table_heaviest (all, job->base.metric, G_MAXUINT));
}

static void
show_objects (gpointer job, gpointer owner)
{
  CalPane *pane = owner;
  CalTableStyle style = cal_pane_style (pane, "self object");

  style.sort = "self";
  style.search = pane->analysis->search;
  if (pane->analysis->filter->len == 0) {
    style.empty_title = _ ("No Data Addresses");
    style.empty_hint = _ ("No sample of this metric touched data. Choose another metric above.");
  }
  cal_table_view_show (((Data *)pane->own)->objects, ((Job *)job)->table, &style);
}

static void
compute_lines (gpointer data)
{
  Job *job = data;
  g_autoptr (CalTable) all = cal_view_costs (job->base.view, CAL_LEVEL_LINE, 0);

  job->table = cal_job_keep_table (job, cal_table_heaviest (all, job->base.metric, G_MAXUINT));
}

static void
show_lines (gpointer job, gpointer owner)
{
  CalPane *pane = owner;
  Data *self = pane->own;
  CalTableStyle style = cal_pane_style (pane, "self function file line");
  const CalTerm *term = cal_filter_find (pane->analysis->filter, CAL_TERM_OBJECT);
  g_autofree char *name = term ? cal_term_describe (term, pane->analysis->run) : NULL;
  g_autofree char *title = name ? g_strdup_printf (_ ("Lines that touched %s"), name)
                                : g_strdup (_ ("All lines; click an object to see only its own"));

  style.sort = "self";
  gtk_label_set_text (self->subject, title);
  cal_table_view_show (self->lines, ((Job *)job)->table, &style);
}

static void
update (CalPane *pane, CalChange changes)
{
  Data *self = pane->own;

  if (changes & (CAL_CHANGE_OBJECTS | CAL_CHANGE_METRIC))
    cal_pane_run (pane, CAL_JOB_MAIN, cal_job_new (pane, sizeof (Job)), compute_objects,
                  show_objects);
  else if (changes & CAL_CHANGE_SEARCH)
    cal_table_view_search (self->objects, pane->analysis->search);
  if (changes & (CAL_CHANGE_FIGURES | CAL_CHANGE_NAMES))
    cal_pane_run (pane, CAL_JOB_ASIDE, cal_job_new (pane, sizeof (Job)), compute_lines, show_lines);
  if (changes & CAL_CHANGE_FILTER)
    cal_table_view_select (self->objects, cal_analysis_object (pane->analysis));
  if (changes & CAL_CHANGE_SELECTION)
    cal_table_view_select (self->lines, pane->analysis->place.selection);
}

static void
build (CalPane *pane, GtkBuilder *builder)
{
  *(Data *)pane->own = (Data){
    cal_pane_object_table (pane, builder, "objects", _ ("Data objects")),
    cal_pane_table (pane, builder, "lines", _ ("Lines")),
    CAL_OBJECT (builder, "subject"),
  };
}

const CalPaneType cal_data_pane
    = { CAL_ANALYZE_RESOURCE ("data.ui"), "objects", sizeof (Data), build, update };
