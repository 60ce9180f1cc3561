#include "collect/counters/sampler.h"
#include "collect/source.h"
#include "model/error.h"
#include "pmu-event.h"
#include "pmu-group.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <glib/gstdio.h>

/* Samples one event, and reads others with each sample. What each has counted since the thread's
 * last sample on that CPU becomes a sample of its metric, with the same time and stack. */

typedef struct Trace Trace;

typedef struct {
  Trace *trace;
  GPtrArray *events; /* the leader first */
  GArray *metrics;   /* CalId, for each */
} Group;

struct Trace {
  CalSampling sampling;
  Group *groups; /* for each kind of core */
  guint n_groups;
  gboolean by_thread; /* before Linux 6.12, samples of inherited events cannot carry counts */
  CalIndexMap places; /* by thread and CPU: where its last counts are */
  GArray *counts;
  gint64 sampled; /* the first event's total */
  gboolean was_throttled;
  guint n_missed;
};

static void
trace_free (gpointer state)
{
  Trace *self = state;

  for (guint i = 0; i < self->n_groups; i++) {
    g_ptr_array_unref (self->groups[i].events);
    g_array_unref (self->groups[i].metrics);
  }
  g_free (self->groups);
  cal_index_map_clear (&self->places);
  g_array_unref (self->counts);
  g_free (self);
}

static void
on_record (const CalPmuRecord *record, gpointer data)
{
  const Group *group = data;
  Trace *self = group->trace;
  CalRecording *recording = self->sampling.recording;

  self->was_throttled |= record->type == PERF_RECORD_THROTTLE;
  if (record->type != PERF_RECORD_SAMPLE || record->sample.n_counts != group->metrics->len)
    return;

  CalTask task = cal_tracker_task (recording->tracker, record);
  CalId place
      = cal_index_map_intern (&self->places, task.first_thread, record->cpu, self->counts->len);
  CalSample sample = { (gint64)record->time - recording->origin, 0,
                       cal_stack_builder_add_record (recording->stacks, task.thread, task.space,
                                                     &record->sample),
                       task.thread, record->cpu };

  if (place == self->counts->len)
    g_array_set_size (self->counts, place + group->metrics->len);
  for (guint i = 0; i < group->metrics->len; i++) {
    guint64 *last = CAL_AT (self->counts, guint64, place + i);

    sample.metric = g_array_index (group->metrics, CalId, i);
    sample.weight = record->sample.counts[i] - MIN (*last, record->sample.counts[i]);
    self->sampled += i == 0 ? sample.weight : 0;
    *last = record->sample.counts[i];
    if (sample.weight > 0)
      cal_run_add_sample (recording->run, sample);
  }
  recording->run->info->samples++;
}

static void
on_sideband (const CalPmuRecord *record, gpointer data)
{
  Trace *self = data;

  for (const Group *group = self->groups; group < self->groups + self->n_groups; group++)
    for (guint i = 0; i < group->events->len; i++)
      if (record->type == PERF_RECORD_EXIT) {
        cal_pmu_event_unfollow (group->events->pdata[i], record->tid);
      } else if (record->type == PERF_RECORD_FORK
                 && cal_pmu_event_follow (group->events->pdata[i], record->tid) != 0) {
        self->n_missed++;
        break;
      }
}

static gboolean
add_event (Trace *self, Group *group, const CalWantedEvent *wanted, const CalPmuCode *code,
           CalPmuRequest request)
{
  CalRecording *recording = self->sampling.recording;
  g_autofree char *name
      = cal_event_choice_label (recording->plan->sampled, wanted->name, wanted->modes);
  CalId metric
      = cal_run_find_metric (recording->run, g_str_equal (name, "cpu-clock") ? "cpu" : name);

  request.stays = self->by_thread;

  CalPmuEvent *event = cal_recording_fit_event (recording, &request);
  if (!event)
    return FALSE;
  if (metric == CAL_NONE)
    metric = cal_sampling_add_metric (&self->sampling, name, code,
                                      request.attr.freq ? 1 : request.attr.sample_period);
  g_ptr_array_add (group->events, event);
  g_array_append_val (group->metrics, metric);
  return TRUE;
}

/* Returns whether it was added. ATTRS has the group so far. */
static gboolean
add_member (Trace *self, Group *group, const CalPmuCore *core, CalWantedEvent wanted, GArray *attrs)
{
  CalPmuCode code;

  if (cal_event_try (core, wanted.name, wanted.modes, &code) != 0)
    return FALSE;

  CalPmuRequest request = { cal_pmu_code_attr (&code, cal_pmu_code_is_in_kernel (&code)
                                                          ? CAL_PMU_USER | CAL_PMU_KERNEL
                                                          : wanted.modes),
                            .leader = group->events->pdata[0] };
  g_array_append_val (attrs, request.attr);
  if (cal_pmu_try_group (core, (struct perf_event_attr *)attrs->data, attrs->len) == 0
      && add_event (self, group, &wanted, &code, request))
    return TRUE;
  g_array_set_size (attrs, attrs->len - 1);
  return FALSE;
}

static gboolean
can_inherit (const CalPmuRequest *request)
{
  struct perf_event_attr attr = request->attr;

  attr.inherit = attr.disabled = TRUE;
  attr.sample_type |= PERF_SAMPLE_TID;

  int fd = cal_pmu_open (&attr, 0, -1);
  return fd >= 0 && g_close (fd, NULL);
}

static gboolean
open_group (Trace *self, Group *group, const CalPmuCore *core, GError **error)
{
  const CalCounterPlan *plan = self->sampling.recording->plan;
  const CalWantedEvent *sampled = CAL_AT (plan->sampled->events, CalWantedEvent, 0);
  g_autoptr (GArray) attrs = g_array_new (FALSE, FALSE, sizeof (struct perf_event_attr));
  CalPmuCode code;

  *group = (Group){ self, g_ptr_array_new (), g_array_new (FALSE, FALSE, sizeof (CalId)) };
  if (cal_event_try (core, sampled->name, sampled->modes, &code) != 0)
    return cal_fail (error, CAL_ERROR_DENIED, _ ("This machine cannot sample “%s”."),
                     sampled->name);

  CalPmuRequest request = cal_sampling_request (&self->sampling, &code, sampled);
  g_array_append_val (attrs, request.attr);
  request.attr.sample_type |= PERF_SAMPLE_READ;
  request.attr.pinned = TRUE;
  request.cpus = core->cpus;
  request.handler = on_record;
  request.data = group;
  self->by_thread = !can_inherit (&request);
  if (!add_event (self, group, sampled, &code, request))
    return cal_recording_refuse (errno, error);

  for (guint i = 0; i < plan->counted->events->len; i++) {
    const CalWantedEvent *wanted = CAL_AT (plan->counted->events, CalWantedEvent, i);

    if (!g_str_equal (wanted->name, sampled->name)
        && !add_member (self, group, core, *wanted, attrs) && plan->names_counts)
      return cal_fail (error, CAL_ERROR_DENIED,
                       _ ("“%s” cannot be read with each sample: no counter is left for it, or it "
                          "happens in the kernel."),
                       wanted->name);
  }
  return plan->counted->metrics->len == 0
         || cal_fail (error, CAL_ERROR_USAGE,
                      _ ("A trace reads events; for sets and ratios over time, use cpu"));
}

static gpointer
trace_open (CalRecording *recording, GError **error)
{
  const GPtrArray *cores = cal_pmu_cores ();
  Trace *self = g_new (Trace, 1);

  *self = (Trace){ { recording, 1 },
                   g_new0 (Group, cores->len),
                   .counts = g_array_new (FALSE, TRUE, sizeof (guint64)) };
  while (self->n_groups < cores->len) {
    guint index = self->n_groups++;

    if (!open_group (self, &self->groups[index], cores->pdata[index], error)) {
      trace_free (self);
      return NULL;
    }
  }
  if (self->by_thread)
    cal_recording_listen (recording, on_sideband, self);
  return self;
}

static void
trace_finish (gpointer state)
{
  Trace *self = state;
  CalRun *run = self->sampling.recording->run;
  gint64 lost = 0;

  for (guint i = 0; i < self->n_groups; i++)
    lost += cal_pmu_event_lost (self->groups[i].events->pdata[0]);
  if (run->info->samples > 0)
    CAL_AT (run->metrics, CalMetric, 0)->period = MAX (self->sampled / run->info->samples, 1);
  cal_sampling_diagnose (&self->sampling, lost, self->was_throttled);
  if (self->by_thread && run->threads->len > 1)
    cal_diagnostics_add (run->diagnostics, "trace-by-thread", CAL_SEVERITY_NOTE,
                         _ ("Use Linux 6.12 or later."),
                         _ ("This kernel lets a new thread be traced only from a moment after its "
                            "start; %u were missed altogether."),
                         self->n_missed);
}

const CalSourceType cal_pmu_trace_source = {
  "pmu-trace", trace_open, NULL, NULL, trace_finish, trace_free,
};
