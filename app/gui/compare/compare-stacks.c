#include "analyze/compare/findings.h"
#include "analyze/costs.h"
#include "compare/compare-private.h"
#include "widgets/support.h"

#include <glib/gi18n.h>

typedef struct {
  CalComparison *comparison;
  CalSide width;
  CalTreeRequest request;
  GArray *path;
  char *search;

  CalFlame *flame;
  CalTable *tree;
  GBytes *matches;
} Job;

static Job *
job_new (CalCompareView *self)
{
  Job *job = g_new0 (Job, 1);

  job->comparison = cal_comparison_ref (self->comparison);
  job->width = gtk_toggle_button_get_active (self->by_base) ? CAL_SIDE_BASE : CAL_SIDE_NEW;
  job->request = (CalTreeRequest){ .bottom_up = gtk_toggle_button_get_active (self->bottom_up),
                                   .max_depth = 1,
                                   .hot_path = TRUE };
  job->search = g_strdup (cal_compare_search_text (self));
  return job;
}

static void
job_free (gpointer data)
{
  Job *job = data;

  g_clear_pointer (&job->flame, cal_flame_unref);
  g_clear_pointer (&job->tree, cal_table_unref);
  g_clear_pointer (&job->matches, g_bytes_unref);
  g_clear_pointer (&job->path, g_array_unref);
  cal_comparison_unref (job->comparison);
  g_free (job->search);
  g_free (job);
}

static void
run (CalCompareView *self, CalCompareWork work, Job *job, void (*compute) (gpointer),
     void (*show) (gpointer, gpointer))
{
  cal_worker_run (self->workers[work], (CalJobType){ compute, show, job_free }, job);
}

static void
compute_flame (gpointer data)
{
  Job *job = data;

  job->flame = cal_flame_new_differential (cal_comparison_overlay (job->comparison), job->width,
                                           !job->width);
}

static void
show_flame (gpointer job, gpointer owner)
{
  CalCompareView *self = owner;

  cal_flame_graph_set_flame (self->flame, ((Job *)job)->flame);
  cal_flame_graph_select (self->flame, self->selected);
}

static void
compute_matches (gpointer data)
{
  Job *job = data;
  CalView *view = cal_comparison_overlay (job->comparison);

  if (job->search)
    job->matches
        = g_bytes_new_take (cal_view_search (view, job->search, job->width, &(gint64){ 0 }),
                            cal_view_run (view)->names->functions->len);
}

static void
show_matches (gpointer job, gpointer self)
{
  cal_flame_graph_set_matches (CAL_COMPARE_VIEW (self)->flame, ((Job *)job)->matches);
}

static void
compute_tree (gpointer data)
{
  Job *job = data;

  job->tree = cal_diff_tree (cal_comparison_overlay (job->comparison), job->request);
}

static void
show_tree (gpointer job, gpointer self)
{
  cal_table_view_show (
      CAL_COMPARE_VIEW (self)->tree, ((Job *)job)->tree,
      &(CalTableStyle){ "base total change percent function module", .only_metric = TRUE,
                        .search = cal_compare_search_text (self), .empty_title = _ ("No Stacks") });
}

static void
graft (gpointer job, gpointer self)
{
  cal_table_view_graft (CAL_COMPARE_VIEW (self)->tree, ((Job *)job)->tree);
}

static void
on_children_wanted (CalCompareView *self)
{
  /* The row belongs to a tree that is about to be replaced. */
  if (cal_worker_is_busy (self->workers[CAL_COMPARE_TREE]))
    return;

  Job *job = job_new (self);
  job->path = cal_table_view_wanted_path (self->tree);
  job->request.path = (const CalId *)job->path->data;
  job->request.path_length = job->path->len;
  run (self, CAL_COMPARE_BRANCH, job, compute_tree, graft);
}

static void
refresh (CalCompareView *self)
{
  if (!self->comparison)
    return;
  if (self->flame_is_stale && gtk_widget_get_mapped (self->flame_page)) {
    self->flame_is_stale = FALSE;
    run (self, CAL_COMPARE_FLAME, job_new (self), compute_flame, show_flame);
    cal_compare_stacks_search (self);
  }
  if (self->tree_is_stale && gtk_widget_get_mapped (self->tree_page)) {
    self->tree_is_stale = FALSE;
    cal_worker_cancel (self->workers[CAL_COMPARE_BRANCH]);
    run (self, CAL_COMPARE_TREE, job_new (self), compute_tree, show_tree);
  }
}

void
cal_compare_stacks_invalidate (CalCompareView *self)
{
  /* Another diff numbers its pairs differently, and may have more. */
  cal_flame_graph_set_matches (self->flame, NULL);
  self->flame_is_stale = self->tree_is_stale = TRUE;
  refresh (self);
}

void
cal_compare_stacks_search (CalCompareView *self)
{
  cal_table_view_search (self->tree, cal_compare_search_text (self));
  if (self->comparison && !self->flame_is_stale)
    run (self, CAL_COMPARE_SEARCH, job_new (self), compute_matches, show_matches);
}

static void
show_legend (GtkLabel *legend)
{
  g_autoptr (GString) markup = g_string_new (NULL);

  for (guint i = 0; i < CAL_N_CHANGE_SWATCHES; i++) {
    CalSwatch swatch = cal_change_swatch (i, cal_widget_is_dark (legend));
    g_autofree char *item = g_markup_printf_escaped ("%s<span foreground='#%06x'>■</span> %s",
                                                     i ? "   " : "", swatch.colour, swatch.title);

    g_string_append (markup, item);
  }
  if (!g_str_equal (gtk_label_get_label (legend), markup->str))
    gtk_label_set_markup (legend, markup->str);
}

void
cal_compare_stacks_set_up (CalCompareView *self)
{
  cal_canvas_set_up (self->flame, _ ("Differential flame graph"), NULL);
  cal_table_view_set_up (self->tree, _ ("Differential call tree"), NULL);
  gtk_widget_insert_action_group (self->flame_page, "flame", cal_flame_graph_actions (self->flame));
  g_signal_connect_swapped (self->flame, "key-selected", G_CALLBACK (cal_compare_select), self);
  g_signal_connect_swapped (self->tree, "key-selected", G_CALLBACK (cal_compare_select), self);
  g_signal_connect_swapped (self->tree, "children-wanted", G_CALLBACK (on_children_wanted), self);
  g_signal_connect_swapped (self->by_base, "toggled", G_CALLBACK (cal_compare_stacks_invalidate),
                            self);
  g_signal_connect_swapped (self->bottom_up, "toggled", G_CALLBACK (cal_compare_stacks_invalidate),
                            self);
  g_signal_connect_object (self->flame_page, "map", G_CALLBACK (refresh), self,
                           G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  g_signal_connect_object (self->tree_page, "map", G_CALLBACK (refresh), self,
                           G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  g_signal_connect (self->legend, "style-updated", G_CALLBACK (show_legend), NULL);
  show_legend (self->legend);
}
