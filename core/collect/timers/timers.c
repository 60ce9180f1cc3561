#include "collect/source.h"
#include "collect/timers/diagnostics.h"
#include "collect/timers/tasks.h"
#include "model/error.h"
#include "pmu-event.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* Stands in for "cpu-clock" where the kernel denies perf events. See core/preload/ for the other
 * half. */

/* The programs have no descriptor to wake the collector with. */
#define DRAIN_INTERVAL (10 * CAL_MILLISECOND)

/* A task can leave this many periods unsampled: one at each end, and its loading. */
#define UNFINISHED_PERIODS 3

typedef struct {
  CalRecording *recording;
  CalTasks *tasks;
  CalImage *library;
  CalId metric;
  gsize stack_size;
  int timer;
  gboolean is_stopped;
  CalTimersReport report;
} Timers;

static void
add_sample (Timers *self, CalTask task, const CalLetter *letter, const guint8 *bytes)
{
  const CalArch *arch = CAL_NATIVE_ARCH;
  CalRecording *recording = self->recording;
  gint64 time = MAX (letter->time - recording->origin, 0);
  gint64 weight = CLAMP (letter->sample.weight, 0, time);
  CalRegisters registers = { 0 };
  CalAccount *account = cal_accounts_find (recording->accounts, task);

  /* The timers run on through a pause. */
  if (!cal_extent_has_time (recording->extent, time))
    return;
  weight = cal_extent_overlap (recording->extent, time - weight, time);
  account->sampled += weight;
  if (!cal_extent_has_thread (recording->extent, task.thread)) {
    account->discarded += weight;
    return;
  }

  for (guint i = 0; i < arch->context_length; i++)
    cal_registers_set (&registers, arch->context_order[i], letter->sample.registers[i]);

  CalThreadState state = {
    .thread = task.thread,
    .space = task.space,
    .registers = &registers,
    .stack = { registers.values[arch->sp], bytes, letter->size },
    .filled_room = letter->size == self->stack_size,
  };
  CalId stack = cal_stack_builder_add (recording->stacks, &state);

  cal_run_add_sample (recording->run, (CalSample){ time, weight, stack, task.thread,
                                                   letter->sample.cpu, self->metric });
  if (recording->watcher.on_cpu_sample)
    recording->watcher.on_cpu_sample (letter->tid, time, stack, recording->watcher.data);
  recording->run->info->samples++;
}

static void
note_unserved (Timers *self, const CalLetter *letter, const guint8 *path)
{
  if (letter->task.obstacle <= CAL_OBSTACLE_NO_FILE || letter->task.obstacle >= CAL_N_OBSTACLES)
    return;

  CalUnserved *unserved = &self->report.unserved[letter->task.obstacle];
  if (unserved->n_programs++ == 0)
    unserved->example = g_utf8_make_valid ((const char *)path, letter->size);
}

static void
on_letter (const CalLetter *letter, const guint8 *data, gpointer state)
{
  Timers *self = state;
  CalTask task = cal_tasks_apply (self->tasks, letter, data);

  self->report.library_started = TRUE;
  if (letter->type == CAL_LETTER_SAMPLE)
    add_sample (self, task, letter, data);
  else if (letter->type == CAL_LETTER_UNSERVED)
    note_unserved (self, letter, data);
  else if (letter->type != CAL_LETTER_MAPS && letter->task.lost_signal
           && !self->report.signal_taker)
    self->report.signal_taker = g_utf8_make_valid (letter->name, -1);
}

static void
take_letters (Timers *self, gboolean last)
{
  CalInbox *inbox = self->recording->inbox;

  cal_tasks_inspect (self->tasks, last);
  cal_inbox_drain (inbox, on_letter, self);
  cal_tasks_bury (self->tasks);
  self->recording->run->info->lost = MAX (cal_inbox_mailbox (inbox)->lost_samples, 0);
}

static void
timers_collect (gpointer state)
{
  Timers *self = state;
  guint64 expiries;

  /* The timer goes on only once it is read. */
  if (!self->is_stopped && (read (self->timer, &expiries, sizeof expiries) > 0 || errno == EAGAIN))
    take_letters (self, FALSE);
}

static void
timers_stop (gpointer state)
{
  Timers *self = state;

  cal_inbox_close (self->recording->inbox);
  take_letters (self, TRUE);
  self->is_stopped = TRUE;
}

static void
timers_finish (gpointer state)
{
  Timers *self = state;
  CalRun *run = self->recording->run;
  const CalMailbox *mailbox = cal_inbox_mailbox (self->recording->inbox);
  CalTimersReport *report = &self->report;
  CalTimeFacts *facts = &report->facts;
  gint64 clocked = 0;

  cal_accounts_find (self->recording->accounts, (CalTask){ 0 });
  for (guint i = 0; i < self->recording->accounts->len; i++) {
    CalAccount *account = CAL_AT (self->recording->accounts, CalAccount, i);

    clocked += account->clocked;
    account->clocked = cal_recording_measured_clock (self->recording, account, account->clocked);
  }
  facts->dropped = MAX (mailbox->lost_time, 0);
  cal_time_facts_add_totals (facts, run->info, clocked);

  report->unsampled = cal_recording_add_unsampled (self->recording, self->metric, facts);
  report->lost_others = mailbox->lost_others;
  report->timer_failure = mailbox->timer_failure;
  cal_timers_diagnose (run, report);
  cal_stack_builder_diagnose (self->recording->stacks, self->stack_size);
}

static void
timers_free (gpointer state)
{
  Timers *self = state;

  if (self->timer >= 0)
    close (self->timer);
  for (guint i = 0; i < CAL_N_OBSTACLES; i++)
    g_free (self->report.unserved[i].example);
  g_free (self->report.signal_taker);
  cal_image_unref (self->library);
  cal_tasks_free (self->tasks);
  g_free (self);
}

/* Only this process has the library open, so it is found here before any program maps it. */
static CalImage *
open_library (CalRecording *recording)
{
  struct stat status = { 0 };
  CalPmuRecord record = { .pid = getpid (), .time = cal_pmu_now () };

  fstat (cal_inbox_library (recording->inbox), &status);
  record.mapping = (CalPmuMapping){
    .major = major (status.st_dev),
    .minor = minor (status.st_dev),
    .inode = status.st_ino,
    .path = "/memfd:" CAL_LIBRARY_NAME,
  };
  return cal_images_open (recording->images, &record, CAL_ROLE_LIBRARY);
}

static gboolean
open_timer (Timers *self, GError **error)
{
  struct timespec interval = { 0, DRAIN_INTERVAL };

  self->timer = timerfd_create (CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
  return (self->timer >= 0
          && timerfd_settime (self->timer, 0, &(struct itimerspec){ interval, interval }, NULL) == 0
          && epoll_ctl (self->recording->epoll, EPOLL_CTL_ADD, self->timer,
                        &(struct epoll_event){ EPOLLIN })
                 == 0)
         || cal_fail (error, CAL_ERROR_FAILED, _ ("Cannot make a timer: %s"), g_strerror (errno));
}

static gpointer
timers_open (CalRecording *recording, GError **error)
{
  const CalMailboxTerms *terms = &cal_inbox_mailbox (recording->inbox)->terms;
  gint64 period = MAX (terms->period, cal_kernel_tick ());
  Timers *self = g_new0 (Timers, 1);

  self->recording = recording;
  self->tasks = cal_tasks_new (recording);
  self->library = open_library (recording);
  cal_stack_builder_hide (recording->stacks, self->library);
  self->stack_size = terms->stack_size;
  self->report.facts
      = (CalTimeFacts){ .period = period, .n_timers = UNFINISHED_PERIODS, .kernel_sampled = TRUE };
  if (!open_timer (self, error)) {
    timers_free (self);
    return NULL;
  }
  self->metric = cal_recording_cpu_metric (recording);
  CAL_AT (recording->run->metrics, CalMetric, self->metric)->period = period;
  cal_timers_label (recording->run, period, terms->wants_delays);
  return self;
}

const CalSourceType cal_timers_source = {
  "timers",
  timers_open,
  timers_collect,
  timers_stop,
  timers_finish,
  timers_free,
  .abilities = CAL_CAN_DO_PART,
};
