#include "analyze/analyze-view.h"

#include "analyze/advice.h"
#include "analyze/branches.h"
#include "analyze/commands.h"
#include "analyze/coverage.h"
#include "analyze/cpu-metrics.h"
#include "analyze/export.h"
#include "analyze/facts.h"
#include "analyze/group.h"
#include "analyze/latency.h"
#include "analyze/ranks.h"
#include "analyze/regions.h"
#include "analyze/source-pane.h"
#include "analyze/toolbar.h"
#include "analyze/trace.h"
#include "analyze/usage.h"
#include "analyze/waits.h"
#include "model/error.h"
#include "settings.h"
#include "store/project.h"
#include "symbols/demangle.h"
#include "widgets/call-graph.h"
#include "widgets/chart.h"
#include "widgets/code-view.h"
#include "widgets/empty-state.h"
#include "widgets/flame-graph.h"
#include "widgets/split.h"
#include "widgets/states.h"
#include "widgets/support.h"
#include "widgets/timeline-view.h"

#include <glib/gi18n.h>
#include <malloc.h>

#define MOUSE_BACK 8
#define MOUSE_FORWARD 9
#define LARGE_BLOCK (1 << 20)

static gboolean
has_code (const CalRun *run)
{
  return !cal_run_has_only_totals (run);
}

/* A simulation has none, and its own panes need the room. */
static gboolean
has_stacks (const CalRun *run)
{
  return has_code (run) && CAL_AT (run->metrics, CalMetric, 0)->source != CAL_METRIC_SIMULATED;
}

static const struct {
  const char *id, *title;
  const CalPaneType *type;
  gboolean (*applies) (const CalRun *run); /* NULL for every run */
} pages[] = {
  { "summary", N_ ("Summary"), &cal_summary_pane },
  { "ranks", N_ ("Ranks"), &cal_ranks_pane, cal_run_has_ranks },
  { "coverage", N_ ("Coverage"), &cal_coverage_pane, cal_run_has_coverage },
  { "regions", N_ ("Regions"), &cal_regions_pane, cal_run_has_regions },
  { "costs", N_ ("Functions"), &cal_costs_pane, has_code },
  { "latency", N_ ("Latency"), &cal_latency_pane, cal_run_has_latency },
  { "branches", N_ ("Branches"), &cal_branches_pane, cal_run_has_branches },
  { "trace", N_ ("Trace"), &cal_trace_pane, cal_run_is_trace },
  { "flame", N_ ("Flame Graph"), &cal_flame_pane, has_stacks },
  { "tree", N_ ("Call Tree"), &cal_tree_pane, has_stacks },
  { "graph", N_ ("Call Graph"), &cal_graph_pane, has_code },
  { "waits", N_ ("Waits"), &cal_waits_pane, cal_run_has_waits },
  { "data", N_ ("Data"), &cal_data_pane, cal_run_has_data_objects },
  { "counters", N_ ("Counters"), &cal_counters_pane, cal_run_has_cpu_metrics },
  { "usage", N_ ("Usage"), &cal_usage_pane, cal_run_has_usage },
};

struct _CalAnalyzeView {
  GtkBin parent;
  GtkStack *stack, *details;
  GtkBox *content, *timeline_box;
  GtkWidget *side;
  GtkNotebook *pages;
  GtkLabel *subject;
  CalEmptyState *failure;

  GActionMap *actions;
  GCancellable *cancel;
  const char *first_page;  /* interned; to show once the run is loaded, or NULL */
  CalAdvice *first_advice; /* likewise */
  GtkGesture *mouse_buttons;
  CalAnalysis *analysis; /* this and the rest are NULL until the run is loaded */
  CalToolbar *toolbar;
  CalPane *source;
};

G_DEFINE_FINAL_TYPE (CalAnalyzeView, cal_analyze_view, GTK_TYPE_BIN)

static guint loaded, show_diagnostics;

static void
show_page (CalAnalyzeView *self, const char *id)
{
  for (guint i = 0; i < G_N_ELEMENTS (pages); i++)
    if (g_str_equal (pages[i].id, id))
      gtk_notebook_set_current_page (self->pages, i);
}

void
cal_analyze_view_show_pane (CalAnalyzeView *self, const char *id)
{
  if (self->analysis)
    show_page (self, id);
  else
    self->first_page = g_intern_string (id);
}

static void
show_detail (CalAnalyzeView *self, const char *id)
{
  g_settings_set_boolean (cal_gui_settings (), "show-details", TRUE);
  gtk_stack_set_visible_child_name (self->details, id);
}

void
cal_analyze_view_show_evidence (CalAnalyzeView *self, CalAdvice *advice, gboolean with_pane)
{
  if (!self->analysis) {
    g_clear_pointer (&self->first_advice, cal_advice_unref);
    self->first_advice = cal_advice_ref (advice);
    return;
  }
  cal_analysis_go_to_advice (self->analysis, advice);
  if (advice->function)
    show_detail (self, "source");
  if (with_pane)
    show_page (self, g_strcmp0 (advice->metric, "blocked") == 0 ? "waits"
                     : advice->function                         ? "costs"
                                                                : "summary");
}

static void
activate_page (GSimpleAction *action, GVariant *id, gpointer data)
{
  CalAnalyzeView *self = data;

  show_page (self, g_variant_get_string (id, NULL));
  cal_pane_focus (CAL_PANE (
      gtk_notebook_get_nth_page (self->pages, gtk_notebook_get_current_page (self->pages))));
}

static void
activate_detail (GSimpleAction *action, GVariant *id, gpointer data)
{
  CalAnalyzeView *self = data;

  show_detail (self, g_variant_get_string (id, NULL));
  cal_pane_focus (CAL_PANE (gtk_stack_get_visible_child (self->details)));
}

static void
activate_export (GSimpleAction *action, GVariant *format, gpointer self)
{
  cal_analysis_export (CAL_ANALYZE_VIEW (self)->analysis, self,
                       g_variant_get_string (format, NULL));
}

static void
activate_search (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  cal_toolbar_focus_search (CAL_ANALYZE_VIEW (self)->toolbar);
}

static void
activate_drill (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  CalAnalyzeView *self = data;

  cal_analysis_drill_into (self->analysis, self->analysis->place.selection);
  show_page (self, "costs");
}

static void
activate_hot_line (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  show_detail (self, "source");
  cal_source_pane_next_hot_line (CAL_ANALYZE_VIEW (self)->source);
}

static void
activate_editor (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  cal_source_pane_open_editor (CAL_ANALYZE_VIEW (self)->source);
}

static void
activate_diagnostics (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  g_signal_emit (self, show_diagnostics, 0);
}

static void
show_subject (CalAnalyzeView *self)
{
  const CalPlace *place = &self->analysis->place;
  const CalRun *run = self->analysis->run;
  CalLevel level = CAL_KEY_LEVEL (place->selection);
  gboolean is_file = level == CAL_LEVEL_FILE && CAL_KEY_ID (place->selection) != CAL_NONE;
  CalKey function = place->function == CAL_NONE ? 0 : CAL_KEY (CAL_LEVEL_FUNCTION, place->function);
  g_autofree char *name = cal_key_name (run, is_file ? place->selection : function);
  g_autofree char *text = is_file ? g_path_get_basename (name) : cal_shorten_name (name);

  gtk_label_set_text (self->subject, text);
  g_object_set_data_full (G_OBJECT (self->subject), "cal-name", g_steal_pointer (&name), g_free);
  cal_action_set_enabled (self->actions, "drill",
                          level != CAL_LEVEL_NONE && level < CAL_LEVEL_INSTRUCTION);
  cal_action_set_enabled (
      self->actions, "open-editor",
      is_file || (function && cal_names_function (run->names, place->function)->file != CAL_NONE));
}

static gboolean
on_subject_tooltip (GObject *subject, int x, int y, gboolean by_keyboard, GtkTooltip *tooltip)
{
  const char *name = g_object_get_data (subject, "cal-name");

  cal_tooltip_set_name (tooltip, name, NULL);
  return *name != '\0';
}

static void
on_changed (CalAnalyzeView *self, CalChange changes)
{
  const CalPaneType *page = pages[gtk_notebook_get_current_page (self->pages)].type;

  if (changes & (CAL_CHANGE_SELECTION | CAL_CHANGE_FUNCTION))
    show_subject (self);
  /* These pages have nowhere to show matches. */
  if (changes & CAL_CHANGE_SEARCH && self->analysis->search
      && (page == &cal_summary_pane || page == &cal_graph_pane || page == &cal_usage_pane))
    show_page (self, "costs");
}

static void
on_full_names_changed (CalAnalysis *analysis)
{
  cal_analysis_set_full_names (analysis,
                               g_settings_get_boolean (cal_gui_settings (), "full-names"));
}

static void
on_mouse_button (GtkGestureSingle *gesture, int n_presses, double x, double y,
                 CalAnalysis *analysis)
{
  guint button = gtk_gesture_single_get_current_button (gesture);

  if (button == MOUSE_BACK)
    cal_analysis_go_back (analysis);
  else if (button == MOUSE_FORWARD)
    cal_analysis_go_forward (analysis);
  gtk_gesture_set_state (GTK_GESTURE (gesture), button == MOUSE_BACK || button == MOUSE_FORWARD
                                                    ? GTK_EVENT_SEQUENCE_CLAIMED
                                                    : GTK_EVENT_SEQUENCE_DENIED);
}

static void
add_actions (CalAnalyzeView *self)
{
  static const GActionEntry entries[] = {
    { "page", activate_page, "s" },     { "detail", activate_detail, "s" },
    { "export", activate_export, "s" }, { "search", activate_search },
    { "drill", activate_drill },        { "hot-line", activate_hot_line },
    { "open-editor", activate_editor }, { "diagnostics", activate_diagnostics },
  };
  static const char *const switches[]
      = { "show-details", "show-timeline", "show-disassembly", "full-names" };

  g_action_map_add_action_entries (self->actions, entries, G_N_ELEMENTS (entries), self);
  cal_commands_add (self->actions, self->analysis);
  for (guint i = 0; i < G_N_ELEMENTS (switches); i++) {
    g_autoptr (GAction) action = g_settings_create_action (cal_gui_settings (), switches[i]);

    g_action_map_add_action (self->actions, action);
  }

  self->mouse_buttons = g_object_new (GTK_TYPE_GESTURE_MULTI_PRESS, "widget", self, "button", 0,
                                      "propagation-phase", GTK_PHASE_CAPTURE, NULL);
  g_signal_connect (self->mouse_buttons, "pressed", G_CALLBACK (on_mouse_button), self->analysis);
}

/* They belong to no moment. */
static gboolean
has_only_counts (const CalRun *run)
{
  for (CalId metric = 0; metric < run->metrics->len; metric++)
    if (!cal_metric_counts_entries (CAL_AT (run->metrics, CalMetric, metric)))
      return FALSE;
  return run->metrics->len > 0;
}

static void
add_panes (CalAnalyzeView *self)
{
  CalAnalysis *analysis = self->analysis;
  GSettings *settings = cal_gui_settings ();
  GSettingsBindFlags flags = G_SETTINGS_BIND_GET | G_SETTINGS_BIND_NO_SENSITIVITY;

  self->toolbar = CAL_TOOLBAR (cal_toolbar_new (analysis));
  gtk_box_pack_start (self->content, GTK_WIDGET (self->toolbar), FALSE, FALSE, 0);
  for (guint i = 0; i < G_N_ELEMENTS (pages); i++) {
    GtkWidget *pane = cal_pane_new (pages[i].type, analysis);

    gtk_widget_set_visible (pane, !pages[i].applies || pages[i].applies (analysis->run));
    gtk_notebook_append_page (self->pages, pane, gtk_label_new (_ (pages[i].title)));
  }
  self->source = CAL_PANE (cal_pane_new (&cal_source_pane, analysis));
  gtk_stack_add_titled (self->details, GTK_WIDGET (self->source), "source", _ ("Source"));
  gtk_stack_add_titled (self->details, cal_pane_new (&cal_callers_pane, analysis), "callers",
                        _ ("Calls"));
  gtk_box_pack_start (self->timeline_box, cal_pane_new (&cal_timeline_pane, analysis), TRUE, TRUE,
                      0);
  gtk_widget_hide (self->side);
  gtk_widget_hide (GTK_WIDGET (self->timeline_box));
  if (has_code (analysis->run))
    g_settings_bind (settings, "show-details", self->side, "visible", flags);
  if (has_stacks (analysis->run) && !has_only_counts (analysis->run))
    g_settings_bind (settings, "show-timeline", self->timeline_box, "visible", flags);
}

typedef struct {
  char *path;
  GArray *ids;
  CalFindings *findings;
  CalId hottest;
} Loading;

static void
loading_free (gpointer data)
{
  Loading *loading = data;

  g_free (loading->path);
  g_array_unref (loading->ids);
  g_clear_pointer (&loading->findings, cal_findings_unref);
  g_free (loading);
}

static void
load (GTask *task, gpointer source, gpointer data, GCancellable *cancel)
{
  Loading *loading = data;
  GError *error = NULL;
  g_autoptr (CalProject) project = cal_project_open (loading->path, CAL_PROJECT_READ, &error);
  g_autoptr (CalRun) run
      = project ? cal_load_mean_run (project, loading->ids, cancel, &error) : NULL;

  if (run && run->metrics->len == 0)
    cal_fail (&error, CAL_ERROR_FAILED, _ ("The run ended before anything was measured."));
  if (!run || error) {
    g_task_return_error (task, error);
    return;
  }
  loading->findings = cal_findings_new (run, NULL);
  loading->hottest = cal_findings_function_or_hottest (loading->findings, CAL_NONE,
                                                       CAL_AT (run->metrics, CalMetric, 0));
  cal_findings_prepare_advice (loading->findings);
  g_task_return_boolean (task, TRUE);
}

/* VIEW is not the task's source object, which would keep a closed tab alive until the task ends. */
static void
on_loaded (GObject *source, GAsyncResult *result, gpointer view)
{
  const Loading *loading = g_task_get_task_data (G_TASK (result));
  g_autoptr (GError) error = NULL;
  CalAnalyzeView *self = view;

  if (!g_task_propagate_boolean (G_TASK (result), &error)) {
    if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
      return;
    cal_empty_state_set (self->failure, "dialog-error-symbolic", _ ("The Run Could Not Be Opened"),
                         error->message);
    gtk_stack_set_visible_child (self->stack, GTK_WIDGET (self->failure));
    return;
  }

  self->analysis = cal_analysis_new (loading->findings, loading->hottest);
  g_signal_connect_object (cal_gui_settings (), "changed::full-names",
                           G_CALLBACK (on_full_names_changed), self->analysis, G_CONNECT_SWAPPED);
  on_full_names_changed (self->analysis);
  add_actions (self);
  add_panes (self);
  if (self->first_page)
    show_page (self, self->first_page);
  else if (cal_run_coverage_metric (self->analysis->run) == 0)
    show_page (self, "coverage");
  else if (cal_run_has_only_totals (self->analysis->run))
    show_page (self, cal_run_has_cpu_metrics (self->analysis->run) ? "counters" : "usage");
  show_subject (self);
  g_signal_connect_swapped (self->analysis, "changed", G_CALLBACK (on_changed), self);
  gtk_stack_set_visible_child (self->stack, GTK_WIDGET (self->content));
  if (self->first_advice)
    cal_analyze_view_show_evidence (self, self->first_advice, TRUE);
  g_signal_emit (self, loaded, 0);
}

GtkWidget *
cal_analyze_view_new (const char *project_path, const gint64 *ids, guint n_ids)
{
  CalAnalyzeView *self = g_object_new (CAL_TYPE_ANALYZE_VIEW, NULL);
  g_autoptr (GTask) task = g_task_new (NULL, self->cancel, on_loaded, self);
  Loading loading = { g_strdup (project_path),
                      g_array_append_vals (g_array_new (FALSE, FALSE, sizeof *ids), ids, n_ids) };

  g_task_set_task_data (task, g_memdup2 (&loading, sizeof loading), loading_free);
  g_task_run_in_thread (task, load);
  return GTK_WIDGET (self);
}

CalRun *
cal_analyze_view_get_run (CalAnalyzeView *self)
{
  return self->analysis ? self->analysis->run : NULL;
}

GMenuModel *
cal_analyze_view_menu (void)
{
  return cal_analyze_menu ("view");
}

static void
destroy (GtkWidget *widget)
{
  CalAnalyzeView *self = CAL_ANALYZE_VIEW (widget);

  g_cancellable_cancel (self->cancel);
  g_clear_object (&self->cancel);
  g_clear_object (&self->mouse_buttons);
  g_clear_pointer (&self->first_advice, cal_advice_unref);
  if (self->analysis) {
    /* The window may hold on to the actions for a while. */
    g_auto (GStrv) names = g_action_group_list_actions (G_ACTION_GROUP (self->actions));

    g_signal_handlers_disconnect_by_data (self->analysis, self);
    g_signal_handlers_disconnect_by_data (self->analysis, self->actions);
    for (guint i = 0; names[i]; i++)
      g_action_map_remove_action (self->actions, names[i]);
  }
  GTK_WIDGET_CLASS (cal_analyze_view_parent_class)->destroy (widget);
  g_clear_object (&self->analysis);
}

static void
add_style (void)
{
  g_autoptr (GtkCssProvider) style = gtk_css_provider_new ();

  gtk_css_provider_load_from_resource (style, CAL_ANALYZE_RESOURCE ("style.css"));
  gtk_style_context_add_provider_for_screen (gdk_screen_get_default (), GTK_STYLE_PROVIDER (style),
                                             GTK_STYLE_PROVIDER_PRIORITY_APPLICATION);
}

static void
cal_analyze_view_class_init (CalAnalyzeViewClass *class)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (class);
  const GType in_templates[] = {
    CAL_TYPE_ADVICE_LIST, CAL_TYPE_CALL_GRAPH,    CAL_TYPE_CHART,       CAL_TYPE_STATE_BAR,
    CAL_TYPE_CODE_VIEW,   CAL_TYPE_EMPTY_STATE,   CAL_TYPE_FLAME_GRAPH, CAL_TYPE_SPLIT,
    CAL_TYPE_TABLE_VIEW,  CAL_TYPE_TIMELINE_VIEW,
  };

  for (guint i = 0; i < G_N_ELEMENTS (in_templates); i++)
    g_type_ensure (in_templates[i]);
  add_style ();
#ifdef M_MMAP_THRESHOLD
  /* Otherwise each worker thread's heap keeps the arrays of the last large view that it made. */
  mallopt (M_MMAP_THRESHOLD, LARGE_BLOCK);
#endif
  widget_class->destroy = destroy;
  gtk_widget_class_set_template_from_resource (widget_class, CAL_ANALYZE_RESOURCE ("view.ui"));
  gtk_widget_class_bind_template_child (widget_class, CalAnalyzeView, stack);
  gtk_widget_class_bind_template_child (widget_class, CalAnalyzeView, details);
  gtk_widget_class_bind_template_child (widget_class, CalAnalyzeView, content);
  gtk_widget_class_bind_template_child (widget_class, CalAnalyzeView, timeline_box);
  gtk_widget_class_bind_template_child (widget_class, CalAnalyzeView, side);
  gtk_widget_class_bind_template_child (widget_class, CalAnalyzeView, pages);
  gtk_widget_class_bind_template_child (widget_class, CalAnalyzeView, subject);
  gtk_widget_class_bind_template_child (widget_class, CalAnalyzeView, failure);
  loaded = g_signal_new ("loaded", CAL_TYPE_ANALYZE_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                         G_TYPE_NONE, 0);
  show_diagnostics = g_signal_new ("show-diagnostics", CAL_TYPE_ANALYZE_VIEW, G_SIGNAL_RUN_LAST, 0,
                                   NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void
cal_analyze_view_init (CalAnalyzeView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_widget_show_all (GTK_WIDGET (self));
  gtk_widget_set_no_show_all (GTK_WIDGET (self->stack), TRUE);
  self->cancel = g_cancellable_new ();
  self->actions = cal_widget_add_actions (self, "analyze", NULL, 0, self);
  cal_widget_set_accessible_description (self->subject, _ ("Selection"));
  cal_set_accessible_name (GTK_WIDGET (self->pages), _ ("Panes"));
  g_signal_connect (self->subject, "query-tooltip", G_CALLBACK (on_subject_tooltip), NULL);
}
