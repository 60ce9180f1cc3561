#include "collect/counters/sampler.h"
#include "collect/source.h"
#include "model/error.h"
#include "pmu-event.h"

#include <errno.h>
#include <glib/gi18n.h>

/* Samples several events at once, each into a metric of its own. */

typedef struct {
  CalSampling sampling;
  GPtrArray *samplers;
} EventSamples;

static void
event_samples_free (gpointer state)
{
  EventSamples *self = state;

  g_ptr_array_unref (self->samplers);
  g_clear_pointer (&self->sampling.filter, cal_code_filter_free);
  g_clear_pointer (&self->sampling.regions, cal_regions_free);
  g_free (self);
}

/* A sentence on why an event was not sampled. */
static char *
explain (const CalWantedEvent *wanted, int failure)
{
  g_auto (CalPmuRefusal) refusal = cal_pmu_explain (failure, wanted->modes & CAL_PMU_KERNEL);

  if (failure == EBUSY)
    return g_strdup_printf (_ ("No counter is left to sample “%s” beside the other events."),
                            wanted->name);
  if (failure == ENOENT || failure == EINVAL || failure == EOPNOTSUPP)
    return g_strdup_printf (_ ("This machine cannot sample “%s”."), wanted->name);
  return g_strdup_printf (_ ("“%s” cannot be sampled. %s %s"), wanted->name, refusal.cause,
                          refusal.remedy);
}

/* Returns 0 if some kind of core samples it; otherwise an errno. */
static int
open_event (EventSamples *self, CalWantedEvent *wanted)
{
  const GPtrArray *cores = cal_pmu_cores ();
  CalSampler *sampler = cal_sampler_new (&self->sampling, wanted);
  const CalPmuCore *left_out = NULL;
  gboolean is_open = FALSE;
  CalPmuCode code;
  int failure = 0;

  if (cal_pmu_encode_generic (cores->pdata[0], wanted->name, &code)
      && cal_pmu_code_is_in_kernel (&code))
    wanted->modes |= CAL_PMU_KERNEL;
  for (guint i = 0; i < cores->len; i++) {
    failure = cal_sampler_open (sampler, cores->pdata[i], self->samplers->len == 0);
    is_open |= !failure;
    left_out = failure ? cores->pdata[i] : left_out;
  }
  if (!is_open) {
    cal_sampler_free (sampler);
    return failure;
  }
  if (left_out)
    cal_diagnostics_add (self->sampling.recording->run->diagnostics, "one-kind-of-core",
                         CAL_SEVERITY_WARNING,
                         _ ("Keep the program on the other cores with taskset."),
                         _ ("“%s” leaves out the time on %s, which cannot sample it."),
                         wanted->name, left_out->name);
  g_ptr_array_add (self->samplers, sampler);
  return 0;
}

static gboolean
open_events (EventSamples *self, GError **error)
{
  CalRecording *recording = self->sampling.recording;
  GArray *events = recording->plan->sampled->events;
  g_autofree char *first_reason = NULL;

  for (guint i = 0; i < events->len; i++) {
    int failure = open_event (self, CAL_AT (events, CalWantedEvent, i));
    g_autofree char *reason
        = failure ? explain (CAL_AT (events, CalWantedEvent, i), failure) : NULL;

    if (reason && i >= recording->plan->n_offered)
      return cal_fail (error, CAL_ERROR_DENIED, "%s", reason);
    if (reason)
      cal_diagnostics_add (
          recording->run->diagnostics, "event-not-sampled", CAL_SEVERITY_NOTE,
          recording->spec->measurement->simulated && i == 0 ? _ ("Try --source simulated.") : NULL,
          "%s", reason);
    if (!first_reason)
      first_reason = g_steal_pointer (&reason);
  }
  return self->samplers->len > 0
         || cal_fail (error, CAL_ERROR_DENIED, "%s %s", first_reason,
                      recording->spec->measurement->simulated ? _ ("Try --source simulated.")
                                                              : _ ("Try fprof."));
}

static gpointer
event_samples_open (CalRecording *recording, GError **error)
{
  EventSamples *self = g_new (EventSamples, 1);
  gboolean names_data
      = cal_settings_flag (recording->spec->settings, CAL_OPTION_DCACHE_DATA_PROFILE);

  *self = (EventSamples){
    { recording, recording->plan->sampled->events->len, cal_code_filter_new (recording),
      names_data ? cal_regions_new (recording) : NULL, .unknown_data = CAL_NONE },
    g_ptr_array_new_with_free_func ((GDestroyNotify)cal_sampler_free),
  };
  if (open_events (self, error))
    return self;
  event_samples_free (self);
  return NULL;
}

static void
event_samples_finish (gpointer state)
{
  EventSamples *self = state;
  CalRecording *recording = self->sampling.recording;

  for (guint i = 0; i < self->samplers->len; i++)
    cal_sampler_finish (self->samplers->pdata[i]);
  if (self->sampling.filter)
    cal_code_filter_diagnose (self->sampling.filter,
                              cal_sampler_is_exact (self->samplers->pdata[0]));
  if (!g_strv_contains ((const char **)recording->plan->sources, "cpu-clock"))
    cal_stack_builder_diagnose (
        recording->stacks,
        cal_settings_number (recording->spec->settings, CAL_OPTION_STACK_SIZE) * 1024);
}

const CalSourceType cal_event_samples_source = {
  "event-samples",
  event_samples_open,
  NULL,
  NULL,
  event_samples_finish,
  event_samples_free,
  .abilities = CAL_CAN_DO_PART | CAL_CAN_SYSTEM,
};
