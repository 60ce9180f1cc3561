#include "analyze/facts.h"
#include "analyze/group.h"
#include "analyze/sql.h"
#include "collect/link.h"
#include "collect/machine.h"
#include "command.h"
#include "model/error.h"

#include <glib/gi18n.h>

/* The commands that only read. */

static CalRun *
load_chosen (const CalSelection *selection, GError **error)
{
  return cal_selection_check (selection, error)
             ? cal_load_mean_run (selection->project, selection->ids, NULL, error)
             : NULL;
}

static int
show (const CalInvocation *invocation, CalTable *table, GError **error)
{
  g_autoptr (CalTable) owned = table;

  return owned && cal_output_table (invocation, owned, error) ? 0 : CAL_EXIT_ERROR;
}

static gboolean
has_search_options (const CalSettings *settings)
{
  for (CalOptionId id = 0; id < CAL_N_OPTIONS; id++)
    if (cal_options[id].group == CAL_GROUP_SEARCH && cal_settings_is_set (settings, id))
      return TRUE;
  return FALSE;
}

static int
report (CalInvocation *invocation, GError **error)
{
  g_autoptr (GPtrArray) runs = g_ptr_array_new_with_free_func ((GDestroyNotify)cal_run_unref);

  for (int i = 0; i < MAX (invocation->n_operands, 1); i++) {
    g_autoptr (CalSelection) selection
        = cal_invocation_select (invocation, i, CAL_PROJECT_READ, error);
    CalRun *run = selection ? load_chosen (selection, error) : NULL;

    if (!run)
      return CAL_EXIT_ERROR;
    if (has_search_options (invocation->settings))
      g_ptr_array_unref (cal_invocation_rename (invocation, run));
    g_ptr_array_add (runs, run);
  }
  return cal_output_report (invocation, runs, error) ? 0 : CAL_EXIT_ERROR;
}

const CalCommand cal_report_command = {
  "report",
  "[RUN…]",
  N_ ("Report on stored runs"),
  CAL_GROUP_PROJECT | CAL_GROUP_SEARCH | CAL_GROUP_OUTPUT | CAL_GROUP_ADVICE | CAL_GROUP_REPORT
      | CAL_GROUP_FILTER,
  0,
  G_MAXINT,
  report,
};

typedef struct {
  const CalSelection *selection;
  const CalSettings *settings;
} QuerySubject;

static CalView *
load_view (gpointer data, GError **error)
{
  const QuerySubject *subject = data;
  g_autoptr (CalRun) run = load_chosen (subject->selection, error);
  g_autoptr (GArray) filter = run ? cal_filter_from_settings (subject->settings, run, error) : NULL;

  return filter ? cal_view_new (run, filter) : NULL;
}

static int
query (CalInvocation *invocation, GError **error)
{
  g_autoptr (CalSelection) selection
      = cal_invocation_select (invocation, 1, CAL_PROJECT_READ, error);
  QuerySubject subject = { selection, invocation->settings };

  if (!selection)
    return CAL_EXIT_ERROR;
  return show (invocation,
               cal_query (invocation->operands[0], selection->all, load_view, &subject, error),
               error);
}

const CalCommand cal_query_command = {
  "query",
  "SQL [RUN]",
  N_ ("Ask about a run in SQL"),
  CAL_GROUP_PROJECT | CAL_GROUP_OUTPUT | CAL_GROUP_FILTER,
  1,
  2,
  query,
};

static int
list (CalInvocation *invocation, GError **error)
{
  g_autofree char *fallback = cal_invocation_project (invocation);
  g_autoptr (CalProject) project = cal_project_open (
      invocation->n_operands ? invocation->operands[0] : fallback, CAL_PROJECT_READ, error);
  g_autoptr (GPtrArray) runs = project ? cal_project_list_runs (project, error) : NULL;

  return runs ? show (invocation, cal_runs_table (runs), error) : CAL_EXIT_ERROR;
}

const CalCommand cal_list_command = {
  "list", "[PROJECT]", N_ ("List the runs of a project"), CAL_GROUP_PROJECT | CAL_GROUP_OUTPUT, 0,
  1,      list,
};

static int
info (CalInvocation *invocation, GError **error)
{
  gboolean looks_up = invocation->n_operands > 0
                      || cal_settings_is_set (invocation->settings, CAL_OPTION_INFO_COUNTER)
                      || cal_settings_is_set (invocation->settings, CAL_OPTION_INFO_REPORT);

  if (looks_up && cal_invocation_host (invocation)) {
    cal_fail (error, CAL_ERROR_USAGE,
              _ ("To search another machine’s events, run “caliper info” there"));
    return CAL_EXIT_ERROR;
  }
  if (looks_up)
    return show (invocation, cal_invocation_look_up (invocation, error), error);
  if (!cal_invocation_host (invocation))
    return show (invocation, cal_machine_capabilities (), error);

  g_autoptr (CalLink) link = cal_link_open (invocation->settings, error);
  return link ? show (invocation, cal_link_capabilities (link, error), error) : CAL_EXIT_ERROR;
}

const CalCommand cal_info_command = {
  "info",
  "[NAME | WORDS… | all]",
  N_ ("Show what this machine can measure, or look up events and sets"),
  CAL_GROUP_HOST | CAL_GROUP_INFO | CAL_GROUP_OUTPUT,
  0,
  G_MAXINT,
  info,
};
