#include "collect/recording.h"

#include "collect/switch-counts.h"
#include "model/error.h"
#include "pmu-event.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <unistd.h>

typedef struct {
  CalPmuHandler handler;
  gpointer data;
} Listener;

void
cal_recording_init (CalRecording *self, const CalSpec *spec, int pid, int epoll)
{
  self->spec = spec;
  self->pid = pid;
  self->epoll = epoll;
  self->run = cal_run_new ();
  self->images = cal_images_new (self->run);
  self->globals = cal_globals_new (self->run);
  self->tracker = cal_tracker_new (self->run, self->images);
  self->stacks = cal_stack_builder_new (self->run);
  self->tally = cal_tally_new (self->run);
  self->switches = cal_switch_counts_new (self);
  self->accounts = cal_accounts_new ();
  self->stream = cal_pmu_stream_new (epoll);
  self->listeners = g_array_new (FALSE, FALSE, sizeof (Listener));
}

void
cal_recording_clear (CalRecording *self)
{
  g_array_unref (self->listeners);
  cal_pmu_stream_free (self->stream);
  cal_switch_counts_free (self->switches);
  g_array_unref (self->accounts);
  cal_tally_free (self->tally);
  cal_stack_builder_free (self->stacks);
  cal_tracker_free (self->tracker);
  cal_globals_free (self->globals);
  cal_images_free (self->images);
  g_clear_pointer (&self->run, cal_run_unref);
  close (self->epoll);
}

CalPmuEvent *
cal_recording_open_event (CalRecording *self, const CalPmuRequest *request)
{
  CalPmuRequest own = *request;

  own.attr.disabled = TRUE;
  own.attr.enable_on_exec = !self->spec->attaches;
  return cal_pmu_stream_open (self->stream, &own);
}

CalPmuEvent *
cal_recording_fit_event (CalRecording *self, const CalPmuRequest *request)
{
  CalPmuRequest own = *request;
  CalPmuEvent *event;

  while (!(event = cal_recording_open_event (self, &own)) && errno == ENOBUFS
         && own.ring_size > MAX ((gsize)getpagesize (), 4 * (gsize)own.attr.sample_stack_user))
    own.ring_size /= 2;
  return event;
}

gsize
cal_recording_ring_share (gsize wanted, gsize all, guint part)
{
  gsize allowed = cal_pmu_lockable_per_cpu () / part;
  gsize size = MIN (MIN (wanted, allowed), all / sysconf (_SC_NPROCESSORS_ONLN));

  return (gsize)1 << (g_bit_storage (size) - 1);
}

void
cal_recording_announce (CalRecording *self, const CalPmuRecord *record)
{
  cal_tracker_apply (self->tracker, record);
  for (guint i = 0; i < self->listeners->len; i++) {
    const Listener *listener = CAL_AT (self->listeners, Listener, i);

    listener->handler (record, listener->data);
  }
}

static void
on_sideband_record (const CalPmuRecord *record, gpointer data)
{
  cal_recording_announce (data, record);
}

gboolean
cal_recording_open_sideband (CalRecording *self, gsize ring_size, gboolean fit)
{
  CalPmuRequest request = {
    .attr = {
      .type = PERF_TYPE_SOFTWARE,
      .config = PERF_COUNT_SW_DUMMY,
      .exclude_kernel = TRUE,
      .exclude_hv = TRUE,
      .mmap = TRUE,
      .mmap2 = TRUE,
      .task = TRUE,
      .comm = TRUE,
      .comm_exec = TRUE,
    },
    .ring_size = ring_size,
    .urgent = TRUE,
    .handler = on_sideband_record,
    .data = self,
  };

  if (!self->sideband)
    self->sideband = (fit ? cal_recording_fit_event : cal_recording_open_event) (self, &request);
  return self->sideband || self->inbox || self->needs_no_sideband;
}

void
cal_recording_listen (CalRecording *self, CalPmuHandler handler, gpointer data)
{
  g_array_append_vals (self->listeners, &(Listener){ handler, data }, 1);
}

CalId
cal_recording_cpu_metric (CalRecording *self)
{
  CalId id = cal_run_find_metric (self->run, "cpu");

  return id != CAL_NONE ? id
                        : cal_run_add_metric (
                            self->run, "cpu", CAL_UNIT_NANOSECONDS, CAL_METRIC_TIMER,
                            cal_settings_number (self->spec->settings, CAL_OPTION_SAMPLING_SPEC));
}

gboolean
cal_recording_refuse (int failure, GError **error)
{
  g_auto (CalPmuRefusal) refusal = cal_pmu_explain (failure, FALSE);

  return cal_fail (error, CAL_ERROR_DENIED, _ ("The kernel does not allow profiling. %s %s"),
                   refusal.cause, refusal.remedy);
}
