#include "analyze/advice.h"
#include "analyze/costs.h"
#include "analyze/facts.h"
#include "analyze/pane.h"
#include "analyze/tree.h"
#include "analyze/usage.h"
#include "analyze/waits.h"
#include "model/language.h"
#include "symbols/demangle.h"
#include "widgets/states.h"
#include "widgets/support.h"

#include <glib/gi18n.h>

#define N_FUNCTIONS 8
#define N_WAITS 4
#define N_PATHS 5
#define CALLERS_NAMED 12
#define NEGLIGIBLE 100 /* waits that are so many times shorter than the rest */

typedef struct {
  CalTableView *functions, *paths, *processes, *waits;
  CalStateBar *states;
  GtkWidget *waits_box;
  gboolean is_ordered;
} Summary;

typedef struct {
  CalJob base;
  CalTable *functions, *paths, *processes, *waits;
  gint64 states[CAL_N_STATES];
} Job;

/* "a ← b ×3 ← c", for the callers under row TOP. */
static char *
spell_callers (const CalTable *paths, guint top)
{
  guint name = cal_table_find_column (paths, "function", NULL);
  GString *text = g_string_new (NULL);
  guint end = top + 1;

  while (end < paths->n_rows && paths->parents[end] == top)
    end++;
  for (guint row = top + 1, next = row, n_named = 0; row < end; row = next, n_named++) {
    if (n_named == CALLERS_NAMED) {
      g_string_append (text, " ← …");
      break;
    }
    while (next < end && paths->keys[next] == paths->keys[row])
      next++;

    g_autofree char *caller = cal_shorten_name (cal_table_cell (paths, row, name)->text);
    g_string_append_printf (text, "%s%s", text->len ? " ← " : "", caller);
    if (next - row > 1)
      g_string_append_printf (text, " ×%u", next - row);
  }
  return g_string_free (text, FALSE);
}

/* Spells each path out in its top row, so that it can be read without being opened. */
static CalTable *
name_callers (CalTable *paths)
{
  guint callers = cal_table_add_column (
      paths, (CalColumn){ "path", _ ("Called from"), .audience = CAL_AUDIENCE_PEOPLE });

  for (guint row = 0; row < paths->n_rows; row++)
    if (paths->parents[row] == CAL_NONE)
      cal_table_cell (paths, row, callers)->text
          = cal_table_take (paths, spell_callers (paths, row));
  return paths;
}

static CalTable *
top_waits (const Job *job)
{
  CalTable *waits = cal_findings_waits (job->base.findings);
  guint blocked = cal_table_find_column (waits, "blocked", NULL), count = 0;
  gint64 least = (job->states[CAL_STATE_RUNNING] + job->states[CAL_STATE_BLOCKED]) / NEGLIGIBLE;

  while (count < MIN (waits->n_rows, N_WAITS)
         && cal_table_cell (waits, count, blocked)->number > least)
    count++;
  return cal_waits_select (waits, FALSE, count, NULL);
}

static void
compute_functions (gpointer data)
{
  Job *job = data;

  job->functions
      = cal_job_keep_table (job, cal_table_heaviest (cal_findings_functions (job->base.findings),
                                                     job->base.metric, N_FUNCTIONS));
  if (cal_run_has_waits (cal_view_run (job->base.view))) {
    cal_view_state_times (job->base.view, job->states);
    job->waits = cal_job_keep_table (job, top_waits (job));
  }
}

static void
show_waits (CalPane *pane, const Job *job)
{
  Summary *self = pane->own;
  CalTableStyle style = { "blocked object function line", .sort = "blocked",
                          .full_names = pane->analysis->full_names, .wide = "object function" };
  gint64 blocked = job->states[CAL_STATE_BLOCKED], running = job->states[CAL_STATE_RUNNING];

  cal_state_bar_set (self->states, job->states);
  cal_table_view_show (self->waits, job->waits, &style);
  gtk_widget_set_visible (self->waits_box, job->waits->n_rows > 0);

  /* What costs the run more comes first, and stays there whatever the filter. */
  if (!self->is_ordered && blocked > running / 2)
    gtk_box_reorder_child (GTK_BOX (gtk_widget_get_parent (self->waits_box)), self->waits_box, 0);
  self->is_ordered = TRUE;
}

static void
show_functions (gpointer job, gpointer pane)
{
  CalTableStyle style = cal_pane_style (pane, "self total function module");

  style.sort = "self";
  cal_table_view_show (((Summary *)CAL_PANE (pane)->own)->functions, ((Job *)job)->functions,
                       &style);
  if (((Job *)job)->waits)
    show_waits (pane, job);
}

static void
compute_rest (gpointer data)
{
  Job *job = data;

  job->paths = cal_job_keep_table (
      job, name_callers (cal_view_hot_paths (job->base.view, job->base.place.metric, N_PATHS)));
  job->processes = cal_job_keep_table (job, cal_view_process_tree (job->base.view));
}

static void
show_rest (gpointer data, gpointer pane)
{
  const Job *job = data;
  Summary *self = CAL_PANE (pane)->own;
  CalTableStyle paths = cal_pane_style (pane, "self function path");
  CalTableStyle processes = cal_pane_style (pane, "self process pid origin status command");

  paths.collapsed = TRUE;
  if (cal_metric_why_no_stacks (job->base.metric))
    paths.empty_title = _ ("No Stacks");
  cal_table_view_show (self->paths, job->paths, &paths);
  cal_table_view_show (self->processes, job->processes, &processes);
}

static void
update (CalPane *pane, CalChange changes)
{
  Summary *self = pane->own;

  if (changes & (CAL_CHANGE_FIGURES | CAL_CHANGE_NAMES)) {
    cal_pane_run (pane, CAL_JOB_MAIN, cal_job_new (pane, sizeof (Job)), compute_functions,
                  show_functions);
    cal_pane_run (pane, CAL_JOB_ASIDE, cal_job_new (pane, sizeof (Job)), compute_rest, show_rest);
  }
  if (changes & CAL_CHANGE_SELECTION) {
    cal_table_view_select (self->functions,
                           CAL_KEY (CAL_LEVEL_FUNCTION, pane->analysis->place.function));
    cal_table_view_deselect_unless (self->paths, pane->analysis->place.selection);
    cal_table_view_select (self->processes, pane->analysis->place.selection);
  }
}

static GtkWidget *
label_new (const char *text, const char *style)
{
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "visible", TRUE, "label", text, "xalign", 0.0,
                                   "yalign", 0.0, NULL);

  cal_widget_add_class (label, style);
  return label;
}

static void
add_pair (GtkGrid *grid, GtkWidget *title, GtkWidget *value, GtkPositionType value_side)
{
  gtk_grid_attach_next_to (grid, title, NULL,
                           value_side == GTK_POS_RIGHT ? GTK_POS_BOTTOM : GTK_POS_RIGHT, 1, 1);
  gtk_grid_attach_next_to (grid, value, title, value_side, 1, 1);
  cal_widget_set_accessible_description (value, gtk_label_get_text (GTK_LABEL (title)));
}

/* The times go on top in large figures; everything else goes at the foot of the page. */
static void
show_facts (GtkBuilder *builder, CalRun *run)
{
  static const char *const figures[] = { "wall", "user", "system", NULL };
  g_autoptr (CalTable) facts = cal_run_facts (run);
  guint keys = cal_table_find_column (facts, "key", NULL);
  guint titles = cal_table_find_column (facts, "fact", NULL);
  guint values = cal_table_find_column (facts, "value", NULL);
  const CalFigure *peak = cal_run_peak_memory (run);
  g_autoptr (GString) byline = g_string_new (NULL);

  for (guint row = 0; row < facts->n_rows; row++) {
    const char *key = cal_table_cell (facts, row, keys)->text;
    const char *text = cal_table_cell (facts, row, values)->text;
    gboolean is_figure = g_strv_contains (figures, key);
    GtkWidget *title = label_new (cal_table_cell (facts, row, titles)->text, "dim-label");
    GtkWidget *value = label_new (text, is_figure ? "figure" : "fact");

    if (!is_figure)
      g_object_set (value, "selectable", TRUE, "can-focus", FALSE, "wrap", TRUE, "wrap-mode",
                    PANGO_WRAP_WORD_CHAR, "lines", 6, "ellipsize", PANGO_ELLIPSIZE_END, NULL);
    add_pair (CAL_OBJECT (builder, is_figure ? "figures" : "facts"), title, value,
              is_figure ? GTK_POS_BOTTOM : GTK_POS_RIGHT);
    if (g_strv_contains ((const char *const[]){ "started", "status", "exit", "host", NULL }, key))
      g_string_append_printf (byline, "%s%s", byline->len ? "  ·  " : "", text);
  }
  if (peak) {
    g_autofree char *size = cal_format_quantity (peak->unit, peak->value);
    GtkWidget *value = label_new (size, "figure");

    gtk_widget_set_tooltip_text (value, cal_translate (peak->title));
    add_pair (CAL_OBJECT (builder, "figures"), label_new (_ ("Peak memory"), "dim-label"), value,
              GTK_POS_BOTTOM);
  }
  gtk_label_set_text (CAL_OBJECT (builder, "command"),
                      run->info->command ? run->info->command : "");
  gtk_widget_set_tooltip_text (CAL_OBJECT (builder, "command"), run->info->command);
  gtk_label_set_text (CAL_OBJECT (builder, "byline"), byline->str);
}

static void
show_trust (GtkBuilder *builder, CalRun *run)
{
  CalSeverity severity;
  g_autofree char *trust = cal_run_trust (run, &severity);
  guint count = run->diagnostics->len, n_warnings = 0;

  for (guint i = 0; i < count; i++)
    n_warnings += CAL_AT (run->diagnostics, CalDiagnostic, i)->severity > CAL_SEVERITY_NOTE;

  g_autofree char *link
      = n_warnings
            ? g_strdup_printf (ngettext ("%u warning", "%u warnings", n_warnings), n_warnings)
            : g_strdup_printf (ngettext ("%u note", "%u notes", count), count);

  gtk_label_set_text (CAL_OBJECT (builder, "trust"), trust);
  g_object_set (CAL_OBJECT (builder, "diagnostics"), "label", link, "visible", count > 0, NULL);
  if (severity > CAL_SEVERITY_NOTE || n_warnings > 0) {
    g_object_set (CAL_OBJECT (builder, "trust_icon"), "icon-name", "dialog-warning-symbolic", NULL);
    cal_widget_add_class (CAL_OBJECT (builder, "trust_box"), "warn");
  }
}

static void
filter_by_process (CalAnalysis *analysis, CalKey key)
{
  cal_analysis_add_term (analysis, (CalTerm){ CAL_TERM_PROCESS, CAL_KEY_ID (key) });
}

static void
show_lines (CalPane *pane)
{
  cal_pane_activate (pane, "drill", NULL);
}

static void
show_wait (CalPane *pane, CalKey object)
{
  cal_analysis_filter_by_object (pane->analysis, object);
  cal_pane_activate (pane, "page", "waits");
}

static void
build (CalPane *pane, GtkBuilder *builder)
{
  Summary *self = pane->own;

  self->functions = cal_pane_table (pane, builder, "functions", _ ("Top functions"));
  self->paths = cal_pane_table (pane, builder, "paths", _ ("Hot paths"));
  self->processes = cal_pane_table (pane, builder, "processes", _ ("Processes"));
  cal_table_view_fit_rows (self->functions);
  cal_table_view_fit_rows (self->paths);
  cal_table_view_fit_rows (self->processes);
  g_signal_connect_swapped (self->functions, "key-activated", G_CALLBACK (show_lines), pane);
  cal_pane_connect_key (pane, self->processes, "key-activated", filter_by_process);
  self->states = CAL_OBJECT (builder, "states");
  self->waits_box = CAL_OBJECT (builder, "waits_box");
  self->waits = CAL_OBJECT (builder, "waits");
  cal_table_view_set_up (self->waits, _ ("Top waits"), NULL);
  cal_table_view_fit_rows (self->waits);
  g_signal_connect_swapped (self->waits, "key-activated", G_CALLBACK (show_wait), pane);
  gtk_widget_set_visible (GTK_WIDGET (self->states), cal_run_has_waits (pane->analysis->run));
  gtk_widget_hide (self->waits_box);
  cal_analysis_show_advice (pane->analysis, CAL_OBJECT (builder, "advice"), CAL_CARDS_HEADLINES);
  show_facts (builder, pane->analysis->run);
  show_trust (builder, pane->analysis->run);
}

const CalPaneType cal_summary_pane
    = { CAL_ANALYZE_RESOURCE ("summary.ui"), "functions", sizeof (Summary), build, update };
