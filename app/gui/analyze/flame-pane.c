#include "analyze/costs.h"
#include "analyze/pane.h"
#include "settings.h"
#include "widgets/empty-state.h"
#include "widgets/flame-graph.h"
#include "widgets/support.h"

#include <glib/gi18n.h>

typedef struct {
  CalFlameGraph *graph;
  GtkStack *stack;
  CalEmptyState *empty;
  GtkToggleButton *bottom_up, *fold;
  GtkLabel *status, *legend;
  GtkWidget *reset_zoom;
} Flame;

typedef struct {
  CalJob base;
  gboolean bottom_up, fold;
  CalFlame *flame;
  GBytes *matches;
  gint64 matched;
} Job;

static void
compute (gpointer data)
{
  Job *job = data;

  job->flame = cal_job_keep (job,
                             (job->fold ? cal_flame_new_folded : cal_flame_new) (
                                 job->base.view, job->base.place.metric, job->bottom_up),
                             (GDestroyNotify)cal_flame_unref);
}

static void
show (gpointer data, gpointer pane)
{
  const Job *job = data;
  Flame *self = CAL_PANE (pane)->own;

  cal_flame_graph_set_flame (self->graph, job->flame);
  const char *why = cal_metric_why_no_stacks (job->base.metric);
  cal_empty_state_set (self->empty, NULL, why ? _ ("No Stacks") : cal_pane_empty_title (pane),
                       why ? why : cal_pane_empty_hint (pane));
  gtk_stack_set_visible_child_name (self->stack,
                                    cal_flame_box (job->flame, 0)->total > 0 ? "graph" : "empty");
}

static void
refresh (CalPane *pane)
{
  Job *job = cal_job_new (pane, sizeof (Job));

  job->bottom_up = gtk_toggle_button_get_active (((Flame *)pane->own)->bottom_up);
  job->fold = gtk_toggle_button_get_active (((Flame *)pane->own)->fold);
  cal_pane_run (pane, CAL_JOB_MAIN, job, compute, show);
}

static void
search (gpointer data)
{
  Job *job = data;
  const CalJob *base = &job->base;

  if (base->search)
    job->matches
        = cal_job_keep (job,
                        g_bytes_new_take (cal_view_search (base->view, base->search,
                                                           base->place.metric, &job->matched),
                                          cal_view_run (base->view)->names->functions->len),
                        (GDestroyNotify)g_bytes_unref);
}

static void
show_matches (gpointer data, gpointer pane)
{
  const Job *job = data;
  Flame *self = CAL_PANE (pane)->own;
  g_autofree char *matched = cal_format_quantity (job->base.metric->unit, job->matched);
  g_autofree char *share
      = cal_format_share (job->matched, cal_view_total (job->base.view, job->base.place.metric));
  g_autofree char *text = g_strdup_printf (_ ("Matches: %s (%s)"), matched, share);

  cal_flame_graph_set_matches (self->graph, job->matches);
  gtk_label_set_text (self->status, !job->matches  ? _ ("Double-click a box to zoom")
                                    : job->matched ? text
                                                   : _ ("No matches"));
  gtk_widget_set_opacity (GTK_WIDGET (self->status), job->matches ? 1 : 0.6);
}

static void
update (CalPane *pane, CalChange changes)
{
  if (changes & CAL_CHANGE_FIGURES)
    refresh (pane);
  if (changes & (CAL_CHANGE_FIGURES | CAL_CHANGE_SEARCH))
    cal_pane_run (pane, CAL_JOB_ASIDE, cal_job_new (pane, sizeof (Job)), search, show_matches);
  if (changes & CAL_CHANGE_FUNCTION)
    cal_flame_graph_select (((Flame *)pane->own)->graph, pane->analysis->place.function);
}

static void
show_legend (GtkLabel *legend)
{
  g_autoptr (GString) markup = g_string_new (NULL);

  for (CalCodeKind kind = 0; kind < CAL_CODE_OTHER; kind++) {
    g_autofree char *item = g_markup_printf_escaped (
        "%s<span foreground='#%06x'>■</span> %s", kind ? "   " : "",
        cal_code_colour (kind, "", cal_widget_is_dark (legend)), cal_code_kind_title (kind));

    g_string_append (markup, item);
  }
  if (!g_str_equal (gtk_label_get_label (legend), markup->str))
    gtk_label_set_markup (legend, markup->str);
}

static void
on_zoomed (CalFlameGraph *graph, Flame *self)
{
  gtk_widget_set_sensitive (self->reset_zoom, cal_flame_graph_is_zoomed (graph));
}

static void
on_flipped (GtkToggleButton *button, Flame *self)
{
  cal_flame_graph_set_root_on_top (self->graph, gtk_toggle_button_get_active (button));
}

static void
build (CalPane *pane, GtkBuilder *builder)
{
  Flame *self = pane->own;
  GtkToggleButton *flip = CAL_OBJECT (builder, "flip");

  *self = (Flame){
    CAL_OBJECT (builder, "graph"),  CAL_OBJECT (builder, "stack"),
    CAL_OBJECT (builder, "empty"),  CAL_OBJECT (builder, "bottom_up"),
    CAL_OBJECT (builder, "fold"),   CAL_OBJECT (builder, "status"),
    CAL_OBJECT (builder, "legend"), CAL_OBJECT (builder, "reset_zoom"),
  };
  cal_canvas_set_up (self->graph, _ ("Flame graph"), cal_analyze_menu ("selection"));
  cal_pane_connect_key (pane, self->graph, "key-selected", cal_analysis_select);
  gtk_widget_insert_action_group (CAL_OBJECT (builder, "bar"), "flame",
                                  cal_flame_graph_actions (self->graph));
  gtk_menu_button_set_menu_model (CAL_OBJECT (builder, "save"), cal_analyze_menu ("flame-save"));
  g_signal_connect (self->graph, "zoomed", G_CALLBACK (on_zoomed), self);
  g_signal_connect (self->legend, "style-updated", G_CALLBACK (show_legend), NULL);
  g_signal_connect (flip, "toggled", G_CALLBACK (on_flipped), self);
  g_signal_connect_swapped (self->bottom_up, "toggled", G_CALLBACK (refresh), pane);
  g_settings_bind (cal_gui_settings (), "fold-recursion", self->fold, "active",
                   G_SETTINGS_BIND_NO_SENSITIVITY);
  g_signal_connect_swapped (self->fold, "toggled", G_CALLBACK (refresh), pane);
  g_settings_bind (cal_gui_settings (), "flame-root-on-top", flip, "active",
                   G_SETTINGS_BIND_NO_SENSITIVITY);
  show_legend (self->legend);
}

const CalPaneType cal_flame_pane
    = { CAL_ANALYZE_RESOURCE ("flame.ui"), "graph", sizeof (Flame), build, update };
