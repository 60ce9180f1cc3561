#include "collect/counts/counts.h"

#include <glib/gi18n.h>

/* A library of data alone has less. */
#define LEAST_CODE 1024

#define SIMULATE N_ ("Measure with --source simulated, which is slow and patches nothing.")

static void
diagnose_modules (const CalCounting *self, CalRun *run)
{
  guint n_functions = 0, n_left = 0;

  for (guint i = 0; i < self->libraries->len; i++) {
    const CalLibrary *library = self->libraries->pdata[i];
    const CalPlan *plan = library->plan;
    const char *obstacle = !plan                  ? N_ ("its file cannot be read")
                           : plan->obstacle       ? plan->obstacle
                           : library->was_refused ? N_ ("a process could not change its code")
                           : !plan->bytes && plan->text_size > LEAST_CODE
                               ? N_ ("it has neither symbols nor unwind tables")
                               : NULL;

    if (library->is_chosen && obstacle)
      cal_diagnostics_add (run->diagnostics, "module-not-counted", CAL_SEVERITY_WARNING,
                           _ (SIMULATE), _ ("The functions of %s are not counted, because %s."),
                           CAL_AT (run->modules, CalModule, library->module)->name, _ (obstacle));
    for (guint j = 0; plan && library->is_listed && j < plan->functions->len; j++, n_functions++)
      n_left += CAL_AT (plan->functions, CalPlannedFunction, j)->obstacle != NULL;
  }
  if (n_left > 0)
    cal_diagnostics_add (
        run->diagnostics, "functions-not-counted",
        n_left * 100 > n_functions && n_left > 2 ? CAL_SEVERITY_WARNING : CAL_SEVERITY_NOTE,
        _ ("The table “not-counted” lists them. --source simulated counts them too."),
        ngettext ("%'u function of %'u cannot be patched safely, and is not counted.",
                  "%'u functions of %'u cannot be patched safely, and are not counted.", n_left),
        n_left, n_functions);
}

static void
diagnose_programs (const CalCounting *self, CalRun *run)
{
  const char *example = NULL;
  guint n_missed = 0;

  for (CalId id = 0; id < run->processes->len; id++) {
    const CalProcess *process = CAL_AT (run->processes, CalProcess, id);
    gpointer key = GINT_TO_POINTER (process->pid);
    guint n_counted = GPOINTER_TO_UINT (g_hash_table_lookup (self->counted, key));

    if (process->origin == CAL_ORIGIN_FORK)
      continue;
    if (n_counted > 0) {
      g_hash_table_insert (self->counted, key, GUINT_TO_POINTER (n_counted - 1));
    } else {
      n_missed++;
      example = example ? example : process->name;
    }
  }
  if (example)
    cal_diagnostics_add (
        run->diagnostics, "program-not-counted", CAL_SEVERITY_WARNING,
        _ ("A program is left alone if it is set-user-ID or 32-bit, is being debugged, runs as "
           "another user or in other namespaces, or is started by one that is not counted."),
        ngettext ("%'u program was not counted: %s.", "%'u programs were not counted, such as %s.",
                  n_missed),
        n_missed, example);
}

void
cal_counting_diagnose (CalCounting *self)
{
  CalRun *run = self->recording->run;

  diagnose_modules (self, run);
  diagnose_programs (self, run);
  if (self->n_unreadable)
    cal_diagnostics_add (run->diagnostics, "module-not-counted", CAL_SEVERITY_WARNING, _ (SIMULATE),
                         _ ("Some libraries are not counted, because the process that loaded them "
                            "had hidden its memory or changed its user or namespaces."));
  if (self->n_retired)
    cal_diagnostics_add (run->diagnostics, "counting-stopped", CAL_SEVERITY_ERROR, _ (SIMULATE),
                         _ ("The counts are too low. A process uses the %%gs register, which "
                            "counting needs, so its patches were taken out."));
  if (cal_office_n_setless (self->office))
    cal_diagnostics_add (run->diagnostics, "counts-inexact", CAL_SEVERITY_ERROR,
                         _ ("Each thread needs 33 MB of address space, and of the size of a file "
                            "in memory. Raise “ulimit -v” and “ulimit -f”."),
                         _ ("The counts may be too low, because some threads could not get "
                            "counters of their own."));
  if (self->n_arcless)
    cal_diagnostics_add (run->diagnostics, "too-many-arcs", CAL_SEVERITY_WARNING,
                         _ ("Count fewer modules, with --module-exclude."),
                         _ ("A thread made calls from over a million places. Every call is "
                            "counted, but some have no caller."));
}
