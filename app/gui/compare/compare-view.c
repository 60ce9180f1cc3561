#include "analyze/analyze-view.h"
#include "analyze/compare/findings.h"
#include "analyze/group.h"
#include "compare/compare-private.h"
#include "formats/report.h"
#include "widgets/support.h"

#include <glib/gi18n.h>

G_DEFINE_TYPE (CalCompareView, cal_compare_view, GTK_TYPE_BIN)

static guint measure_again, swapped;

typedef struct {
  char *projects[CAL_N_SIDES];
  GArray *ids[CAL_N_SIDES];
  GPtrArray *runs[CAL_N_SIDES]; /* NULL until they are loaded */
  CalSettings *settings;
  gboolean swaps;
  GCancellable *cancel;
  CalComparison *comparison;
  GError *error;
} Job;

static void
job_free (gpointer data)
{
  Job *job = data;

  for (CalSide side = 0; side < CAL_N_SIDES; side++) {
    g_free (job->projects[side]);
    g_array_unref (job->ids[side]);
    g_clear_pointer (&job->runs[side], g_ptr_array_unref);
  }
  cal_settings_free (job->settings);
  g_object_unref (job->cancel);
  g_clear_pointer (&job->comparison, cal_comparison_unref);
  g_clear_error (&job->error);
  g_free (job);
}

static void
compute (gpointer data)
{
  Job *job = data;

  for (CalSide side = 0; side < CAL_N_SIDES; side++)
    if (!job->runs[side]) {
      g_autoptr (CalProject) project
          = cal_project_open (job->projects[side], CAL_PROJECT_READ, &job->error);

      if (!project
          || !(job->runs[side] = cal_load_runs (project, job->ids[side], job->cancel, &job->error)))
        return;
    }

  CalDiff *diff = cal_diff_new (job->runs[CAL_SIDE_BASE], job->runs[CAL_SIDE_NEW], job->settings,
                                job->cancel, &job->error);
  job->comparison = diff ? cal_comparison_new (diff) : NULL;
}

static void
show_text (GtkLabel *label, const char *text)
{
  gtk_label_set_text (label, text);
  gtk_widget_set_visible (GTK_WIDGET (label), text && *text);
}

static void
show_verdict (CalCompareView *self, const CalDiff *diff)
{
  static const char *const icons[] = {
    [CAL_VERDICT_UNKNOWN] = "dialog-question-symbolic",
    [CAL_VERDICT_NO_CHANGE] = "list-remove-symbolic",
    [CAL_VERDICT_FASTER] = "object-select-symbolic",
    [CAL_VERDICT_SLOWER] = "dialog-warning-symbolic",
  };
  g_autofree char *sentence = cal_diff_sentence (diff);
  g_autofree char *culprit = cal_diff_culprit (diff);
  g_autoptr (GArray) notes = cal_diff_notes (diff);
  g_autoptr (GString) text = g_string_new (NULL);
  gboolean needs_repeats = FALSE, needs_pairs = FALSE;

  /* The sentence and the buttons say what an offer's note would. */
  for (guint i = 0; i < notes->len; i++) {
    const CalDiagnostic *note = CAL_AT (notes, CalDiagnostic, i);
    gboolean is_offer = g_str_has_prefix (note->code, "needs-");

    needs_pairs |= is_offer;
    needs_repeats |= g_str_equal (note->code, "needs-repeats");
    if (!is_offer)
      g_string_append_printf (text, "%s%s %s", text->len ? " " : "", note->message,
                              note->remedy ? note->remedy : "");
  }
  show_text (self->sentence, sentence);
  show_text (self->culprit, culprit);
  show_text (self->notes, text->str);
  gtk_widget_set_visible (self->offer_pairs, needs_pairs);
  gtk_widget_set_visible (self->offer_repeats, needs_repeats);
  gtk_image_set_from_icon_name (self->icon, icons[diff->verdict], GTK_ICON_SIZE_LARGE_TOOLBAR);
  cal_widget_set_class (self->banner, "faster", diff->verdict == CAL_VERDICT_FASTER);
  cal_widget_set_class (self->banner, "slower", diff->verdict == CAL_VERDICT_SLOWER);
}

const char *
cal_compare_search_text (CalCompareView *self)
{
  const char *text = gtk_entry_get_text (self->search);

  return *text ? text : NULL;
}

void
cal_compare_select (CalCompareView *self, CalKey key)
{
  if (CAL_KEY_LEVEL (key) != CAL_LEVEL_FUNCTION
      || CAL_KEY_ID (key) >= self->comparison->diff->n_pairs)
    return;
  self->selected = CAL_KEY_ID (key);
  cal_table_view_select (self->functions, key);
  cal_table_view_deselect_unless (self->tree, key);
  cal_flame_graph_select (self->flame, self->selected);
  cal_compare_source_refresh (self);
}

static void compare (CalCompareView *self, gboolean swap);

static void
on_option_changed (CalCompareView *self)
{
  compare (self, FALSE);
}

static void
offer_metrics (CalCompareView *self)
{
  const CalMetric *metric = self->comparison->diff->metric;
  g_autofree char *help = g_strdup_printf (_ ("The metric to compare; its source is: %s"),
                                           _ (cal_metric_source_names[metric->source]));

  gtk_widget_set_tooltip_text (GTK_WIDGET (self->metric), help);
  if (gtk_combo_box_get_active_id (GTK_COMBO_BOX (self->metric)))
    return;
  for (char **name = self->comparison->metrics; *name; name++) {
    g_autofree char *marked
        = g_strdup_printf ("%s (%s)", *name, _ (cal_metric_source_names[metric->source]));

    /* All the metrics of a simulated run are simulated. */
    gtk_combo_box_text_append (self->metric, *name,
                               metric->source == CAL_METRIC_SIMULATED ? marked : *name);
  }
  gtk_combo_box_set_active_id (GTK_COMBO_BOX (self->metric), metric->name);
  g_signal_connect_swapped (self->metric, "changed", G_CALLBACK (on_option_changed), self);
}

static void
show (gpointer data, gpointer owner)
{
  Job *job = data;
  CalCompareView *self = owner;

  if (job->error) {
    cal_empty_state_set (self->failure, "dialog-warning-symbolic",
                         _ ("These Runs Cannot Be Compared"), job->error->message);
    gtk_stack_set_visible_child_name (self->stack, "failure");
    return;
  }

  g_clear_pointer (&self->comparison, cal_comparison_unref);
  CalComparison *comparison = self->comparison = cal_comparison_ref (job->comparison);
  show_verdict (self, comparison->diff);
  cal_advice_list_set (self->advice, comparison->advice, CAL_CARDS_REMEDIES);
  offer_metrics (self);
  if (job->swaps)
    g_signal_emit (self, swapped, 0);
  cal_table_view_show (self->functions, comparison->functions,
                       &(CalTableStyle){ .search = cal_compare_search_text (self),
                                         .empty_title = _ ("No Functions"),
                                         .empty_hint = _ ("Neither side has a cost here.") });
  cal_table_view_show (self->totals, comparison->totals, &(CalTableStyle){ .wide = "verdict" });
  cal_table_view_show (self->conditions, comparison->conditions,
                       &(CalTableStyle){ "condition base new", .wide = "base new" });
  gtk_stack_set_visible_child_name (self->stack, "content");
  self->selected = CAL_NONE;
  cal_compare_stacks_invalidate (self);
  if (comparison->functions->n_rows > 0)
    cal_compare_select (self, comparison->functions->keys[0]);
}

static void
compare (CalCompareView *self, gboolean swap)
{
  const char *metric = gtk_combo_box_get_active_id (GTK_COMBO_BOX (self->metric));
  Job *job = g_new0 (Job, 1);

  job->swaps = swap;
  job->settings = cal_settings_new ();
  job->cancel = g_object_ref (self->cancel);
  cal_settings_set (job->settings, CAL_OPTION_SHARES,
                    gtk_toggle_button_get_active (self->shares) ? "true" : "false", NULL);
  cal_settings_set (job->settings, CAL_OPTION_MY_CODE,
                    gtk_toggle_button_get_active (self->my_code) ? "true" : "false", NULL);
  if (metric)
    cal_settings_set (job->settings, CAL_OPTION_METRIC, metric, NULL);
  for (CalSide side = 0; side < CAL_N_SIDES; side++) {
    job->projects[side] = g_strdup (self->projects[side]);
    job->ids[side] = g_array_ref (self->ids[side]);
    if (self->comparison)
      job->runs[side] = g_ptr_array_ref (self->comparison->diff->runs[side ^ swap]);
  }
  cal_worker_run (self->workers[CAL_COMPARE_DIFF], (CalJobType){ compute, show, job_free }, job);
}

static void
on_swap (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  compare (self, TRUE);
}

static GBytes *
export_report (gpointer diff, GError **error)
{
  return cal_document_to_page (cal_report_diff (diff, CAL_FORMAT_HTML));
}

static void
on_save (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  cal_save_as (self, "comparison.html", export_report,
               cal_diff_ref (CAL_COMPARE_VIEW (self)->comparison->diff),
               (GDestroyNotify)cal_diff_unref);
}

static void
on_offer_accepted (GtkWidget *button, CalCompareView *self)
{
  g_signal_emit (self, measure_again, 0, button == self->offer_pairs);
}

static void
on_evidence_wanted (CalCompareView *self, const CalAdvice *advice)
{
  const CalTable *functions = self->comparison->functions;
  guint name = cal_table_find_column (functions, "function", NULL);

  for (guint row = 0; row < functions->n_rows; row++)
    if (g_strcmp0 (cal_table_cell (functions, row, name)->text, advice->function) == 0) {
      cal_compare_select (self, functions->keys[row]);
      return;
    }
}

static void
on_search_changed (CalCompareView *self)
{
  cal_table_view_search (self->functions, cal_compare_search_text (self));
  cal_compare_stacks_search (self);
}

static void
destroy (GtkWidget *widget)
{
  CalCompareView *self = CAL_COMPARE_VIEW (widget);

  g_cancellable_cancel (self->cancel);
  g_clear_object (&self->cancel);
  g_clear_pointer (&self->comparison, cal_comparison_unref);
  for (guint i = 0; i < CAL_COMPARE_N_WORKERS; i++)
    g_clear_pointer (&self->workers[i], cal_worker_free);
  for (CalSide side = 0; side < CAL_N_SIDES; side++) {
    g_clear_pointer (&self->projects[side], g_free);
    g_clear_pointer (&self->ids[side], g_array_unref);
  }
  GTK_WIDGET_CLASS (cal_compare_view_parent_class)->destroy (widget);
}

#define CHILD(name)                                                                                \
  {                                                                                                \
#name, offsetof(CalCompareView, name)                                                          \
  }

static void
cal_compare_view_class_init (CalCompareViewClass *class)
{
  static const struct {
    const char *name;
    gssize offset;
  } children[] = {
    CHILD (stack),       CHILD (failure),       CHILD (advice),     CHILD (banner),
    CHILD (offer_pairs), CHILD (offer_repeats), CHILD (icon),       CHILD (sentence),
    CHILD (culprit),     CHILD (notes),         CHILD (legend),     CHILD (metric),
    CHILD (shares),      CHILD (my_code),       CHILD (by_base),    CHILD (bottom_up),
    CHILD (search),      CHILD (pages),         CHILD (flame_page), CHILD (tree_page),
    CHILD (functions),   CHILD (tree),          CHILD (totals),     CHILD (conditions),
    CHILD (flame),       CHILD (sources),
  };
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);

  /* Its widgets and its style are this view's too. */
  g_type_class_ref (CAL_TYPE_ANALYZE_VIEW);

  widget_class->destroy = destroy;
  gtk_widget_class_set_template_from_resource (widget_class,
                                               "/org/opencaliper/Caliper/ui/compare-view.ui");
  for (guint i = 0; i < G_N_ELEMENTS (children); i++)
    gtk_widget_class_bind_template_child_full (widget_class, children[i].name, FALSE,
                                               children[i].offset);
  swapped = g_signal_new ("swapped", CAL_TYPE_COMPARE_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                          G_TYPE_NONE, 0);
  measure_again = g_signal_new ("measure-again", CAL_TYPE_COMPARE_VIEW, G_SIGNAL_RUN_LAST, 0, NULL,
                                NULL, NULL, G_TYPE_NONE, 1, G_TYPE_BOOLEAN);
}

static void
cal_compare_view_init (CalCompareView *self)
{
  static const GActionEntry actions[] = { { "swap", on_swap }, { "save", on_save } };

  gtk_widget_init_template (GTK_WIDGET (self));
  g_signal_connect_swapped (self->advice, "show-evidence", G_CALLBACK (on_evidence_wanted), self);
  self->cancel = g_cancellable_new ();
  self->selected = CAL_NONE;
  for (guint i = 0; i < CAL_COMPARE_N_WORKERS; i++)
    self->workers[i] = cal_worker_new (self);
  cal_widget_add_actions (self, "compare", actions, G_N_ELEMENTS (actions), self);

  cal_table_view_set_up (self->functions, _ ("Functions before and after"), NULL);
  cal_table_view_set_up (self->totals, _ ("Totals"), NULL);
  cal_table_view_set_up (self->conditions, _ ("Conditions"), NULL);
  cal_table_view_fit_rows (self->totals);
  cal_compare_stacks_set_up (self);
  cal_compare_source_set_up (self);
  cal_name_icon_buttons (GTK_WIDGET (self));
  cal_set_accessible_name (GTK_WIDGET (self->pages), _ ("Comparison panes"));
  cal_set_accessible_name (GTK_WIDGET (self->search), _ ("Search the comparison"));
  cal_set_accessible_name (GTK_WIDGET (self->metric), _ ("Compared metric"));

  g_signal_connect_swapped (self->functions, "key-selected", G_CALLBACK (cal_compare_select), self);
  g_signal_connect_swapped (self->shares, "toggled", G_CALLBACK (on_option_changed), self);
  g_signal_connect_swapped (self->my_code, "toggled", G_CALLBACK (on_option_changed), self);
  g_signal_connect_swapped (self->search, "search-changed", G_CALLBACK (on_search_changed), self);
  g_signal_connect (self->offer_pairs, "clicked", G_CALLBACK (on_offer_accepted), self);
  g_signal_connect (self->offer_repeats, "clicked", G_CALLBACK (on_offer_accepted), self);
  gtk_widget_show_all (GTK_WIDGET (self));
  gtk_widget_set_no_show_all (GTK_WIDGET (self->stack), TRUE);
}

GtkWidget *
cal_compare_view_new (const char *base_project, const GArray *base_ids, const char *new_project,
                      const GArray *new_ids)
{
  CalCompareView *self = g_object_new (CAL_TYPE_COMPARE_VIEW, NULL);

  self->projects[CAL_SIDE_BASE] = g_strdup (base_project);
  self->projects[CAL_SIDE_NEW] = g_strdup (new_project);
  self->ids[CAL_SIDE_BASE] = g_array_copy ((GArray *)base_ids);
  self->ids[CAL_SIDE_NEW] = g_array_copy ((GArray *)new_ids);
  compare (self, FALSE);
  return GTK_WIDGET (self);
}
