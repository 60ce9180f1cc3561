#include "analyze/group.h"
#include "analyze/trend.h"
#include "command.h"
#include "model/error.h"
#include "store/edit.h"
#include "store/transfer.h"

#include <glib/gi18n.h>

/* "caliper runs …": keeping a project in order. */

/* Every operand before the last N_OTHERS is a RUN. All are looked up before any is touched, so that
 * a mistake changes nothing, and runs of one project are gathered in one CalSelection. */
static GPtrArray *
select_all (const CalInvocation *invocation, int n_others, CalProjectMode mode, GError **error)
{
  g_autoptr (GPtrArray) selections
      = g_ptr_array_new_with_free_func ((GDestroyNotify)cal_selection_free);

  for (int i = 0; i < invocation->n_operands - n_others; i++) {
    g_autoptr (CalSelection) selection = cal_invocation_select (invocation, i, mode, error);
    guint known = 0;

    if (!selection || !cal_selection_check (selection, error))
      return NULL;
    while (known < selections->len && !cal_selection_join (selections->pdata[known], selection))
      known++;
    if (known == selections->len)
      g_ptr_array_add (selections, g_steal_pointer (&selection));
  }
  return g_steal_pointer (&selections);
}

typedef gboolean (*Edit) (const CalSelection *selection, const char *last_operand, GError **error);

static int
edit_all (const CalInvocation *invocation, int n_others, Edit edit, GError **error)
{
  g_autoptr (GPtrArray) selections = select_all (invocation, n_others, CAL_PROJECT_WRITE, error);

  for (guint i = 0; selections && i < selections->len; i++)
    if (!edit (selections->pdata[i], invocation->operands[invocation->n_operands - 1], error))
      return CAL_EXIT_ERROR;
  return selections ? 0 : CAL_EXIT_ERROR;
}

static gboolean
set_name (const CalSelection *runs, const char *name, GError **error)
{
  return cal_project_label_runs (runs->project, runs->ids, CAL_LABEL_NAME, name, error);
}

static gboolean
set_note (const CalSelection *runs, const char *note, GError **error)
{
  return cal_project_label_runs (runs->project, runs->ids, CAL_LABEL_NOTE, note, error);
}

static gboolean
set_folder (const CalSelection *runs, const char *folder, GError **error)
{
  return cal_project_label_runs (runs->project, runs->ids, CAL_LABEL_FOLDER, folder, error);
}

static gboolean
set_baseline (const CalSelection *runs, const char *unused, GError **error)
{
  return cal_project_set_baseline (runs->project, runs->ids, error);
}

static gboolean
delete_runs (const CalSelection *runs, const char *unused, GError **error)
{
  return cal_project_delete_runs (runs->project, runs->ids, error);
}

static gboolean
copy_runs (const CalSelection *runs, const char *path, GError **error)
{
  return cal_project_copy_runs (runs->project, runs->ids, path, CAL_OMIT_NOTHING, NULL, NULL,
                                error);
}

static gboolean
move_runs (const CalSelection *runs, const char *path, GError **error)
{
  return cal_project_move_runs (runs->project, runs->ids, path, NULL, NULL, error);
}

#define DEFINE_EDIT(edit, n_others)                                                                \
  static int run_##edit (CalInvocation *invocation, GError **error)                                \
  {                                                                                                \
    return edit_all (invocation, n_others, edit, error);                                           \
  }

DEFINE_EDIT (set_name, 1)
DEFINE_EDIT (set_note, 1)
DEFINE_EDIT (set_folder, 1)
DEFINE_EDIT (set_baseline, 0)
DEFINE_EDIT (delete_runs, 0)
DEFINE_EDIT (copy_runs, 1)
DEFINE_EDIT (move_runs, 1)

static int
share (CalInvocation *invocation, GError **error)
{
  const char *path = cal_settings_text (invocation->settings, CAL_OPTION_SHARE_FILE);
  CalOmission omit
      = (cal_settings_flag (invocation->settings, CAL_OPTION_SHARE_NO_SOURCE) ? CAL_OMIT_SOURCE : 0)
        | (cal_settings_flag (invocation->settings, CAL_OPTION_SHARE_NO_HOST) ? CAL_OMIT_HOST : 0);

  if (!path) {
    cal_fail (error, CAL_ERROR_USAGE, _ ("Name the file to write, with -o FILE"));
    return CAL_EXIT_ERROR;
  }

  g_autoptr (GPtrArray) selections = select_all (invocation, 0, CAL_PROJECT_READ, error);
  for (guint i = 0; selections && i < selections->len; i++) {
    const CalSelection *runs = selections->pdata[i];

    if (!(i == 0 ? cal_project_share_runs (runs->project, runs->ids, path, omit, NULL, error)
                 : cal_project_copy_runs (runs->project, runs->ids, path, omit, NULL, NULL, error)))
      return CAL_EXIT_ERROR;
  }
  if (selections && !(omit & CAL_OMIT_SOURCE))
    cal_say (_ ("“%s” includes source files and machine code; --no-source leaves them out"), path);
  if (selections && !(omit & CAL_OMIT_HOST))
    cal_say (_ ("“%s” includes the host’s name and your paths; --no-host leaves them out"), path);
  return selections ? 0 : CAL_EXIT_ERROR;
}

static int
trend (CalInvocation *invocation, GError **error)
{
  const char *function = invocation->n_operands ? invocation->operands[0] : NULL;
  const char *metric = cal_settings_text (invocation->settings, CAL_OPTION_METRIC);
  g_autoptr (CalSelection) runs
      = cal_invocation_select (invocation, G_MAXINT, CAL_PROJECT_READ, error);
  g_autoptr (CalTable) table
      = runs ? cal_trend (runs->project, runs->all, metric || !function ? metric : "cpu", function,
                          NULL, error)
             : NULL;

  return table && cal_output_table (invocation, table, error) ? 0 : CAL_EXIT_ERROR;
}

const CalCommand cal_runs_commands[] = {
  { "runs rename", "RUN… NAME", N_ ("Name runs"), CAL_GROUP_PROJECT, 2, G_MAXINT, run_set_name },
  { "runs note", "RUN… TEXT", N_ ("Put a note on runs"), CAL_GROUP_PROJECT, 2, G_MAXINT,
    run_set_note },
  { "runs folder", "RUN… FOLDER", N_ ("File runs in a folder of their project"), CAL_GROUP_PROJECT,
    2, G_MAXINT, run_set_folder },
  { "runs baseline", "RUN…", N_ ("Mark the runs that others are compared with"), CAL_GROUP_PROJECT,
    1, G_MAXINT, run_set_baseline },
  { "runs copy", "RUN… PROJECT", N_ ("Copy runs to another project"), CAL_GROUP_PROJECT, 2,
    G_MAXINT, run_copy_runs },
  { "runs move", "RUN… PROJECT", N_ ("Move runs to another project"), CAL_GROUP_PROJECT, 2,
    G_MAXINT, run_move_runs },
  { "runs delete", "RUN…", N_ ("Delete runs for good"), CAL_GROUP_PROJECT, 1, G_MAXINT,
    run_delete_runs },
  { "runs share", "-o FILE RUN…", N_ ("Write runs to a new file, to give to somebody"),
    CAL_GROUP_PROJECT | CAL_GROUP_SHARE, 1, G_MAXINT, share },
  { "runs fetch", "--host HOST", N_ ("Bring runs that a lost connection left on another machine"),
    CAL_GROUP_PROJECT | CAL_GROUP_HOST, 0, 0, cal_fetch_runs },
  { "runs trend", "[FUNCTION]", N_ ("Show wall time, a metric or a function over a project’s runs"),
    CAL_GROUP_PROJECT | CAL_GROUP_METRIC | CAL_GROUP_OUTPUT, 0, 1, trend },
  { NULL },
};
