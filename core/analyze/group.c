#include "analyze/group.h"

#include "analyze/compare/statistics.h"

GPtrArray *
cal_load_runs (CalProject *project, const GArray *ids, GCancellable *cancel, GError **error)
{
  g_autoptr (GPtrArray) runs = g_ptr_array_new_with_free_func ((GDestroyNotify)cal_run_unref);

  for (guint i = 0; i < ids->len; i++) {
    CalRun *run = cal_project_load_run (project, g_array_index (ids, gint64, i), cancel, error);

    if (!run)
      return NULL;
    g_ptr_array_add (runs, run);
  }
  return g_steal_pointer (&runs);
}

CalRun *
cal_mean_run (const GPtrArray *runs, GError **error)
{
  if (runs->len == 1)
    return cal_run_ref (runs->pdata[0]);

  g_autoptr (CalMerger) merger = cal_merger_new (CAL_MERGE_MEAN, CAL_POOL_EXECUTABLE);
  for (guint i = 0; i < runs->len; i++)
    if (!cal_merger_add (merger, runs->pdata[i], error))
      return NULL;
  return cal_merger_finish (merger);
}

gboolean
cal_merger_add_stored (CalMerger *merger, CalProject *project, const GArray *ids,
                       GCancellable *cancel, GError **error)
{
  for (guint i = 0; i < ids->len; i++) {
    g_autoptr (CalRun) run
        = cal_project_load_run (project, g_array_index (ids, gint64, i), cancel, error);

    if (!run || !cal_merger_add (merger, run, error))
      return FALSE;
  }
  return TRUE;
}

CalRun *
cal_load_mean_run (CalProject *project, const GArray *ids, GCancellable *cancel, GError **error)
{
  if (ids->len == 1)
    return cal_project_load_run (project, g_array_index (ids, gint64, 0), cancel, error);

  g_autoptr (CalMerger) merger = cal_merger_new (CAL_MERGE_MEAN, CAL_POOL_EXECUTABLE);
  return cal_merger_add_stored (merger, project, ids, cancel, error) ? cal_merger_finish (merger)
                                                                     : NULL;
}

GArray *
cal_run_ids (const GPtrArray *infos)
{
  GArray *ids = g_array_new (FALSE, FALSE, sizeof (gint64));

  for (guint i = 0; i < infos->len; i++)
    g_array_append_val (ids, ((CalRunInfo *)infos->pdata[i])->id);
  return ids;
}

GPtrArray *
cal_group_runs (const GPtrArray *infos)
{
  GPtrArray *groups = g_ptr_array_new_with_free_func ((GDestroyNotify)g_ptr_array_unref);
  g_auto (CalIndexMap) ids = { 0 };

  for (guint i = 0; i < infos->len; i++) {
    CalRunInfo *info = infos->pdata[i];
    CalId group = cal_index_map_intern (&ids, info->group_id, 0, groups->len);

    if (group == groups->len)
      g_ptr_array_add (groups, g_ptr_array_new ());
    g_ptr_array_add (groups->pdata[group], info);
  }
  return groups;
}

char *
cal_describe_wall_time (const GPtrArray *infos)
{
  g_autofree double *times = g_new (double, infos->len);
  guint count = 0;

  for (guint i = 0; i < infos->len; i++)
    if (((CalRunInfo *)infos->pdata[i])->wall != CAL_ABSENT)
      times[count++] = ((CalRunInfo *)infos->pdata[i])->wall;
  return cal_format_spread (CAL_UNIT_NANOSECONDS, (CalSeries){ times, count });
}
