#include "collect/collector.h"

#include "collect/attach.h"
#include "collect/channel.h"
#include "collect/family.h"
#include "collect/job.h"
#include "collect/keeper.h"
#include "collect/launch.h"
#include "collect/marks/marks.h"
#include "collect/option-values.h"
#include "collect/scope.h"
#include "collect/sources.h"
#include "model/error.h"
#include "model/language.h"
#include "pmu-event.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <unistd.h>

#define PROGRESS_INTERVAL (100 * CAL_MILLISECOND)
#define LONGEST_MESSAGE 65536

/* How long a snapshot waits for the stack of a thread that keeps to the kernel. */
#define LONGEST_SNAPSHOT CAL_SECOND

typedef enum {
  WAKE_SOURCE,
  WAKE_SIGNAL,
  WAKE_CHANNEL,
} Wake;

typedef struct {
  CalRecording recording;
  CalLaunch launch; /* one of these two is used, unless the whole system is measured */
  CalAttachment attachment;
  CalFamily family;
  GArray *sources;
  CalRunWriter *writer;
  struct rlimit old_files;

  int channel;
  GString *inbox;
  gint64 next_progress;

  gint64 work_before; /* see other_work() */
  gint64 duration;    /* of the measured time */
  gint64 resume_at;   /* the end of the delay, or G_MAXINT64 */
  gboolean root_ended, killing, done, was_stopped, has_refused_pause;
} Collector;

void
cal_outcome_clear (CalOutcome *self)
{
  g_clear_pointer (&self->project, g_free);
  g_clear_pointer (&self->rescue_cause, g_free);
}

static void
collector_clear (Collector *self)
{
  CalRecording *recording = &self->recording;

  g_clear_pointer (&self->writer, cal_run_writer_free);
  g_clear_pointer (&self->sources, g_array_unref);
  cal_launch_clear (&self->launch);
  cal_attachment_clear (&self->attachment);
  cal_family_clear (&self->family);
  g_clear_pointer (&recording->simulation, cal_simulation_free);
  g_clear_pointer (&recording->plan, cal_counter_plan_free);
  if (!recording->run)
    return;
  setrlimit (RLIMIT_NOFILE, &self->old_files);
  cal_recording_clear (recording);
  g_string_free (self->inbox, TRUE);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Collector, collector_clear)

static gboolean
attaches (const Collector *self)
{
  return self->recording.spec->attaches;
}

static gboolean
is_system_wide (const Collector *self)
{
  return self->recording.is_system_wide;
}

static void
describe_run (const Collector *self, const CalPlacement *placement)
{
  const CalSpec *spec = self->recording.spec;
  CalRunInfo *info = self->recording.run->info;
  g_autofree char *command = is_system_wide (self)
                                 ? cal_scope_describe (spec)
                                 : cal_format_command ((const char *const *)spec->argv);
  g_autofree char *specification = cal_spec_to_text (spec);
  g_autofree char *processor = cal_proc_processor ();
  struct utsname machine;

  uname (&machine);
  cal_set_text (&info->name, cal_settings_text (spec->settings, CAL_OPTION_NAME));
  cal_set_text (&info->measurement, spec->measurement->name);
  cal_set_text (&info->command, self->attachment.command ? self->attachment.command : command);
  cal_set_text (&info->directory,
                attaches (self) ? self->attachment.directory : self->launch.directory);
  cal_set_text (&info->specification, specification);
  cal_set_text (&info->host, machine.nodename);
  cal_set_text (&info->kernel, machine.release);
  cal_set_text (&info->architecture, machine.machine);
  cal_set_text (&info->processor, processor);
  cal_set_text (&info->pair, placement->pair);
  cal_set_text (&info->git_commit, placement->git_commit);
  info->group_id = placement->group_id;
  info->rank = cal_job_rank ();
  info->cpus = sysconf (_SC_NPROCESSORS_ONLN);
  info->started = g_get_real_time () * CAL_MICROSECOND;
  info->status = CAL_RUN_RUNNING;
}

static gboolean
watch (Collector *self, int fd, Wake wake)
{
  struct epoll_event event = { EPOLLIN, { .u64 = wake } };

  return epoll_ctl (self->recording.epoll, EPOLL_CTL_ADD, fd, &event) == 0;
}

static gboolean
begin_recording (Collector *self, const CalSpec *spec, const CalPlacement *placement,
                 GError **error)
{
  CalRecording *recording = &self->recording;

  /* Each CPU and each mapped file takes descriptors. */
  getrlimit (RLIMIT_NOFILE, &self->old_files);
  setrlimit (RLIMIT_NOFILE, &(struct rlimit){ self->old_files.rlim_max, self->old_files.rlim_max });

  cal_recording_init (recording, spec,
                      self->attachment.targets ? cal_attachment_first_pid (&self->attachment)
                                               : self->launch.pid,
                      epoll_create1 (EPOLL_CLOEXEC));
  self->inbox = g_string_new (NULL);
  self->duration = cal_spec_is_snapshot (spec) ? LONGEST_SNAPSHOT
                   : cal_settings_text (spec->settings, CAL_OPTION_DURATION)
                       ? cal_settings_number (spec->settings, CAL_OPTION_DURATION)
                       : G_MAXINT64;
  self->resume_at = cal_settings_number (spec->settings, CAL_OPTION_DELAY);
  if (self->resume_at <= 0)
    self->resume_at = G_MAXINT64;
  recording->inbox = self->launch.inbox;
  recording->marks = self->launch.marks;
  recording->program = self->launch.path;
  describe_run (self, placement);
  if (self->attachment.targets)
    cal_tally_attach (recording->tally, cal_attachment_has_children (&self->attachment));
  else if (!spec->attaches)
    recording->is_privileged = cal_launch_diagnose (&self->launch, recording->run->diagnostics);

  if (recording->epoll < 0 || !watch (self, self->family.signals, WAKE_SIGNAL))
    return cal_fail (error, CAL_ERROR_FAILED, _ ("Cannot start a process: %s"), g_strerror (errno));
  return self->channel < 0 || watch (self, self->channel, WAKE_CHANNEL)
         || cal_fail (error, CAL_ERROR_USAGE, _ ("Cannot use descriptor %d for control: %s"),
                      self->channel, g_strerror (errno));
}

/* The CPU time that the machine has spent on anything but this process, since it started. */
static gint64
other_work (void)
{
  struct timespec own;

  clock_gettime (CLOCK_PROCESS_CPUTIME_ID, &own);
  return cal_proc_busy_time () - (own.tv_sec * CAL_SECOND + own.tv_nsec);
}

static gboolean
follow (Collector *self, GError **error)
{
  CalRecording *recording = &self->recording;

  if (is_system_wide (self))
    return cal_scope_follow (recording, error);
  if (attaches (self))
    return cal_attachment_follow (&self->attachment, recording, error);

  int failure = cal_pmu_stream_follow (recording->stream, recording->pid, G_MAXINT);
  return !failure || cal_recording_refuse (failure, error);
}

static gboolean
start_launched (Collector *self, GError **error)
{
  CalRecording *recording = &self->recording;

  self->work_before = other_work ();
  recording->origin = cal_pmu_now ();
  cal_tracker_start (recording->tracker, recording->pid, self->launch.path, recording->origin);
  CAL_FOR_EACH_SOURCE (self->sources, adopt, recording->pid, recording->pid);
  return cal_launch_release (&self->launch, error);
}

static gboolean
start_attached (Collector *self, GError **error)
{
  CalRecording *recording = &self->recording;

  self->work_before = other_work ();
  recording->origin = cal_pmu_now ();
  if (!cal_attachment_start (&self->attachment, recording, error))
    return FALSE;
  cal_tally_poll (recording->tally);
  for (guint i = 0; i < self->attachment.threads->len; i++) {
    const CalAttachedThread *thread = CAL_AT (self->attachment.threads, CalAttachedThread, i);

    CAL_FOR_EACH_SOURCE (self->sources, adopt, thread->pid, thread->tid);
  }
  return TRUE;
}

static gboolean
start_system (Collector *self, GError **error)
{
  self->recording.origin = cal_pmu_now ();
  CAL_FOR_EACH_SOURCE (self->sources, adopt, 0, 0);
  cal_scope_start (&self->recording);
  return TRUE;
}

static void
collect (Collector *self)
{
  self->recording.drained = cal_pmu_stream_drain (self->recording.stream);
  cal_tally_poll (self->recording.tally);
  CAL_FOR_EACH_SOURCE (self->sources, collect);
}

static void
tell (const Collector *self, CalMessage message)
{
  if (self->channel >= 0)
    cal_message_send (self->channel, &message);
}

static void
tell_state (const Collector *self)
{
  tell (self, (CalMessage){ cal_extent_is_paused (self->recording.extent) ? CAL_MESSAGE_PAUSE
                                                                          : CAL_MESSAGE_RESUME });
}

static void
set_paused (Collector *self, gboolean paused)
{
  self->resume_at = G_MAXINT64;
  if (!cal_sources_can_pause (self->sources)) {
    if (paused && !self->has_refused_pause)
      cal_diagnostics_add (
          self->recording.run->diagnostics, "cannot-pause", CAL_SEVERITY_WARNING, NULL,
          _ ("The run was not paused, because %s counts from the program’s start to its end."),
          self->recording.spec->measurement->name);
    self->has_refused_pause |= paused;
    return;
  }

  /* The threads whose clocks are to be read must be known. */
  collect (self);
  cal_recording_set_paused (&self->recording, paused);
  tell_state (self);
}

static void
reap (Collector *self)
{
  CalRecording *recording = &self->recording;
  CalRunInfo *info = recording->run->info;
  int pid, status;

  while ((pid = cal_family_reap (&self->family, recording->tally, &status))) {
    info->wall = cal_pmu_now () - recording->origin;

    /* The process's last exec may still be in a ring. */
    collect (self);
    cal_tracker_set_status (recording->tracker, pid, status);
    if (pid == recording->pid && !self->root_ended) {
      cal_split_status (status, &info->exit_code, &info->exit_signal);
      self->root_ended = TRUE;
    }
  }

  if (self->killing)
    self->done |= !cal_family_signal_children (&self->family, SIGKILL);
  else if (self->root_ended)
    self->done |= !cal_settings_flag (recording->spec->settings, CAL_OPTION_WAIT_FOR_CHILDREN)
                  || !cal_family_signal_children (&self->family, 0);
}

static void
handle_signal (Collector *self, const struct signalfd_siginfo *signal)
{
  if (signal->ssi_signo == SIGCHLD) {
    reap (self);
    return;
  }
  if ((int)signal->ssi_signo == CAL_SIGNAL_PAUSE || (int)signal->ssi_signo == CAL_SIGNAL_RESUME) {
    set_paused (self, (int)signal->ssi_signo == CAL_SIGNAL_PAUSE);
    return;
  }
  if (attaches (self)) {
    self->done = self->was_stopped = TRUE;
    return;
  }

  /* The terminal signals the whole process group, as does a program that signals this process. The
   * sender's fork may still be in a ring. */
  collect (self);
  gboolean program_has_it = signal->ssi_code == SI_KERNEL
                            || cal_tracker_has_process (self->recording.tracker, signal->ssi_pid);

  if (self->root_ended) {
    self->done |= !self->killing && (signal->ssi_code == SI_KERNEL || !program_has_it);
    return;
  }

  /* A terminal that hangs up signals only its session's leader. */
  gboolean hangup = signal->ssi_signo == SIGHUP;
  if (!program_has_it || (hangup && signal->ssi_code == SI_KERNEL && getsid (0) == getpid ()))
    kill (self->recording.pid, signal->ssi_signo);
  self->done |= hangup && !self->killing;
}

static void
read_signals (Collector *self)
{
  struct signalfd_siginfo signal;

  while (read (self->family.signals, &signal, sizeof signal) == sizeof signal)
    handle_signal (self, &signal);
}

static void
read_channel (Collector *self)
{
  char bytes[256];
  ssize_t size = recv (self->channel, bytes, sizeof bytes, MSG_DONTWAIT);

  if (size < 0 && (errno == EAGAIN || errno == EINTR))
    return;
  if (size <= 0 || self->inbox->len > LONGEST_MESSAGE) {
    epoll_ctl (self->recording.epoll, EPOLL_CTL_DEL, self->channel, NULL);
    self->done |= !self->killing;
    self->was_stopped = TRUE;
    return;
  }

  g_string_append_len (self->inbox, bytes, size);
  for (char *end; (end = memchr (self->inbox->str, '\n', self->inbox->len));) {
    g_auto (CalMessage) message = { 0 };

    *end = '\0';
    if (cal_message_parse (self->inbox->str, &message, NULL)) {
      gboolean ends = message.type == CAL_MESSAGE_KILL || message.type == CAL_MESSAGE_STOP;

      /* Only what was launched is ever killed. */
      self->killing |= message.type == CAL_MESSAGE_KILL && !attaches (self);
      self->done |= ends && !self->killing;
      self->was_stopped |= ends;
      if (message.type == CAL_MESSAGE_PAUSE || message.type == CAL_MESSAGE_RESUME)
        set_paused (self, message.type == CAL_MESSAGE_PAUSE);
    }
    g_string_erase (self->inbox, 0, end + 1 - self->inbox->str);
  }
  if (self->killing) {
    if (!self->root_ended)
      kill (self->recording.pid, SIGKILL);
    reap (self);
  }
}

static void
report_progress (Collector *self)
{
  const CalRunInfo *info = self->recording.run->info;

  if (info->wall < self->next_progress)
    return;
  self->next_progress = info->wall + PROGRESS_INTERVAL;
  tell (self, (CalMessage){ CAL_MESSAGE_PROGRESS, .elapsed = info->wall, .samples = info->samples,
                            .lost = info->lost });
}

static gint64
measured_time (const Collector *self, gint64 now)
{
  return cal_extent_overlap (self->recording.extent, 0, now);
}

static void
check_for_end (Collector *self)
{
  const CalRecording *recording = &self->recording;

  if (self->attachment.targets && !self->done)
    self->done = self->root_ended = cal_attachment_has_ended (
        &self->attachment, recording,
        cal_settings_flag (recording->spec->settings, CAL_OPTION_WAIT_FOR_CHILDREN));
  self->done |= !self->killing
                && (measured_time (self, recording->run->info->wall) >= self->duration
                    || recording->has_every_stack);
}

/* In milliseconds, rounded up. */
static int
longest_sleep (const Collector *self)
{
  gint64 now = cal_pmu_now () - self->recording.origin;
  gint64 left = cal_extent_is_paused (self->recording.extent)
                    ? self->resume_at - now
                    : self->duration - measured_time (self, now);

  return (CLAMP (left, 1, PROGRESS_INTERVAL) - 1) / CAL_MILLISECOND + 1;
}

static void
record (Collector *self)
{
  CalRecording *recording = &self->recording;

  while (!self->done) {
    struct epoll_event events[64];
    int n = epoll_wait (recording->epoll, events, G_N_ELEMENTS (events), longest_sleep (self));
    gint64 now = cal_pmu_now ();

    g_mutex_lock (&recording->lock);
    recording->run->info->wall = now - recording->origin;
    for (int i = 0; i < n; i++) {
      if (events[i].data.u64 == WAKE_SIGNAL)
        read_signals (self);
      else if (events[i].data.u64 == WAKE_CHANNEL)
        read_channel (self);
    }
    if (recording->run->info->wall >= self->resume_at && !self->done)
      set_paused (self, FALSE);
    collect (self);
    cal_tracker_poll_statuses (recording->tracker);
    report_progress (self);
    check_for_end (self);
    g_mutex_unlock (&recording->lock);
  }
}

static CalUsage
total_usage (Collector *self)
{
  if (!attaches (self))
    return cal_family_usage (&self->family);

  const CalCounts *counts = cal_tally_finish (self->recording.tally);
  return (CalUsage){ counts->of[CAL_TALLY_USER_TIME], counts->of[CAL_TALLY_SYSTEM_TIME] };
}

static void
note_usage (Collector *self)
{
  CalRunInfo *info = self->recording.run->info;
  CalUsage usage = total_usage (self);

  info->user = usage.user;
  info->system = usage.system;
  info->other_work = MAX (other_work () - self->work_before - usage.user - usage.system, 0);
}

static void
end_recording (Collector *self)
{
  CalRecording *recording = &self->recording;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&recording->lock);
  CalRunInfo *info = recording->run->info;

  tell (self, (CalMessage){ CAL_MESSAGE_FINISHING });
  recording->drained = cal_pmu_now ();
  cal_pmu_stream_stop (recording->stream);
  CAL_FOR_EACH_SOURCE (self->sources, stop);
  reap (self);
  cal_tracker_poll_statuses (recording->tracker);

  if (!is_system_wide (self))
    note_usage (self);
  else if (recording->run->threads->len == 0)
    cal_scope_unknown_thread (recording); /* every run has one */

  /* What happened while the sources stopped is part of the run. */
  const GArray *times = recording->run->samples.time;
  for (guint i = 0; i < times->len; i++)
    info->wall = MAX (info->wall, g_array_index (times, gint64, i));
  CAL_FOR_EACH_SOURCE (self->sources, finish);
  cal_extent_diagnose (recording->extent);
  if (!recording->marks && !is_system_wide (self))
    cal_diagnose_unheard_marks (recording);
  if (self->attachment.targets)
    cal_attachment_diagnose (&self->attachment, recording);
}

static void
fill_outcome (const Collector *self, CalOutcome *outcome)
{
  const CalRunInfo *info = self->recording.run->info;
  const GError *cause = cal_run_writer_rescue_cause (self->writer);

  *outcome = (CalOutcome){
    .project = g_strdup (cal_run_writer_path (self->writer)),
    .run_id = cal_run_writer_id (self->writer),
    .rescue_cause = cause ? g_strdup (cause->message) : NULL,
    .left_running = CAL_ABSENT,
    .cut_short = self->was_stopped || self->root_ended,
  };

  /* A series can go on for as long as the attached processes do. */
  if (attaches (self))
    return;
  outcome->left_running = self->root_ended ? CAL_ABSENT : self->recording.pid;
  outcome->cut_short = !self->root_ended || self->killing || info->exit_signal != CAL_ABSENT;
  if (self->root_ended)
    outcome->exit_status
        = info->exit_code != CAL_ABSENT ? info->exit_code : 128 + info->exit_signal;
}

gboolean
cal_collect (const CalSpec *spec, const CalPlacement *placement, int channel, CalOutcome *outcome,
             GError **error)
{
  g_auto (CalEnglish) english = cal_write_english (error);
  g_auto (Collector) self = { .launch.gate = -1, .channel = channel };
  CalRecording *recording = &self.recording;

  gboolean is_system = cal_settings_are_system_wide (spec->settings);

  if (!cal_spec_check (spec, error) || (is_system && !cal_scope_check (spec, error))
      || !(recording->plan = cal_counter_plan_new (spec, error))
      || (recording->plan->simulator
          && !(recording->simulation = cal_simulation_new (spec, recording->plan, error)))
      || !(spec->attaches
               ? is_system || cal_attachment_prepare (&self.attachment, spec, error)
               : cal_launch_prepare (&self.launch, spec, recording->simulation, channel, error))
      || !cal_family_init (&self.family, self.launch.pid, error)
      || !begin_recording (&self, spec, placement, error)
      || !(self.sources = cal_sources_open (recording, error)) || !follow (&self, error)
      || !(self.writer = cal_run_writer_new (placement->project, recording->run, error)))
    return FALSE;

  if (!(is_system        ? start_system
        : spec->attaches ? start_attached
                         : start_launched) (&self, error)) {
    cal_run_writer_abandon (self.writer);
    return FALSE;
  }

  /* The program's files are opened before anything else takes time. */
  g_mutex_lock (&recording->lock);
  collect (&self);
  tell (&self,
        (CalMessage){ CAL_MESSAGE_STARTED, cal_run_writer_id (self.writer), recording->pid });
  if (cal_sources_can_pause (self.sources))
    tell_state (&self);

  CalKeeper *keeper = cal_keeper_start (recording, self.writer);
  g_mutex_unlock (&recording->lock);
  record (&self);
  end_recording (&self);
  if (!cal_keeper_finish (keeper, error))
    return FALSE;
  fill_outcome (&self, outcome);
  return TRUE;
}
