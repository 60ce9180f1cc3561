#include "analyze/merge-parts.h"
#include "model/language.h"

#include <glib/gi18n.h>

static void
add_figure (gint64 *sum, gint64 figure, gboolean is_first)
{
  *sum = is_first                                     ? figure
         : *sum == CAL_ABSENT || figure == CAL_ABSENT ? CAL_ABSENT
                                                      : *sum + figure;
}

/* A fact stays only if every run has the same. These return whether it does. */
static gboolean
keep_common_text (char **kept, const char *text, gboolean is_first)
{
  if (is_first)
    cal_set_text (kept, text);
  if (g_strcmp0 (*kept, text) == 0)
    return TRUE;
  g_clear_pointer (kept, g_free);
  return FALSE;
}

static void
keep_common_number (gint64 *kept, gint64 number, gboolean is_first)
{
  *kept = is_first || *kept == number ? number : CAL_ABSENT;
}

static void
add_diagnostics (CalMerger *self, const CalRun *run)
{
  g_auto (CalEnglish) english = cal_write_english (NULL);
  GArray *all = self->run->diagnostics;

  for (guint i = 0; i < run->diagnostics->len; i++) {
    const CalDiagnostic *diagnostic = CAL_AT (run->diagnostics, CalDiagnostic, i);

    /* Runs say the same with other figures, so the first run to have a kind speaks for all. */
    if (cal_merger_intern (self, self->n_runs, "diagnostic %s", diagnostic->code) == self->n_runs)
      cal_diagnostics_add (all, diagnostic->code, diagnostic->severity, diagnostic->remedy,
                           _ ("In run %ld: %s"), (long)run->info->id, diagnostic->message);
  }
}

void
cal_merger_add_facts (CalMerger *self, const CalRun *run)
{
  CalRunInfo *all = self->run->info;
  const CalRunInfo *info = run->info;
  gboolean is_first = self->n_runs == 0;

  if (is_first) {
    all->status = CAL_RUN_COMPLETE;
    all->started
        = self->kind == CAL_MERGE_MEAN ? info->started : g_get_real_time () * CAL_MICROSECOND;
  }
  if (self->kind == CAL_MERGE_MEAN) {
    all->id = info->id;
    all->group_id = info->group_id;
    keep_common_text (&all->name, info->name, is_first);
    keep_common_text (&all->note, info->note, is_first);
    keep_common_text (&all->specification, info->specification, is_first);
  }
  if (info->status != CAL_RUN_COMPLETE)
    all->status = CAL_RUN_INTERRUPTED;

  add_figure (&all->merged, info->merged == CAL_ABSENT ? 1 : info->merged, is_first);
  if (self->kind == CAL_MERGE_SUM && cal_merger_overlaps (self, run)) {
    all->wall = MAX (all->wall, info->wall);
    all->turns = MAX (all->turns, 1);
  } else {
    add_figure (&all->wall, info->wall, is_first);
    add_figure (&all->turns, MAX (info->turns, 1), is_first);
  }
  add_figure (&all->user, info->user, is_first);
  add_figure (&all->system, info->system, is_first);
  add_figure (&all->other_work, info->other_work, is_first);
  add_figure (&all->samples, info->samples, is_first);
  add_figure (&all->lost, info->lost, is_first);
  add_figure (&all->truncated, info->truncated, is_first);
  keep_common_number (&all->exit_code, info->exit_code, is_first);
  keep_common_number (&all->exit_signal, info->exit_signal, is_first);
  keep_common_number (&all->cpus, info->cpus, is_first);
  keep_common_text (&all->measurement, info->measurement, is_first);
  keep_common_text (&all->command, info->command, is_first);
  keep_common_text (&all->directory, info->directory, is_first);
  keep_common_text (&all->git_commit, info->git_commit, is_first);
  keep_common_text (&all->kernel, info->kernel, is_first);
  keep_common_text (&all->architecture, info->architecture, is_first);
  self->mixes_machines
      |= !keep_common_text (&all->host, info->host, is_first) && info->rank == CAL_ABSENT;
  self->mixes_machines |= !keep_common_text (&all->processor, info->processor, is_first);
  add_diagnostics (self, run);
}

void
cal_merger_finish_facts (CalMerger *self)
{
  g_auto (CalEnglish) english = cal_write_english (NULL);
  CalRunInfo *info = self->run->info;
  gint64 *times[] = { &info->wall, &info->user, &info->system, &info->other_work };

  if (self->kind == CAL_MERGE_MEAN) {
    self->run->mean_of = self->n_runs;
    info->merged = info->turns = CAL_ABSENT;
    for (guint i = 0; i < G_N_ELEMENTS (times); i++)
      if (*times[i] != CAL_ABSENT)
        *times[i] /= self->n_runs;
  } else {
    cal_set_text (&info->measurement, "merge");
  }
  if (self->mixed_module)
    cal_diagnostics_add (
        self->run->diagnostics, "mixed-builds", CAL_SEVERITY_WARNING,
        _ ("To see how builds differ, compare the runs."),
        _ ("These runs are of different builds of %s, whose functions are added up by name."),
        self->mixed_module);
  if (self->mixes_machines)
    cal_diagnostics_add (
        self->run->diagnostics, "mixed-machines", CAL_SEVERITY_WARNING,
        _ ("Merge the runs of each machine apart, unless they did parts of one job."),
        _ ("These runs were measured on different machines, so the same work may have cost more in "
           "some."));
}
