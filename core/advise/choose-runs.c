#include "advise/advisor.h"
#include "model/error.h"

#include <glib/gi18n.h>

/* Which stored runs the Advisor draws on. */

void
cal_add_candidates (GArray *candidates, CalProject *project, const GPtrArray *runs,
                    const CalRunInfo *like)
{
  for (guint i = 0; i < runs->len; i++) {
    const CalRunInfo *info = runs->pdata[i];
    gboolean is_alike = like && like->command && g_strcmp0 (info->command, like->command) == 0
                        && g_strcmp0 (info->directory, like->directory) == 0
                        && g_strcmp0 (info->host, like->host) == 0;

    if (info == like || (info->status != CAL_RUN_RUNNING && (!like || is_alike)))
      g_array_append_vals (candidates, &(CalCandidate){ project, info }, 1);
  }
}

static gboolean
is_in_focus (const char *const *focus, const CalProcess *process)
{
  g_autofree char *file = process->executable ? g_path_get_basename (process->executable) : NULL;

  for (; *focus; focus++) {
    const char *list = g_str_has_prefix (*focus, "executable:") ? strchr (*focus, ':') + 1 : *focus;
    g_auto (GStrv) names = g_strsplit (list, ",", -1);

    for (char **name = names; *name; name++)
      if (g_str_equal (*name, "all") || g_strcmp0 (*name, process->name) == 0
          || g_strcmp0 (*name, file) == 0 || g_strcmp0 (*name, process->executable) == 0)
        return TRUE;
  }
  return FALSE;
}

/* NULL if no process of the run is in focus. */
static CalView *
focused_view (CalRun *run, const char *const *focus)
{
  g_autoptr (GArray) filter = cal_filter_new ();

  for (CalId id = 0; id < run->processes->len; id++)
    if (!*focus || is_in_focus (focus, CAL_AT (run->processes, CalProcess, id)))
      g_array_append_vals (filter, &(CalTerm){ CAL_TERM_PROCESS, id }, 1);
  if (filter->len == run->processes->len)
    return cal_view_new (run, NULL);
  return filter->len > 0 ? cal_view_new (run, filter) : NULL;
}

static char *
build_of (const CalModule *module)
{
  return module->build_id ? g_strdup (module->build_id)
                          : g_strdup_printf ("%ld", (long)module->modified);
}

/* BUILDS has the build of each file in the later runs. Adds this run's, unless one differs. */
static gboolean
is_of_newest_build (const CalRun *run, GHashTable *builds)
{
  for (guint pass = 0; pass < 2; pass++)
    for (CalId id = 0; id < run->modules->len; id++) {
      const CalModule *module = CAL_AT (run->modules, CalModule, id);

      if (!module->path || module->kind > CAL_MODULE_LIBRARY)
        continue;

      const char *newest = g_hash_table_lookup (builds, module->path);
      g_autofree char *build = build_of (module);
      if (newest && !g_str_equal (newest, build))
        return FALSE;
      if (pass == 1)
        g_hash_table_insert (builds, g_strdup (module->path), g_steal_pointer (&build));
    }
  return TRUE;
}

static int
newest_first (gconstpointer a, gconstpointer b)
{
  const CalRunInfo *left = ((const CalCandidate *)a)->info,
                   *right = ((const CalCandidate *)b)->info;

  return left->started != right->started ? (left->started < right->started ? 1 : -1)
                                         : g_strcmp0 (left->uuid, right->uuid);
}

gboolean
cal_advisor_add_stored (CalAdvisor *self, GArray *candidates, GCancellable *cancel, GError **error)
{
  const char *const *focus
      = cal_settings_list (cal_advisor_settings (self), CAL_OPTION_ANALYSIS_FOCUS);
  g_autoptr (GHashTable) builds = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_autoptr (GHashTable) rebuilt = g_hash_table_new (g_str_hash, g_str_equal); /* commands */
  guint n_older = 0;

  g_array_sort (candidates, newest_first);
  for (guint i = 0; i < candidates->len; i++) {
    const CalCandidate *each = CAL_AT (candidates, CalCandidate, i);
    char *command = each->info->command;

    if (i > 0 && newest_first (each - 1, each) == 0)
      continue;
    /* Whatever came before an older build is older too, and need not be read. */
    if (command && g_hash_table_contains (rebuilt, command)) {
      n_older++;
      continue;
    }

    g_autoptr (CalRun) run = cal_project_load_run (each->project, each->info->id, cancel, error);
    if (!run)
      return FALSE;

    g_autoptr (CalView) view = focused_view (run, focus);
    if (view && is_of_newest_build (run, builds)) {
      cal_advisor_add_view (self, view);
    } else if (view) {
      n_older++;
      if (command)
        g_hash_table_add (rebuilt, command);
    }
  }
  if (n_older > 0)
    cal_diagnostics_add (cal_advisor_notes (self), "older-builds", CAL_SEVERITY_NOTE, NULL,
                         ngettext ("%u run of an older build was left out.",
                                   "%u runs of older builds were left out.", n_older),
                         n_older);
  return cal_advisor_run_ids (self)->len > 0 || !*focus
         || cal_fail (error, CAL_ERROR_NOT_FOUND,
                      _ ("--analysis-focus: none of these runs has a program “%s”"), *focus);
}
