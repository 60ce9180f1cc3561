#include "trend/trend-view.h"

#include "analyze/analyze-view.h"
#include "analyze/costs.h"
#include "analyze/trend.h"
#include "widgets/chart.h"
#include "widgets/empty-state.h"
#include "widgets/support.h"
#include "widgets/table-view.h"
#include "widgets/worker.h"

#include <glib/gi18n.h>

#define MOST_SUGGESTIONS 20

struct _CalTrendView {
  GtkBox parent_instance;
  GtkComboBoxText *command, *metric, *function; /* an empty id is all commands, or wall time */
  GtkWidget *spinner, *content, *empty;
  GtkStack *stack;
  GtkLabel *title;
  CalChart *chart;
  CalTableView *table;

  CalOpenProject *project;
  CalWorker *worker;
  GCancellable *cancel;
  gboolean is_filling, is_stale;
};

G_DEFINE_TYPE (CalTrendView, cal_trend_view, GTK_TYPE_BOX)

static guint activated_signal;

typedef struct {
  CalRunSet *runs;
  char *metric, *function; /* either may be NULL */
  GCancellable *cancel;

  CalTable *trend;
  CalTable *functions; /* of the newest run, heaviest first; or NULL */
  GError *error;
} Job;

static void
job_free (gpointer data)
{
  Job *job = data;

  cal_run_set_unref (job->runs);
  g_free (job->metric);
  g_free (job->function);
  g_object_unref (job->cancel);
  g_clear_pointer (&job->trend, cal_table_unref);
  g_clear_pointer (&job->functions, cal_table_unref);
  g_clear_error (&job->error);
  g_free (job);
}

static void
compute (gpointer data)
{
  Job *job = data;
  g_autoptr (CalProject) project
      = cal_project_open (job->runs->project, CAL_PROJECT_READ, &job->error);

  if (!project)
    return;

  g_autoptr (CalRun) newest
      = cal_project_load_run (project, cal_run_set_last (job->runs)->id, job->cancel, NULL);
  if (newest && newest->metrics->len) {
    g_autoptr (CalView) view = cal_view_new (newest, NULL);

    job->functions = cal_view_costs (view, CAL_LEVEL_FUNCTION, 0);
    if (job->function && !job->metric) /* a function has no wall time */
      job->metric = g_strdup (CAL_AT (newest->metrics, CalMetric, 0)->name);
  }
  job->trend
      = cal_trend (project, job->runs->infos, job->metric, job->function, job->cancel, &job->error);
}

static const char *
chosen (GtkComboBoxText *choice)
{
  const char *id = gtk_combo_box_get_active_id (GTK_COMBO_BOX (choice));

  return id && *id ? id : NULL;
}

/* Adds to a choice what it does not have yet. */
static void
offer (GtkComboBoxText *choice, const char *text)
{
  GtkTreeModel *model = gtk_combo_box_get_model (GTK_COMBO_BOX (choice));
  GtkTreeIter row;

  for (gboolean more = gtk_tree_model_get_iter_first (model, &row); more;
       more = gtk_tree_model_iter_next (model, &row)) {
    g_autofree char *id = NULL;

    gtk_tree_model_get (model, &row, gtk_combo_box_get_id_column (GTK_COMBO_BOX (choice)), &id, -1);
    if (g_str_equal (id, text))
      return;
  }
  gtk_combo_box_text_append (choice, text, text);
}

static void
offer_subjects (CalTrendView *self, const Job *job)
{
  const CalTable *functions = job->functions;
  guint column = cal_table_find_column (functions, "function", NULL);

  self->is_filling = TRUE;
  for (guint i = 0; i < functions->run->metrics->len; i++)
    offer (self->metric, CAL_AT (functions->run->metrics, CalMetric, i)->name);
  for (guint row = 0; row < MIN (functions->n_rows, MOST_SUGGESTIONS); row++)
    offer (self->function, cal_table_cell (functions, row, column)->text);
  if (job->metric)
    gtk_combo_box_set_active_id (GTK_COMBO_BOX (self->metric), job->metric);
  self->is_filling = FALSE;
}

static void
show_nothing (CalTrendView *self, const char *why)
{
  gtk_spinner_stop (GTK_SPINNER (self->spinner));
  cal_empty_state_set (CAL_EMPTY_STATE (self->empty), "view-list-symbolic", _ ("Nothing to Chart"),
                       why ? why
                           : _ ("Each finished run, or group of repeats, becomes a point here."));
  gtk_stack_set_visible_child (self->stack, self->empty);
}

static CalCell
cell (const CalTable *trend, guint row, const char *id)
{
  return *cal_table_cell (trend, row, cal_table_find_column (trend, id, NULL));
}

static void
plot (CalTrendView *self, const CalTable *trend, const char *title)
{
  g_autoptr (CalRunSet) baseline = cal_open_project_baseline (self->project);
  g_autofree CalChartPoint *points = g_new (CalChartPoint, trend->n_rows);
  g_auto (GStrv) labels = g_new0 (char *, trend->n_rows + 1);

  cal_chart_reset (self->chart, trend->columns[cal_table_find_column (trend, "mean", NULL)].unit);
  for (guint row = 0; row < trend->n_rows; row++) {
    const char *name = cell (trend, row, "name").text;

    labels[row] = g_strchug (
        g_strdup_printf ("%s #%ld", name ? name : "", (long)cell (trend, row, "run").number));
    points[row] = (CalChartPoint){ row,
                                   cell (trend, row, "mean").number,
                                   cell (trend, row, "minimum").number,
                                   cell (trend, row, "maximum").number,
                                   labels[row],
                                   trend->keys[row] };
    if (baseline && cal_run_set_last (baseline)->id == CAL_KEY_ID (trend->keys[row]))
      cal_chart_set_level (self->chart, _ ("Baseline"), points[row].y);
  }
  cal_chart_add_series (self->chart, title, points, trend->n_rows);
}

static void
show (gpointer data, gpointer owner)
{
  Job *job = data;
  CalTrendView *self = owner;

  if (job->functions)
    offer_subjects (self, job);
  if (!job->trend || !job->trend->n_rows) {
    show_nothing (self, job->error ? job->error->message : NULL);
    return;
  }

  g_autofree char *title
      = job->function ? g_strdup_printf (_ ("%s in and under %s"), job->metric, job->function)
        : job->metric ? g_strdup_printf (_ ("Total %s"), job->metric)
                      : g_strdup (_ ("Wall time"));
  gtk_spinner_stop (GTK_SPINNER (self->spinner));
  gtk_label_set_text (self->title, title);
  plot (self, job->trend, title);
  cal_table_view_show (self->table, job->trend, &(CalTableStyle){ .wide = "name command" });
  gtk_stack_set_visible_child (self->stack, self->content);
}

static GtkEntry *
function_entry (CalTrendView *self)
{
  return GTK_ENTRY (gtk_bin_get_child (GTK_BIN (self->function)));
}

static void
refresh (CalTrendView *self)
{
  const char *command = chosen (self->command),
             *function = gtk_entry_get_text (function_entry (self));
  const GPtrArray *all = cal_open_project_runs (self->project);
  g_autoptr (GPtrArray) infos = g_ptr_array_new ();

  if (self->is_filling || (self->is_stale = !gtk_widget_get_mapped (GTK_WIDGET (self))))
    return;
  for (guint i = 0; i < all->len; i++) {
    CalRunInfo *info = all->pdata[i];

    if (info->status == CAL_RUN_COMPLETE && (!command || g_strcmp0 (command, info->command) == 0))
      g_ptr_array_add (infos, info);
  }
  g_cancellable_cancel (self->cancel);
  g_clear_object (&self->cancel);
  cal_worker_cancel (self->worker);
  if (!infos->len) {
    show_nothing (self, NULL);
    return;
  }

  self->cancel = g_cancellable_new ();
  Job job = { cal_open_project_set (self->project, infos->pdata, infos->len),
              g_strdup (chosen (self->metric)), *function ? g_strdup (function) : NULL,
              g_object_ref (self->cancel) };
  gtk_spinner_start (GTK_SPINNER (self->spinner));
  cal_worker_run (self->worker, (CalJobType){ compute, show, job_free },
                  g_memdup2 (&job, sizeof job));
}

static void
metric_changed (CalTrendView *self)
{
  if (!self->is_filling && !chosen (self->metric))
    gtk_entry_set_text (function_entry (self), "");
  refresh (self);
}

static void
project_changed (CalTrendView *self)
{
  const GPtrArray *all = cal_open_project_runs (self->project);
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = all->len; i-- > 0;) {
    const CalRunInfo *info = all->pdata[i];

    if (info->command && info->merged == CAL_ABSENT && g_hash_table_add (seen, info->command))
      offer (self->command, info->command);
  }
  refresh (self);
}

static void
mapped (CalTrendView *self)
{
  if (self->is_stale)
    refresh (self);
}

static void
key_selected (CalTrendView *self, CalKey key)
{
  cal_table_view_select (self->table, key);
}

static void
key_activated (CalTrendView *self, CalKey key)
{
  g_signal_emit (self, activated_signal, 0, (gint64)CAL_KEY_ID (key));
}

void
cal_trend_view_choose_command (CalTrendView *self, const char *command)
{
  gtk_combo_box_set_active_id (GTK_COMBO_BOX (self->command), command);
}

CalOpenProject *
cal_trend_view_project (CalTrendView *self)
{
  return self->project;
}

GtkWidget *
cal_trend_view_new (CalOpenProject *project)
{
  CalTrendView *self = g_object_new (CAL_TYPE_TREND_VIEW, NULL);

  self->project = g_object_ref (project);
  g_signal_connect_swapped (project, "changed", G_CALLBACK (project_changed), self);
  g_signal_connect_swapped (self->command, "changed", G_CALLBACK (refresh), self);
  g_signal_connect_swapped (self->metric, "changed", G_CALLBACK (metric_changed), self);
  g_signal_connect_swapped (function_entry (self), "changed", G_CALLBACK (refresh), self);
  g_signal_connect_after (self, "map", G_CALLBACK (mapped), NULL);
  project_changed (self);
  return GTK_WIDGET (self);
}

static void
set_up_choice (GtkComboBoxText *choice, const char *name, const char *first)
{
  g_autoptr (GList) cells = gtk_cell_layout_get_cells (GTK_CELL_LAYOUT (choice));

  g_object_set (cells->data, "ellipsize", PANGO_ELLIPSIZE_MIDDLE, "max-width-chars", 40, NULL);
  cal_set_accessible_name (GTK_WIDGET (choice), name);
  if (first) {
    gtk_combo_box_text_append (choice, "", first);
    gtk_combo_box_set_active (GTK_COMBO_BOX (choice), 0);
  }
}

static void
cal_trend_view_init (CalTrendView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->worker = cal_worker_new (self);
  set_up_choice (self->command, _ ("Runs of"), _ ("Every command"));
  set_up_choice (self->metric, _ ("Cost"), _ ("Wall time"));
  set_up_choice (self->function, _ ("Functions"), NULL);
  cal_set_accessible_name (GTK_WIDGET (function_entry (self)), _ ("Function"));
  gtk_entry_set_placeholder_text (function_entry (self), _ ("The whole program"));
  cal_canvas_set_up (self->chart, _ ("Trend chart"), NULL);
  cal_table_view_set_up (self->table, _ ("Trend"), NULL);
}

static void
destroy (GtkWidget *widget)
{
  CalTrendView *self = CAL_TREND_VIEW (widget);

  if (self->project)
    g_signal_handlers_disconnect_by_data (self->project, self);
  g_cancellable_cancel (self->cancel);
  g_clear_object (&self->cancel);
  g_clear_pointer (&self->worker, cal_worker_free);
  self->is_filling = TRUE;
  GTK_WIDGET_CLASS (cal_trend_view_parent_class)->destroy (widget);
  g_clear_object (&self->project);
}

static void
cal_trend_view_class_init (CalTrendViewClass *klass)
{
  GtkWidgetClass *widget = GTK_WIDGET_CLASS (klass);

  g_type_class_ref (CAL_TYPE_ANALYZE_VIEW); /* its widgets and its style are this view's too */
  g_type_ensure (CAL_TYPE_CHART);
  widget->destroy = destroy;
  activated_signal = g_signal_new ("run-activated", CAL_TYPE_TREND_VIEW, G_SIGNAL_RUN_LAST, 0, NULL,
                                   NULL, NULL, G_TYPE_NONE, 1, G_TYPE_INT64);
  gtk_widget_class_set_template_from_resource (widget, "/org/opencaliper/Caliper/ui/trend-view.ui");
  gtk_widget_class_bind_template_child (widget, CalTrendView, command);
  gtk_widget_class_bind_template_child (widget, CalTrendView, metric);
  gtk_widget_class_bind_template_child (widget, CalTrendView, function);
  gtk_widget_class_bind_template_child (widget, CalTrendView, spinner);
  gtk_widget_class_bind_template_child (widget, CalTrendView, content);
  gtk_widget_class_bind_template_child (widget, CalTrendView, empty);
  gtk_widget_class_bind_template_child (widget, CalTrendView, stack);
  gtk_widget_class_bind_template_child (widget, CalTrendView, title);
  gtk_widget_class_bind_template_child (widget, CalTrendView, chart);
  gtk_widget_class_bind_template_child (widget, CalTrendView, table);
  gtk_widget_class_bind_template_callback (widget, key_selected);
  gtk_widget_class_bind_template_callback (widget, key_activated);
}
