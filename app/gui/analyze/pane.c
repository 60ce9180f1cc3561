#include "analyze/pane.h"

#include "widgets/support.h"

#include <glib/gi18n.h>

G_DEFINE_FINAL_TYPE (CalPane, cal_pane, GTK_TYPE_BOX)

static void
wake (CalPane *self)
{
  CalChange changes = self->missed;

  if (!self->own) {
    g_autoptr (GtkBuilder) builder = gtk_builder_new_from_resource (self->type->template);
    GtkWidget *content = CAL_OBJECT (builder, "content");

    self->own = g_malloc0 (self->type->size);
    gtk_widget_show_all (content);
    gtk_box_pack_start (GTK_BOX (self), content, TRUE, TRUE, 0);
    self->main = CAL_OBJECT (builder, self->type->main);
    cal_name_icon_buttons (content);
    self->type->build (self, builder);
  }
  self->missed = 0;
  if (changes)
    self->type->update (self, changes);
}

static void
on_changed (CalPane *self, CalChange changes)
{
  self->missed |= changes;
  if (gtk_widget_get_mapped (GTK_WIDGET (self)))
    wake (self);
}

static gboolean
build_late (gpointer self)
{
  CAL_PANE (self)->builder = 0;
  wake (self);
  return G_SOURCE_REMOVE;
}

static void
map (GtkWidget *widget)
{
  CalPane *self = CAL_PANE (widget);

  GTK_WIDGET_CLASS (cal_pane_parent_class)->map (widget);
  if (self->own || !self->type->is_slow_to_build)
    wake (self);
  else if (!self->builder)
    self->builder = g_idle_add (build_late, self);
}

void
cal_pane_focus (CalPane *self)
{
  wake (self);
  if (gtk_widget_get_mapped (self->main))
    gtk_widget_grab_focus (self->main);
}

GtkWidget *
cal_pane_new (const CalPaneType *type, CalAnalysis *analysis)
{
  CalPane *self = g_object_new (CAL_TYPE_PANE, "visible", TRUE, "orientation",
                                GTK_ORIENTATION_VERTICAL, NULL);

  self->type = type;
  self->analysis = g_object_ref (analysis);
  g_signal_connect_swapped (analysis, "changed", G_CALLBACK (on_changed), self);
  return GTK_WIDGET (self);
}

typedef struct {
  gpointer data;
  GDestroyNotify free;
} Kept;

gpointer
cal_job_keep (gpointer job, gpointer data, GDestroyNotify free_data)
{
  if (data)
    g_array_append_vals (((CalJob *)job)->kept, &(Kept){ data, free_data }, 1);
  return data;
}

CalTable *
cal_job_keep_table (gpointer job, CalTable *table)
{
  return cal_job_keep (job, table, (GDestroyNotify)cal_table_unref);
}

gpointer
cal_job_new (CalPane *pane, gsize size)
{
  CalAnalysis *analysis = pane->analysis;
  CalJob *job = g_malloc0 (size);

  *job = (CalJob){
    g_object_ref (analysis),
    cal_findings_ref (analysis->findings),
    cal_findings_view (analysis->findings),
    analysis->place,
    cal_analysis_metric (analysis),
    g_strdup (analysis->search),
    g_array_new (FALSE, FALSE, sizeof (Kept)),
  };
  cal_analysis_count_job (analysis, 1);
  return job;
}

static void
job_free (gpointer data)
{
  CalJob *job = data;

  for (guint i = 0; i < job->kept->len; i++)
    CAL_AT (job->kept, Kept, i)->free (CAL_AT (job->kept, Kept, i)->data);
  g_array_unref (job->kept);
  g_free (job->search);
  cal_findings_unref (job->findings);
  cal_analysis_count_job (job->analysis, -1);
  g_object_unref (job->analysis);
  g_free (job);
}

void
cal_pane_run (CalPane *self, CalJobKind kind, gpointer job, void (*compute) (gpointer),
              void (*show) (gpointer, gpointer))
{
  cal_worker_run (self->workers[kind], (CalJobType){ compute, show, job_free }, job);
}

void
cal_pane_connect_key (CalPane *self, gpointer widget, const char *signal,
                      void (*handler) (CalAnalysis *, CalKey))
{
  g_signal_connect_swapped (widget, signal, G_CALLBACK (handler), self->analysis);
}

CalTableView *
cal_pane_table (CalPane *self, GtkBuilder *builder, const char *id, const char *name)
{
  CalTableView *table = CAL_OBJECT (builder, id);

  cal_table_view_set_up (table, name, cal_analyze_menu ("selection"));
  cal_pane_connect_key (self, table, "key-selected", cal_analysis_select);
  return table;
}

CalTableView *
cal_pane_object_table (CalPane *self, GtkBuilder *builder, const char *id, const char *name)
{
  CalTableView *table = CAL_OBJECT (builder, id);

  cal_table_view_set_up (table, name, NULL);
  cal_pane_connect_key (self, table, "key-selected", cal_analysis_filter_by_object);
  return table;
}

void
cal_pane_activate (CalPane *self, const char *action, const char *parameter)
{
  g_action_group_activate_action (gtk_widget_get_action_group (GTK_WIDGET (self), "analyze"),
                                  action, parameter ? g_variant_new_string (parameter) : NULL);
}

const char *
cal_pane_empty_title (CalPane *self)
{
  const CalMetric *metric = cal_analysis_metric (self->analysis);

  if (metric && cal_metric_why_no_stacks (metric) && self->analysis->filter->len == 0)
    return _ ("No Stacks");
  return self->analysis->filter->len ? _ ("Nothing Passes the Filter") : _ ("No Samples");
}

const char *
cal_pane_empty_hint (CalPane *self)
{
  const CalAnalysis *analysis = self->analysis;

  if (analysis->filter->len > 0)
    return analysis->run->metrics->len > 1
               ? _ ("Remove one of the filters above, choose another metric, or go back.")
               : _ ("Remove one of the filters above, or go back.");
  return analysis->run->samples.time->len > 0 && analysis->run->metrics->len > 1
             ? _ ("The run has none of this metric. Choose another above.")
             : _ ("The program ended before a sample was taken. Give it more work, or shorten the "
                  "sampling period.");
}

CalTableStyle
cal_pane_style (CalPane *self, const char *columns)
{
  return (CalTableStyle){
    .columns = columns,
    .metric = cal_analysis_metric (self->analysis),
    .only_metric = TRUE,
    .full_names = self->analysis->full_names,
    .empty_title = cal_pane_empty_title (self),
    .empty_hint = cal_pane_empty_hint (self),
  };
}

static void
destroy (GtkWidget *widget)
{
  CalPane *self = CAL_PANE (widget);

  g_signal_handlers_disconnect_by_data (self->analysis, self);
  g_clear_handle_id (&self->builder, g_source_remove);
  for (guint i = 0; i < G_N_ELEMENTS (self->workers); i++)
    g_clear_pointer (&self->workers[i], cal_worker_free);
  GTK_WIDGET_CLASS (cal_pane_parent_class)->destroy (widget);
}

static void
finalize (GObject *object)
{
  g_object_unref (CAL_PANE (object)->analysis);
  g_free (CAL_PANE (object)->own);
  G_OBJECT_CLASS (cal_pane_parent_class)->finalize (object);
}

static void
cal_pane_class_init (CalPaneClass *class)
{
  G_OBJECT_CLASS (class)->finalize = finalize;
  GTK_WIDGET_CLASS (class)->destroy = destroy;
  GTK_WIDGET_CLASS (class)->map = map;
}

static void
cal_pane_init (CalPane *self)
{
  self->missed = CAL_CHANGE_ALL;
  for (guint i = 0; i < G_N_ELEMENTS (self->workers); i++)
    self->workers[i] = cal_worker_new (self);
}
