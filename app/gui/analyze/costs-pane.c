#include "analyze/costs.h"
#include "analyze/pane.h"
#include "symbols/demangle.h"
#include "widgets/support.h"

#include <glib/gi18n.h>

#define CRUMB_WIDTH 40 /* characters */

typedef struct {
  CalTableView *table;
  GtkComboBox *level; /* its items are the levels, in order */
  GtkContainer *trail;
  GtkWidget *hint;
} Costs;

typedef struct {
  CalJob base;
  CalTable *table;
} Job;

static const char *
columns_of (const CalPlace *place)
{
  switch (place->level) {
  case CAL_LEVEL_PROCESS:
    return "self process pid command";
  case CAL_LEVEL_THREAD:
    return "self thread tid process pid";
  case CAL_LEVEL_MODULE:
    return "self total module path";
  case CAL_LEVEL_FILE:
    return "self total file";
  case CAL_LEVEL_LINE:
    return CAL_KEY_LEVEL (cal_place_within (place)) == CAL_LEVEL_FUNCTION
               ? "self total line text file"
               : "self total text file line function";
  case CAL_LEVEL_INSTRUCTION:
    return "self total address instruction source";
  default:
    return "self total function module";
  }
}

static void
compute (gpointer data)
{
  Job *job = data;
  CalLevel level = job->base.place.level;
  CalKey within = cal_place_within (&job->base.place);

  if (level == CAL_LEVEL_FUNCTION && !within)
    job->table = cal_findings_functions (job->base.findings);
  else if (level != CAL_LEVEL_INSTRUCTION || CAL_KEY_LEVEL (within) >= CAL_LEVEL_FUNCTION)
    job->table = cal_job_keep_table (job, cal_view_costs (job->base.view, level, within));
}

static CalKey
row_to_select (const CalPlace *place)
{
  return place->level == CAL_LEVEL_FUNCTION ? CAL_KEY (CAL_LEVEL_FUNCTION, place->function)
                                            : place->selection;
}

static void
show (gpointer data, gpointer owner)
{
  const Job *job = data;
  CalPane *pane = owner;
  Costs *self = pane->own;
  CalTableStyle style = cal_pane_style (pane, columns_of (&job->base.place));

  style.only_metric = FALSE;
  style.with_counts = TRUE;
  style.sort = "self";
  style.search = pane->analysis->search;
  if (job->base.place.trail_length > 0) {
    style.empty_title = _ ("No Cost in Here");
    style.empty_hint = _ ("Go back up the trail above, or remove a filter.");
  }
  cal_table_view_show (self->table, job->table, &style);
}

static void
on_crumb_clicked (GtkWidget *crumb, CalPane *pane)
{
  Costs *self = pane->own;
  g_autoptr (GList) crumbs = gtk_container_get_children (self->trail);

  /* There is a separator between each two. */
  cal_analysis_drill_out (pane->analysis, g_list_index (crumbs, crumb) / 2);
}

static void
add_crumb (CalPane *pane, const char *text, const char *tooltip, gboolean is_last)
{
  Costs *self = pane->own;
  GtkWidget *label
      = g_object_new (GTK_TYPE_LABEL, "label", text, "ellipsize", PANGO_ELLIPSIZE_START,
                      "max-width-chars", CRUMB_WIDTH, "tooltip-text", tooltip, NULL);

  if (is_last) {
    cal_widget_add_class (label, "heading");
    g_object_set (label, "margin-start", 6, NULL);
    gtk_container_add (self->trail, label);
    return;
  }

  GtkWidget *button = g_object_new (GTK_TYPE_BUTTON, "child", label, "relief", GTK_RELIEF_NONE,
                                    "focus-on-click", FALSE, NULL);
  g_signal_connect (button, "clicked", G_CALLBACK (on_crumb_clicked), pane);
  gtk_container_add (self->trail, button);
  gtk_container_add (self->trail, gtk_label_new ("›"));
}

static void
show_scope (CalPane *pane)
{
  Costs *self = pane->own;
  const CalPlace *place = &pane->analysis->place;

  gtk_combo_box_set_active (self->level, place->level - CAL_LEVEL_PROCESS);
  gtk_container_foreach (self->trail, (GtkCallback)(GCallback)gtk_widget_destroy, NULL);
  gtk_widget_set_visible (self->hint, place->trail_length == 0);
  if (place->trail_length > 0)
    add_crumb (pane, _ ("All"), NULL, FALSE);
  for (guint i = 0; i < place->trail_length; i++) {
    g_autofree char *name = cal_key_name (pane->analysis->run, place->trail[i]);
    g_autofree char *text = CAL_KEY_LEVEL (place->trail[i]) == CAL_LEVEL_FUNCTION
                                ? cal_shorten_name (name)
                                : g_path_get_basename (name);

    add_crumb (pane, text, name, i + 1 == place->trail_length);
  }
  gtk_widget_show_all (GTK_WIDGET (self->trail));
}

static void
update (CalPane *pane, CalChange changes)
{
  Costs *self = pane->own;
  CalAnalysis *analysis = pane->analysis;

  if (changes & CAL_CHANGE_SCOPE)
    show_scope (pane);
  if (changes & (CAL_CHANGE_FIGURES | CAL_CHANGE_SCOPE | CAL_CHANGE_NAMES))
    cal_pane_run (pane, CAL_JOB_MAIN, cal_job_new (pane, sizeof (Job)), compute, show);
  else if (changes & CAL_CHANGE_SEARCH)
    cal_table_view_search (self->table, analysis->search);
  if (changes & (CAL_CHANGE_SELECTION | CAL_CHANGE_SCOPE))
    cal_table_view_select (self->table, row_to_select (&analysis->place));
}

static void
on_level_chosen (GtkComboBox *chooser, CalAnalysis *analysis)
{
  CalLevel level = CAL_LEVEL_PROCESS + gtk_combo_box_get_active (chooser);

  if (level != analysis->place.level)
    cal_analysis_set_level (analysis, level);
}

static void
build (CalPane *pane, GtkBuilder *builder)
{
  Costs *self = pane->own;

  self->table = cal_pane_table (pane, builder, "table", _ ("Costs"));
  self->level = CAL_OBJECT (builder, "level");
  self->trail = CAL_OBJECT (builder, "trail");
  self->hint = CAL_OBJECT (builder, "hint");
  cal_set_accessible_name (GTK_WIDGET (self->level), _ ("Level"));
  cal_pane_connect_key (pane, self->table, "key-activated", cal_analysis_drill_into);
  g_signal_connect (self->level, "changed", G_CALLBACK (on_level_chosen), pane->analysis);
}

const CalPaneType cal_costs_pane
    = { CAL_ANALYZE_RESOURCE ("costs.ui"), "table", sizeof (Costs), build, update };
