#include "collect/sources.h"

#include "collect/marks/marks.h"
#include "collect/option-values.h"
#include "collect/timers/diagnostics.h"
#include "model/error.h"

#include <errno.h>
#include <glib/gi18n.h>

static const CalSourceType *const source_types[] = {
#ifdef __x86_64__
  &cal_arcs_source,         &cal_calls_source,         &cal_coverage_source,
#endif
  &cal_cpu_clock_source,    &cal_memory_usage_source,  &cal_system_usage_source,
  &cal_event_totals_source, &cal_traps_source,         &cal_waits_source,
  &cal_counters_source,     &cal_event_samples_source, &cal_pmu_trace_source,
  &cal_watchpoint_source,   &cal_valgrind_source,
};

static void
source_clear (gpointer data)
{
  CalSource *source = data;

  if (source->type->free)
    source->type->free (source->state);
}

static const CalSourceType *
find_type (const char *name)
{
  for (guint i = 0; i < G_N_ELEMENTS (source_types); i++)
    if (g_str_equal (source_types[i]->name, name))
      return source_types[i];
  return NULL;
}

static CalAbilities
needed_abilities (const CalRecording *recording)
{
  return (cal_spec_starts_paused (recording->spec) ? CAL_CAN_PAUSE : 0)
         | (cal_spec_chooses_processes (recording->spec) ? CAL_CAN_CHOOSE : 0)
         | (recording->is_system_wide ? CAL_CAN_SYSTEM : 0);
}

static gboolean
refuse (const CalRecording *recording, CalAbilities lacking, GError **error)
{
  const char *name = recording->spec->measurement->name;

  if (lacking & CAL_CAN_SYSTEM)
    return cal_fail (
        error, CAL_ERROR_USAGE,
        _ ("This %s run follows the threads of one program, and cannot measure the whole system. "
           "Use overview, fprof or scgprof, or give it PIDs."),
        name);
  if (lacking & CAL_CAN_CHOOSE)
    return cal_fail (error, CAL_ERROR_USAGE,
                     _ ("This %s run counts for all the processes, so -p cannot choose among them. "
                        "Measure them all, "
                        "and report with --only-process."),
                     name);
  return cal_fail (error, CAL_ERROR_USAGE,
                   _ ("This %s run counts from the program’s start to its end, so it can have no "
                      "delay or pause."),
                   name);
}

static gboolean
add (GArray *sources, CalRecording *recording, const CalSourceType *type, GError **error)
{
  CalSource source = { type, type->open (recording, error) };

  /* The timers tell the other sources of processes and threads. */
  if (source.state)
    g_array_insert_val (sources, type == &cal_timers_source ? 0 : sources->len, source);
  return source.state != NULL;
}

/* A run goes on without any source but its first. */
static gboolean
add_planned (GArray *sources, CalRecording *recording, GError **error)
{
  CalAbilities needed = needed_abilities (recording);
  g_autoptr (GString) left_out = g_string_new (NULL);

  for (char **name = recording->plan->sources; *name; name++) {
    const CalSourceType *type = find_type (*name);

    if (!type)
      return cal_fail (error, CAL_ERROR_USAGE, _ ("There is no data source “%s”"), *name);
    if (needed & ~type->abilities && sources->len == 0)
      return refuse (recording, needed & ~type->abilities, error);
    if (needed & ~type->abilities) {
      g_string_append_printf (left_out, "%s%s", left_out->len ? ", " : "", *name);
      continue;
    }
    if (recording->inbox && type == &cal_waits_source && !cal_has_schedules ())
      continue;
    if (!add (sources, recording,
              recording->inbox && type == &cal_cpu_clock_source ? &cal_timers_source : type, error))
      return FALSE;
  }
  if (left_out->len > 0)
    cal_diagnostics_add (
        recording->run->diagnostics, "sources-left-out", CAL_SEVERITY_NOTE,
        recording->is_system_wide
            ? _ ("For those, measure the PIDs of the processes that stand out.")
            : NULL,
        recording->is_system_wide
            ? _ ("These cannot be had for the whole system, and were left out: %s.")
            : _ ("These cannot be had for a part of a run, and were left out: %s."),
        left_out->str);
  return TRUE;
}

static gboolean
check (const CalRecording *recording, GError **error)
{
  int denial = recording->spec->attaches ? cal_perf_denial () : 0;

  if (denial)
    return cal_timers_refuse (
        denial, _ ("Without perf events, a program that is already running cannot be measured."),
        _ ("Or start the program with caliper, which then samples it with timers."), error);
  if (recording->inbox && (recording->modes == CAL_PMU_USER || recording->modes == CAL_PMU_KERNEL))
    return cal_timers_refuse (
        cal_perf_denial (),
        _ ("Without perf events, samples in user mode and in the kernel cannot be told apart."),
        _ ("Or leave out --event-defaults."), error);
  return recording->plan->sampled->events->len == 0
         || cal_settings_attribution (recording->spec->settings) == CAL_ATTRIBUTE_MODULES
         || cal_fail (error, CAL_ERROR_USAGE,
                      _ ("attr-proc and attr-none go only with the CPU clock"));
}

GArray *
cal_sources_open (CalRecording *recording, GError **error)
{
  g_autoptr (GArray) sources = g_array_new (FALSE, FALSE, sizeof (CalSource));

  g_array_set_clear_func (sources, source_clear);
  if (!check (recording, error) || !add_planned (sources, recording, error)
      || (recording->marks && !add (sources, recording, &cal_marks_source, error))
      || (recording->is_system_wide && !add (sources, recording, &cal_machine_usage_source, error)))
    return NULL;
  if (!recording->simulation && !cal_recording_open_sideband (recording, CAL_SIDEBAND_RING, TRUE)) {
    cal_recording_refuse (errno, error);
    return NULL;
  }
  return g_steal_pointer (&sources);
}

gboolean
cal_sources_can_pause (const GArray *sources)
{
  for (guint i = 0; i < sources->len; i++)
    if (!(CAL_AT (sources, CalSource, i)->type->abilities & CAL_CAN_PAUSE))
      return FALSE;
  return TRUE;
}
