#include "analyze/pane.h"
#include "analyze/waits.h"
#include "widgets/support.h"

#include <glib/gi18n.h>

/* What threads waited for; below that, who waited for one object, and who held it meanwhile. */

#define OBJECT_COLUMNS "blocked object threads function"

typedef struct {
  CalTableView *objects, *idle, *places, *waiter, *holder;
  GtkWidget *idle_box, *details;
  GtkLabel *idle_title, *subject;
  CalKey object; /* of the filter, when the details were last shown */
} Waits;

typedef struct {
  CalJob base;
  CalTable *objects, *idle, *places;
  gint64 idle_time;
  CalKey object;
} Job;

static void
compute_objects (gpointer data)
{
  Job *job = data;
  g_autoptr (CalTable) waits = cal_findings_all_waits (job->base.findings);

  job->objects = cal_job_keep_table (job, cal_waits_select (waits, FALSE, G_MAXUINT, NULL));
  job->idle = cal_job_keep_table (job, cal_waits_select (waits, TRUE, G_MAXUINT, &job->idle_time));
  job->objects->note = NULL;
}

static void
show_objects (gpointer data, gpointer owner)
{
  const Job *job = data;
  CalPane *pane = owner;
  Waits *self = pane->own;
  CalTableStyle style = { OBJECT_COLUMNS, .sort = "blocked", .search = pane->analysis->search,
                          .full_names = pane->analysis->full_names, .wide = "object function" };
  guint n_idle = job->idle->n_rows;
  g_autofree char *idle_time = cal_format_quantity (CAL_UNIT_NANOSECONDS, job->idle_time);
  g_autofree char *title = g_strdup_printf (
      _ ("Idle: %s spent waiting for work, or for a thread or process to end"), idle_time);

  style.empty_title = n_idle ? _ ("Only Idle Waits") : _ ("No Waits");
  style.empty_hint = pane->analysis->filter->len
                         ? cal_pane_empty_hint (pane)
                         : _ ("No lock, input or sleep held the program up. See Functions for its "
                              "time on the CPU.");
  cal_table_view_show (self->objects, job->objects, &style);
  cal_table_view_show (self->idle, job->idle, &style);
  gtk_label_set_text (self->idle_title, title);
  gtk_widget_set_visible (self->idle_box, n_idle > 0);
}

static void
compute_places (gpointer data)
{
  Job *job = data;
  const CalTable *waits = cal_findings_waits (job->base.findings);

  if (waits->n_rows == 0)
    return;
  job->object = waits->keys[0];
  job->places
      = cal_job_keep_table (job, cal_view_wait_places (job->base.view, CAL_KEY_ID (job->object)));
  /* A place is no key of the run, so its number stands for it. */
  for (guint row = 0; row < job->places->n_rows; row++)
    job->places->keys[row] = row + 1;
}

static CalCell
cell (const CalTable *table, guint row, const char *id)
{
  return *cal_table_cell (table, row, cal_table_find_column (table, id, NULL));
}

static CalKey
line_key (CalCell place)
{
  return place.number == CAL_ABSENT ? 0 : CAL_KEY (CAL_LEVEL_LINE, place.number);
}

static gboolean
has_holders (const CalTable *places)
{
  for (guint row = 0; row < places->n_rows; row++)
    if (cell (places, row, "holder").text)
      return TRUE;
  return FALSE;
}

static void
show_stack (CalPane *pane, CalTableView *view, const char *title, CalCell stack, CalCell place)
{
  Waits *self = pane->own;
  g_autoptr (CalTable) table
      = cal_run_stack (pane->analysis->run, stack.number == CAL_ABSENT ? CAL_NONE : stack.number);
  CalTableStyle style = {
    gtk_widget_get_visible (GTK_WIDGET (self->holder)) ? "function line"
                                                       : "function file line module",
    .full_names = pane->analysis->full_names,
    .empty_title = _ ("Holder Not Seen"),
    .empty_hint = _ ("Its stack was not caught during these waits."),
  };

  table->columns[0].title = title;
  cal_table_view_select (view, 0);
  cal_table_view_show (view, table, &style);
  cal_table_view_select (view, line_key (place));
}

/* Returns the waiting line. */
static CalKey
show_stacks (CalPane *pane, guint row)
{
  Waits *self = pane->own;
  const CalTable *places = g_object_get_data (G_OBJECT (pane), "cal-places");

  show_stack (pane, self->waiter, _ ("Waiter’s stack"), cell (places, row, "stack"),
              cell (places, row, "place"));
  show_stack (pane, self->holder, _ ("Holder’s stack"), cell (places, row, "holder_stack"),
              cell (places, row, "holder_place"));
  return line_key (cell (places, row, "place"));
}

static void
on_place_selected (CalPane *pane, CalKey key)
{
  CalKey line = show_stacks (pane, key - 1);

  if (line)
    cal_analysis_select (pane->analysis, line);
}

static char *
details_title (const CalRun *run, CalKey key, gboolean is_held)
{
  const CalObject *object = CAL_AT (run->objects, CalObject, CAL_KEY_ID (key));
  g_autofree char *name = cal_object_title (object);

  if (object->kind == CAL_OBJECT_UNKNOWN)
    return g_strdup (_ ("Waits that were timed, but whose cause was not seen"));
  return g_strdup_printf (
      is_held ? _ ("Who waited for %s, and who held it") : _ ("Who waited for %s"), name);
}

static void
show_places (gpointer data, gpointer owner)
{
  const Job *job = data;
  CalPane *pane = owner;
  Waits *self = pane->own;

  gtk_widget_set_visible (self->details, job->places != NULL);
  if (!job->places)
    return;

  gboolean is_held = has_holders (job->places);
  g_autofree char *title = details_title (pane->analysis->run, job->object, is_held);
  CalTableStyle style = {
    is_held ? "blocked function line holder holder_function holder_line"
            : "blocked function file line",
    .sort = "blocked",
    .full_names = pane->analysis->full_names,
    .wide = "function holder_function",
  };

  g_object_set_data_full (G_OBJECT (pane), "cal-places", cal_table_ref (job->places),
                          (GDestroyNotify)cal_table_unref);
  g_object_set (self->subject, "label", title, "tooltip-text", title, NULL);
  gtk_widget_set_visible (GTK_WIDGET (self->holder), is_held);
  cal_table_view_show (self->places, job->places, &style);
  cal_table_view_select (self->places, 1);
  if (job->object == cal_analysis_object (pane->analysis) && job->object != self->object)
    on_place_selected (pane, 1);
  else
    show_stacks (pane, 0);
  self->object = cal_analysis_object (pane->analysis);
}

static void
update (CalPane *pane, CalChange changes)
{
  Waits *self = pane->own;

  if (changes & (CAL_CHANGE_OBJECTS | CAL_CHANGE_NAMES)) {
    cal_pane_run (pane, CAL_JOB_MAIN, cal_job_new (pane, sizeof (Job)), compute_objects,
                  show_objects);
  } else if (changes & CAL_CHANGE_SEARCH) {
    cal_table_view_search (self->objects, pane->analysis->search);
    cal_table_view_search (self->idle, pane->analysis->search);
  }
  if (changes & (CAL_CHANGE_VIEW | CAL_CHANGE_NAMES))
    cal_pane_run (pane, CAL_JOB_ASIDE, cal_job_new (pane, sizeof (Job)), compute_places,
                  show_places);
  if (changes & CAL_CHANGE_FILTER) {
    cal_table_view_select (self->objects, cal_analysis_object (pane->analysis));
    cal_table_view_select (self->idle, cal_analysis_object (pane->analysis));
  }
  if (changes & CAL_CHANGE_SELECTION) {
    cal_table_view_deselect_unless (self->waiter, pane->analysis->place.selection);
    cal_table_view_deselect_unless (self->holder, pane->analysis->place.selection);
  }
}

static void
build (CalPane *pane, GtkBuilder *builder)
{
  Waits *self = pane->own;

  *self = (Waits){
    .objects = cal_pane_object_table (pane, builder, "objects", _ ("Waits")),
    .idle = cal_pane_object_table (pane, builder, "idle", _ ("Idle waits")),
    .places = CAL_OBJECT (builder, "places"),
    .waiter = cal_pane_table (pane, builder, "waiter", _ ("Waiter’s stack")),
    .holder = cal_pane_table (pane, builder, "holder", _ ("Holder’s stack")),
    .idle_box = CAL_OBJECT (builder, "idle_box"),
    .idle_title = CAL_OBJECT (builder, "idle_title"),
    .details = CAL_OBJECT (builder, "details"),
    .subject = CAL_OBJECT (builder, "subject"),
  };
  cal_table_view_set_up (self->places, _ ("Waiters"), NULL);
  cal_table_view_fit_few_rows (self->places);
  cal_table_view_fit_few_rows (self->idle);
  g_signal_connect_swapped (self->places, "key-selected", G_CALLBACK (on_place_selected), pane);
}

const CalPaneType cal_waits_pane
    = { CAL_ANALYZE_RESOURCE ("waits.ui"), "objects", sizeof (Waits), build, update };
