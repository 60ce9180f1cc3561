#include "collect/approval.h"
#include "collect/command-line.h"
#include "collect/kept-build.h"
#include "collect/pairs.h"
#include "collect/process-picker.h"
#include "collect/run-bar.h"
#include "collect/system-dialog.h"
#include "console/console-view.h"
#include "settings.h"
#include "siblings.h"
#include "window-private.h"

#include <glib/gi18n.h>

/* Starting runs: from the form, again from a project, and in pairs. */

static void
start (CalWindow *self, GStrv arguments, const char *project, const char *title)
{
  /* A question may have been open for a while. */
  if (cal_runner_state (self->runner) != CAL_RUNNER_IDLE)
    return;

  g_autofree char *shown = g_utf8_make_valid (title, -1);
  VteTerminal *terminal = cal_console_view_add_terminal (CAL_CONSOLE_VIEW (self->console), shown);

  gtk_widget_hide (self->banner);
  cal_window_leave_welcome (self);
  cal_dock_present (self->dock, self->console);
  gtk_widget_grab_focus (GTK_WIDGET (terminal));
  gtk_container_check_resize (GTK_CONTAINER (self)); /* the program may ask for the size at once */

  /* Before the program starts, so that the writing does not disturb it. */
  cal_form_remember (self->form);
  g_settings_apply (cal_gui_settings ());
  g_free (self->run_project);
  self->run_project = g_strdup (project);
  cal_runner_start (self->runner, arguments, project, terminal);
}

static const char *
current_path (CalWindow *self)
{
  return cal_open_project_path (cal_workspace_current (self->workspace));
}

static void
start_form (CalWindow *self, gboolean in_pairs)
{
  g_auto (GStrv) arguments = cal_form_arguments (self->form, in_pairs);

  cal_approve (cal_form_spec (self->form));
  start (self, arguments, current_path (self), cal_form_get (self->form, CAL_FIELD_COMMAND));
}

static void
run (GSimpleAction *action, GVariant *unused, gpointer window)
{
  start_form (window, FALSE);
}

static void
run_pairs (GSimpleAction *action, GVariant *unused, gpointer window)
{
  start_form (window, TRUE);
}

/* The form's way of measuring, for what is running already. PIDS is empty for the whole system. */
static CalSpec *
spec_for_running (CalWindow *self, GStrv pids)
{
  CalSpec *spec = cal_spec_copy (cal_form_spec (self->form));

  g_strfreev (spec->argv);
  spec->argv = g_strdupv (pids);
  spec->attaches = TRUE;
  for (CalOptionId id = 0; id < CAL_N_OPTIONS; id++)
    if (cal_options[id].group & (CAL_GROUP_TARGET | CAL_GROUP_PAIRS))
      cal_settings_unset (spec->settings, id);
  return spec;
}

static void
start_running (gpointer window, const CalSpec *spec)
{
  g_auto (GStrv) arguments = cal_spec_to_arguments (spec);
  g_autofree char *words = cal_format_command ((const char *const *)arguments);
  g_autofree char *title = g_strconcat ("caliper ", words, NULL);

  start (window, arguments, current_path (window), title);
}

static void
attach_to (gpointer window, GStrv pids)
{
  g_autoptr (CalSpec) spec = spec_for_running (window, pids);

  start_running (window, spec);
}

static void
attach (GSimpleAction *action, GVariant *unused, gpointer window)
{
  cal_pick_processes (window, attach_to);
}

static void
run_system (GSimpleAction *action, GVariant *unused, gpointer window)
{
  g_autoptr (CalSpec) spec = spec_for_running (window, (char *[]){ NULL });

  cal_ask_about_system (window, spec, start_running);
}

static void
run_example (GSimpleAction *action, GVariant *unused, gpointer window)
{
  g_autofree char *example = cal_sibling_path ("caliper-example");
  g_autofree char *command = cal_command_join (example, "");

  cal_form_set (CAL_WINDOW (window)->form, CAL_FIELD_COMMAND, command);
  g_action_group_activate_action (window, "run", NULL);
}

/* What a project says to measure: a specification for the new side, and for pairs the base too. */
typedef struct {
  CalWindow *window;
  char *project;
  CalRunSet *builds[CAL_N_SIDES]; /* where not NULL, the side is to be the build of these runs */
  CalSpec *specs[CAL_N_SIDES];
  const char *most_pairs;
  void (*carry_out) (gpointer plan);
  GError *error;
} Plan;

static void
plan_free (gpointer data)
{
  Plan *plan = data;

  for (CalSide side = 0; side < CAL_N_SIDES; side++) {
    g_clear_pointer (&plan->builds[side], cal_run_set_unref);
    g_clear_pointer (&plan->specs[side], cal_spec_free);
  }
  g_clear_error (&plan->error);
  g_free (plan->project);
  g_free (plan);
}

static Plan *
plan_new (CalWindow *self, const char *project, void (*carry_out) (gpointer))
{
  Plan plan = { self, g_strdup (project), .carry_out = carry_out };

  return g_memdup2 (&plan, sizeof plan);
}

static void
start_repeats (gpointer data)
{
  Plan *plan = data;
  g_auto (GStrv) arguments = cal_spec_to_arguments (plan->specs[CAL_SIDE_NEW]);
  g_autofree char *title = cal_spec_command (plan->specs[CAL_SIDE_NEW], FALSE);

  start (plan->window, arguments, plan->project, title);
}

static void
start_pairs (gpointer data)
{
  Plan *plan = data;
  gboolean in_full = !cal_specs_start_alike (plan->specs[CAL_SIDE_BASE], plan->specs[CAL_SIDE_NEW]);
  g_autofree char *base = cal_spec_command (plan->specs[CAL_SIDE_BASE], in_full);
  g_autofree char *changed = cal_spec_command (plan->specs[CAL_SIDE_NEW], in_full);
  g_autoptr (CalSpec) shared = cal_spec_copy (plan->specs[CAL_SIDE_NEW]);
  g_auto (GStrv) arguments = NULL;

  if (in_full) {
    cal_settings_unset (shared->settings, CAL_OPTION_DIRECTORY);
    cal_settings_unset (shared->settings, CAL_OPTION_ENV);
  }
  arguments = cal_pairs_arguments (shared, base, changed, plan->most_pairs);
  start (plan->window, arguments, plan->project, changed);
}

static void
fill_in_base (gpointer data)
{
  Plan *plan = data;
  CalForm *form = plan->window->form;
  const CalSpec *base = plan->specs[CAL_SIDE_BASE];
  g_autofree char *command
      = cal_spec_command (base, !cal_specs_start_alike (base, cal_form_spec (form)));

  cal_form_set (form, CAL_FIELD_BASE, command);
}

static void
find_builds (gpointer data)
{
  Plan *plan = data;

  for (CalSide side = 0; side < CAL_N_SIDES && !plan->error; side++) {
    const CalRunSet *set = plan->builds[side];
    g_autoptr (CalProject) project
        = set ? cal_project_open (set->project, CAL_PROJECT_READ, &plan->error) : NULL;
    g_autoptr (CalRun) run
        = project ? cal_project_load_run (project, cal_run_set_last (set)->id, NULL, &plan->error)
                  : NULL;

    /* What goes into the form must outlast the next build. */
    if (run)
      plan->specs[side]
          = cal_spec_of_same_build (run, plan->carry_out == fill_in_base, &plan->error);
  }
}

static void
builds_found (gpointer data, gpointer window)
{
  Plan *plan = data;

  if (plan->error)
    cal_window_show_error (window, plan->error->message);
  else
    plan->carry_out (plan);
}

static void
plan_allowed (gpointer data)
{
  Plan *plan = data, *job = g_memdup2 (plan, sizeof *plan);

  *plan = (Plan){ 0 };
  for (CalSide side = 0; side < CAL_N_SIDES; side++)
    if (job->builds[side])
      g_clear_pointer (&job->specs[side], cal_spec_free);
  cal_worker_run (job->window->planner, (CalJobType){ find_builds, builds_found, plan_free }, job);
}

/* Takes PLAN. The user is asked about the runs' own specifications, since a kept copy is of a file
 * that they name. */
static void
follow (Plan *plan)
{
  CalSpec **specs = plan->specs;

  for (CalSide side = 0; side < CAL_N_SIDES && !plan->error; side++)
    if (plan->builds[side])
      specs[side] = cal_spec_of_run (cal_run_set_last (plan->builds[side]), &plan->error);
  if (plan->error) {
    builds_found (plan, plan->window);
    plan_free (plan);
    return;
  }
  cal_with_approval (plan->window, specs[0] ? specs : specs + 1, !!specs[0] + !!specs[1],
                     plan_allowed, plan, plan_free);
}

/* The one selected run or saved specification; failing that, the newest run that has one. */
static CalSpec *
chosen_spec (CalWindow *self, const char **project, GError **error)
{
  const CalItem *item = cal_projects_view_item (self->projects, CAL_ITEM_SPEC);
  g_autoptr (GPtrArray) sets = cal_projects_view_sets (self->projects, FALSE);
  CalOpenProject *current = cal_workspace_current (self->workspace);
  const GPtrArray *runs = current ? cal_open_project_runs (current) : NULL;

  if (item) {
    g_autoptr (CalSpec) spec = cal_spec_from_text (item->spec, error);

    *project = item->project;
    if (spec && !spec->argv)
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, _ ("“%s” has no command"),
                   item->name);
    return spec && spec->argv ? g_steal_pointer (&spec) : NULL;
  }
  if (sets->len) {
    *project = ((CalRunSet *)sets->pdata[0])->project;
    return cal_spec_of_run (cal_run_set_last (sets->pdata[0]), error);
  }
  for (guint i = runs ? runs->len : 0; i-- > 0;)
    if (((CalRunInfo *)runs->pdata[i])->specification) {
      *project = cal_open_project_path (current);
      return cal_spec_of_run (runs->pdata[i], error);
    }
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                       _ ("There is no run to repeat yet"));
  return NULL;
}

/* NULL, with the cause shown, if nothing is chosen that can be run. */
static Plan *
plan_of_choice (CalWindow *self, void (*carry_out) (gpointer))
{
  g_autoptr (GError) error = NULL;
  const char *project = NULL;
  CalSpec *spec = chosen_spec (self, &project, &error);
  Plan *plan = spec ? plan_new (self, project, carry_out) : NULL;

  if (plan)
    plan->specs[CAL_SIDE_NEW] = spec;
  else
    cal_window_show_error (self, error->message);
  return plan;
}

static void
run_again (GSimpleAction *action, GVariant *count, gpointer window)
{
  Plan *plan = plan_of_choice (window, start_repeats);

  if (!plan)
    return;
  if (!g_str_equal (g_variant_get_string (count, NULL), "1"))
    cal_settings_set (plan->specs[CAL_SIDE_NEW]->settings, CAL_OPTION_REPEAT,
                      g_variant_get_string (count, NULL), &plan->error);
  follow (plan);
}

static void
count_given (GtkWidget *dialog, gpointer window)
{
  GtkSpinButton *count = cal_dialog_get (dialog, "count");

  gtk_spin_button_update (count);
  g_action_group_activate_action (
      window, "run-again", g_variant_new_printf ("%d", gtk_spin_button_get_value_as_int (count)));
}

static void
ask_for_count (GSimpleAction *action, GVariant *unused, gpointer window)
{
  const CalOption *option = &cal_options[CAL_OPTION_REPEAT];
  GtkWidget *dialog
      = cal_dialog_new (window, _ ("Run Again"), _ ("_Run"), count_given, window, NULL);
  GtkWidget *count = gtk_spin_button_new_with_range (option->minimum, option->maximum, 1);

  g_object_set (count, "value", 10.0, "activates-default", TRUE, NULL);
  cal_dialog_add (dialog, "count", _ (option->label), count);
  gtk_widget_show (dialog);
}

static void
load_into_form (gpointer data)
{
  Plan *plan = data;

  cal_form_set_spec (plan->window->form, plan->specs[CAL_SIDE_NEW]);
  cal_dock_present (plan->window->dock, plan->window->collect);
}

static void
edit_in_collect (GSimpleAction *action, GVariant *unused, gpointer window)
{
  Plan *plan = plan_of_choice (window, load_into_form);

  if (plan)
    follow (plan);
}

static void
against_current_build (GSimpleAction *action, GVariant *unused, gpointer window)
{
  const CalItem *item = cal_projects_view_item (CAL_WINDOW (window)->projects, CAL_ITEM_RUNS);
  Plan *plan = plan_of_choice (window, start_pairs);

  if (plan) {
    plan->builds[CAL_SIDE_BASE] = cal_run_set_ref (item->set);
    follow (plan);
  }
}

void
cal_window_measure_pairs (CalWindow *self, CalRunSet *const sides[CAL_N_SIDES],
                          const char *most_pairs)
{
  Plan *plan = plan_new (self, sides[CAL_SIDE_NEW]->project, start_pairs);

  plan->most_pairs = most_pairs;
  for (CalSide side = 0; side < CAL_N_SIDES; side++)
    plan->builds[side] = cal_run_set_ref (sides[side]);
  if (cal_runner_state (self->runner) != CAL_RUNNER_IDLE)
    g_set_error_literal (&plan->error, G_IO_ERROR, G_IO_ERROR_BUSY,
                         _ ("Another run is being measured"));
  follow (plan);
}

static void
use_baseline (GSimpleAction *action, GVariant *unused, gpointer window)
{
  CalWindow *self = window;
  Plan *plan = plan_new (self, NULL, fill_in_base);

  plan->builds[CAL_SIDE_BASE] = cal_open_project_baseline (cal_workspace_current (self->workspace));
  if (!plan->builds[CAL_SIDE_BASE])
    g_set_error_literal (
        &plan->error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
        _ ("This project has no baseline. Right-click a run in Projects to mark one."));
  follow (plan);
}

static void
save_spec (GSimpleAction *action, GVariant *unused, gpointer window)
{
  CalWindow *self = window;
  g_autofree char *text = NULL;
  g_autoptr (CalSpec) spec = cal_spec_copy (cal_form_spec (self->form));
  const char *directory = cal_settings_text (spec->settings, CAL_OPTION_DIRECTORY);
  g_autofree char *whole = g_canonicalize_filename (directory ? directory : ".", NULL);

  /* The next window may be started anywhere. */
  if (!cal_spec_is_remote (spec))
    cal_settings_set (spec->settings, CAL_OPTION_DIRECTORY, whole, NULL);
  cal_approve (spec);
  text = cal_spec_to_text (spec);
  cal_projects_view_save_spec (self->projects, text);
}

void
cal_window_update_measure_actions (CalWindow *self)
{
  gboolean has_project = cal_workspace_current (self->workspace) != NULL;
  gboolean ready = cal_runner_state (self->runner) == CAL_RUNNER_IDLE && has_project;
  gboolean complete = cal_form_is_complete (self->form);
  g_autoptr (GError) error = NULL;
  const char *project;
  g_autoptr (CalSpec) spec = chosen_spec (self, &project, &error);
  g_autofree char *command = spec ? cal_spec_command (spec, FALSE) : NULL;
  g_autofree char *hint = spec ? g_strdup_printf (_ ("Measure %.200s again"), command) : NULL;

  cal_action_set_enabled (self, "run", ready && complete);
  cal_action_set_enabled (self, "run-pairs",
                          ready && complete && *cal_form_get (self->form, CAL_FIELD_BASE)
                              && !cal_spec_is_remote (cal_form_spec (self->form)));
  cal_action_set_enabled (self, "run-example", ready);
  cal_action_set_enabled (self, "attach",
                          ready && !cal_form_error (self->form, NULL)
                              && !cal_spec_is_remote (cal_form_spec (self->form)));
  cal_action_set_enabled (self, "run-system", ready && !cal_form_error (self->form, NULL));
  cal_action_set_enabled (self, "run-again", ready && spec);
  cal_action_set_enabled (self, "run-again-times", ready && spec);
  cal_action_set_enabled (self, "edit-in-collect", spec != NULL);
  cal_action_set_enabled (self, "against-current-build",
                          ready && spec && cal_projects_view_item (self->projects, CAL_ITEM_RUNS));
  cal_action_set_enabled (self, "use-baseline", has_project);
  cal_action_set_enabled (self, "save-specification", has_project && complete);
  cal_run_bar_explain_again (CAL_RUN_BAR (self->run_bar), spec ? hint : error->message);
}

void
cal_window_add_measure_actions (CalWindow *self)
{
  static const GActionEntry entries[] = {
    { "run", run },
    { "run-pairs", run_pairs },
    { "run-example", run_example },
    { "attach", attach },
    { "run-system", run_system },
    { "run-again", run_again, "s" },
    { "run-again-times", ask_for_count },
    { "edit-in-collect", edit_in_collect },
    { "against-current-build", against_current_build },
    { "use-baseline", use_baseline },
    { "save-specification", save_spec },
  };

  g_action_map_add_action_entries (G_ACTION_MAP (self), entries, G_N_ELEMENTS (entries), self);
}
