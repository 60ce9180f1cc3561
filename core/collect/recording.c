#include "collect/recording.h"

#include "collect/option-values.h"
#include "collect/proc.h"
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
  self->extent = cal_extent_new (self->run, spec);
  self->is_system_wide = cal_settings_are_system_wide (spec->settings);
  self->excluded_pid
      = cal_settings_flag (spec->settings, CAL_OPTION_EXCLUDE_CALIPER) ? getpid () : 0;
  if (cal_settings_text (spec->settings, CAL_OPTION_EVENT_DEFAULTS))
    self->modes = cal_parse_modes (cal_settings_text (spec->settings, CAL_OPTION_EVENT_DEFAULTS));
  self->period = cal_settings_draw_period (spec->settings);
  cal_pmu_stream_pause (self->stream, cal_extent_is_paused (self->extent));
  cal_stack_builder_limit (self->stacks,
                           MAX (cal_settings_number (spec->settings, CAL_OPTION_FRAME_DEPTH), 0),
                           cal_settings_flag (spec->settings, CAL_OPTION_KERNEL_STACK));
}

void
cal_recording_clear (CalRecording *self)
{
  g_array_unref (self->listeners);
  cal_pmu_stream_free (self->stream);
  cal_switch_counts_free (self->switches);
  g_array_unref (self->accounts);
  cal_extent_free (self->extent);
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
  own.attr.exclude_idle = self->is_system_wide && own.attr.type == PERF_TYPE_SOFTWARE
                          && cal_settings_flag (self->spec->settings, CAL_OPTION_EXCLUDE_IDLE);
  own.stays |= self->is_system_wide;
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

  request.attr.mmap = request.attr.mmap2
      = cal_settings_attribution (self->spec->settings) == CAL_ATTRIBUTE_MODULES;
  if (cal_settings_attribution (self->spec->settings) == CAL_ATTRIBUTE_NONE)
    return TRUE;
  if (!self->sideband)
    self->sideband = (fit ? cal_recording_fit_event : cal_recording_open_event) (self, &request);
  return self->sideband || self->inbox || self->needs_no_sideband;
}

void
cal_recording_listen (CalRecording *self, CalPmuHandler handler, gpointer data)
{
  g_array_append_vals (self->listeners, &(Listener){ handler, data }, 1);
}

/* Reads the clocks of the live threads, for cal_recording_measured_clock(). */
static void
mark_clocks (CalRecording *self, gboolean paused)
{
  const CalRun *run = self->run;

  for (guint i = 0; i < run->threads->len; i++) {
    const CalThread *thread = CAL_AT (run->threads, CalThread, i);
    CalPmuRecord record
        = { .pid = CAL_AT (run->processes, CalProcess, thread->process)->pid, .tid = thread->tid };
    gint64 clock
        = thread->end == CAL_ABSENT ? cal_proc_thread_time (record.pid, record.tid) : CAL_ABSENT;

    if (clock == CAL_ABSENT)
      continue;

    CalAccount *account
        = cal_accounts_find (self->accounts, cal_tracker_task (self->tracker, &record));
    account->before_mark += paused ? clock - account->mark : 0;
    account->mark = clock;
  }
}

void
cal_recording_set_paused (CalRecording *self, gboolean paused)
{
  if (paused == cal_extent_is_paused (self->extent))
    return;
  cal_extent_set_paused (self->extent, paused, cal_pmu_now () - self->origin);
  cal_pmu_stream_pause (self->stream, paused);
  if (!self->is_system_wide)
    mark_clocks (self, paused);
}

gint64
cal_recording_measured_clock (const CalRecording *self, const CalAccount *account, gint64 clock)
{
  gint64 end = CAL_AT (self->run->threads, CalThread, account->thread)->end;
  gboolean ended_paused = end == CAL_ABSENT ? cal_extent_is_paused (self->extent)
                                            : !cal_extent_has_time (self->extent, end);

  return account->before_mark + (ended_paused ? 0 : MAX (clock - account->mark, 0));
}

CalUnsampled
cal_recording_add_unsampled (CalRecording *self, CalId metric, CalTimeFacts *facts)
{
  GArray *accounts = self->accounts;
  gboolean has_all = TRUE;
  gint64 sampled = 0;

  if (cal_extent_has_pauses (self->extent))
    cal_time_facts_reduce_to_clocks (facts, accounts);
  for (guint i = 0; i < accounts->len; i++) {
    CalAccount *account = CAL_AT (accounts, CalAccount, i);

    account->is_left_out = !cal_extent_has_thread (self->extent, account->thread);
    has_all &= !account->is_left_out && account->discarded == 0;
    sampled += account->sampled - account->discarded;
  }

  CalUnsampled all = cal_unsampled_split (accounts, facts);
  CalUnsampled added = cal_unsampled_add (self->run, metric, accounts, facts, &all);

  if (has_all)
    return all;
  facts->total = sampled + added.in_kernel + added.too_short + added.lost;
  return added;
}

CalId
cal_recording_cpu_metric (CalRecording *self)
{
  CalId id = cal_run_find_metric (self->run, "cpu");

  return id != CAL_NONE ? id
                        : cal_run_add_metric (self->run, "cpu", CAL_UNIT_NANOSECONDS,
                                              CAL_METRIC_TIMER, self->period);
}

gboolean
cal_recording_refuse (int failure, GError **error)
{
  g_auto (CalPmuRefusal) refusal = cal_pmu_explain (failure, FALSE);

  return cal_fail (error, CAL_ERROR_DENIED, _ ("The kernel does not allow profiling. %s %s"),
                   refusal.cause, refusal.remedy);
}
