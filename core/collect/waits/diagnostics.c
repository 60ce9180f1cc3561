#include "collect/waits/diagnostics.h"

#include "collect/figures.h"
#include "collect/system-call-names.h"
#include "pmu-event.h"

#include <glib/gi18n.h>

#define NOTICEABLE (20 * CAL_MILLISECOND)
#define CALLS_SECTION "system_calls"

static void
diagnose_denial (const CalBooks *books, const CalSightings *sightings)
{
  GArray *diagnostics = books->run->diagnostics;
  int scope = cal_pmu_setting ("yama/ptrace_scope", 0);
  const char *code = "waits-unreadable";

  if (scope > 1 || (scope == 1 && sightings->recording->spec->attaches))
    cal_diagnostics_add (diagnostics, code, CAL_SEVERITY_WARNING,
                         scope == 1   ? _ ("Start the program with caliper, or run “sudo sysctl "
                                             "kernel.yama.ptrace_scope=0”, which lasts until reboot.")
                         : scope == 2 ? _ ("Measure as root, or lower that setting.")
                                      : _ ("That setting can be lowered only by a reboot."),
                         _ ("Waits have their lengths but no stacks, because "
                            "kernel.yama.ptrace_scope is %d, which forbids reading this process."),
                         scope);
  else if (sightings->is_only_memory_denied)
    cal_diagnostics_add (diagnostics, code, CAL_SEVERITY_WARNING,
                         _ ("Allow process_vm_readv in the seccomp filter; in a container, add the "
                            "capability SYS_PTRACE."),
                         _ ("Waits have their lengths but no callers, because the program’s memory "
                            "could not be read (process_vm_readv: %s)."),
                         g_strerror (sightings->failure));
  else
    cal_diagnostics_add (diagnostics, code, CAL_SEVERITY_WARNING, _ ("Measure as root."),
                         _ ("Some waits have their lengths but no stacks, because you may not read "
                            "the process (%s). It has made itself undumpable or changed its user, "
                            "or a security module forbids it."),
                         g_strerror (sightings->failure));
}

static void
diagnose_unseen (const CalBooks *books, gint64 interval)
{
  g_autofree char *share = cal_format_share (books->unseen, books->total);
  g_autofree char *time = cal_format_quantity (CAL_UNIT_NANOSECONDS, interval);

  cal_diagnostics_add (books->run->diagnostics, "waits-unseen",
                       books->unseen * 5 > books->total ? CAL_SEVERITY_WARNING : CAL_SEVERITY_NOTE,
                       _ ("Measure for longer, or look more often with --wait-interval."),
                       _ ("%s of the blocked time is shown as [no stack]: the waits were too short "
                          "or too few for a look every %s to catch one like them."),
                       share, time);
}

void
cal_waits_diagnose (const CalBooks *books, const CalSightings *sightings, guint64 lost,
                    gint64 interval)
{
  if (lost > 0)
    cal_diagnostics_add (books->run->diagnostics, "lost-switches", CAL_SEVERITY_WARNING,
                         _ ("Measure when the machine is less busy, or raise “ulimit -l”."),
                         _ ("Some context switches were lost, because a buffer filled before it "
                            "could be read. The blocked time there is shown as [no stack], and may "
                            "be wrong for threads that ended meanwhile."));
  if (sightings->n_denied * 100 > sightings->n_seen)
    diagnose_denial (books, sightings);
  else if (lost == 0 && !cal_spec_is_snapshot (sightings->recording->spec)
           && books->unseen > NOTICEABLE && books->unseen * 20 > books->total)
    diagnose_unseen (books, interval);
}

static int
longest_first (gconstpointer a, gconstpointer b, gpointer times)
{
  gint64 left = ((const gint64 *)times)[*(const guint *)a];
  gint64 right = ((const gint64 *)times)[*(const guint *)b];

  return (left < right) - (left > right);
}

void
cal_waits_add_figures (const CalBooks *books)
{
  g_autoptr (GArray) calls = g_array_new (FALSE, FALSE, sizeof (guint));
  CalRun *run = books->run;

  for (guint i = 0; i < run->figures->len; i++) {
    const CalFigure *figure = CAL_AT (run->figures, CalFigure, i);

    if (g_str_equal (figure->section, CALLS_SECTION) && figure->count != CAL_ABSENT)
      return;
  }
  for (guint call = 0; call < books->by_call->len; call++)
    if (g_array_index (books->by_call, gint64, call) > 0)
      g_array_append_val (calls, call);
  g_array_sort_with_data (calls, longest_first, books->by_call->data);

  for (guint i = 0; i < calls->len; i++) {
    guint call = g_array_index (calls, guint, i);
    g_autofree char *name = cal_system_call_name (call);

    cal_add_kernel_figure (run, CALLS_SECTION, name, name, CAL_UNIT_NANOSECONDS,
                           g_array_index (books->by_call, gint64, call),
                           _ ("Time blocked, sampled."))
        ->source
        = CAL_METRIC_TIMER;
  }
}
