#include "analyze/group.h"
#include "command.h"
#include "model/error.h"
#include "store/run-writer.h"

#include <glib/gi18n.h>

/* The newest whole run of the same measurement from before the new ones, if there is any. */
static GArray *
find_earlier (CalProject *project, const char *measurement, gint64 first_new, GError **error)
{
  g_autoptr (GPtrArray) infos = cal_project_list_runs (project, error);
  GArray *ids = infos ? g_array_new (FALSE, FALSE, sizeof (gint64)) : NULL;

  for (guint i = 0; infos && i < infos->len; i++) {
    const CalRunInfo *info = infos->pdata[i];

    if (info->id < first_new && info->status == CAL_RUN_COMPLETE
        && g_strcmp0 (info->measurement, measurement) == 0
        && (ids->len == 0 || info->id > g_array_index (ids, gint64, 0)))
      g_array_append_val (g_array_set_size (ids, 0), info->id);
  }
  return ids;
}

gboolean
cal_join_runs (const CalInvocation *invocation, const char *path, GArray *ids, GError **error)
{
  g_autoptr (CalProject) project = cal_project_open (path, CAL_PROJECT_READ, error);
  g_autoptr (GArray) earlier = project ? find_earlier (project, invocation->measurement->name,
                                                       g_array_index (ids, gint64, 0), error)
                                       : NULL;
  g_autoptr (CalMerger) merger = cal_merger_new (CAL_MERGE_SUM, CAL_POOL_EXECUTABLE);

  if (!earlier || earlier->len + ids->len == 1)
    return earlier != NULL;
  if (!cal_merger_add_stored (merger, project, g_array_append_vals (earlier, ids->data, ids->len),
                              NULL, error))
    return FALSE;

  g_autoptr (CalRun) joined = cal_merger_finish (merger);

  cal_set_text (&joined->info->measurement, invocation->measurement->name);
  cal_set_text (&joined->info->name, cal_settings_text (invocation->settings, CAL_OPTION_NAME));

  gint64 id = cal_run_store (joined, path, error);

  if (id != CAL_ABSENT)
    g_array_append_val (g_array_set_size (ids, 0), id);
  return id != CAL_ABSENT;
}
