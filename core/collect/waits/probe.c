#include "collect/waits/probe.h"

#include "collect/poller.h"
#include "collect/proc.h"
#include "collect/waits/calls.h"
#include "collect/waits/sockets.h"
#include "model/language.h"
#include "pmu-event.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

/* Opening a file costs several times what reading it does, so threads that are read often keep
 * theirs. The mapped files have the better claim to descriptors. */
#define READS_BEFORE_KEEPING 4
#define MOST_KEPT_FILES 96

/* Room for the outermost frame, above where unwinding ended. */
#define TOP_MARGIN 256

struct CalProber {
  GThread *thread;
  GAsyncQueue *rounds;
  gboolean is_done;
  CalSockets *sockets;
};

static int n_kept_files;

void
cal_probe_init (CalProbe *self, int pid, int tid)
{
  *self = (CalProbe){ pid, tid, .call_file = -1, .schedule_file = -1 };
}

static void
close_kept (int *file)
{
  if (*file >= 0) {
    close (g_steal_fd (file));
    g_atomic_int_add (&n_kept_files, -1);
  }
}

void
cal_probe_drop_answer (CalProbe *self)
{
  g_free (self->answer.stack);
  g_free (self->answer.path);
  g_free (self->answer.peer);
  self->answer = (CalProbeAnswer){ 0 };
}

void
cal_probe_clear (CalProbe *self)
{
  cal_probe_drop_answer (self);
  close_kept (&self->call_file);
  close_kept (&self->schedule_file);
}

static int
open_file (const CalProbe *self, const char *name, int *kept)
{
  char path[64];

  if (*kept >= 0)
    return *kept;
  g_snprintf (path, sizeof path, "/proc/%d/task/%d/%s", self->pid, self->tid, name);

  int file = open (path, O_RDONLY | O_CLOEXEC);
  if (file >= 0 && self->n_reads >= READS_BEFORE_KEEPING
      && g_atomic_int_get (&n_kept_files) < MOST_KEPT_FILES && cal_proc_can_spare (file)) {
    g_atomic_int_inc (&n_kept_files);
    *kept = file;
  }
  return file;
}

typedef struct {
  char text[256];
  int failure;
  gint64 began, ended;
} Reading;

static gboolean
read_file (const CalProbe *self, const char *name, int *kept, Reading *reading)
{
  int file = open_file (self, name, kept);

  reading->began = cal_pmu_now ();

  ssize_t size = file < 0 ? -1 : pread (file, reading->text, sizeof reading->text - 1, 0);
  reading->failure = size < 0 ? errno : 0;
  reading->ended = cal_pmu_now ();
  reading->text[MAX (size, 0)] = '\0';
  if (file >= 0 && file != *kept)
    close (file);
  return size > 0;
}

static ssize_t
read_memory (const CalProbe *self, guint64 address, gpointer bytes, gsize size)
{
  return process_vm_readv (self->tid, &(struct iovec){ bytes, size }, 1,
                           &(struct iovec){ GSIZE_TO_POINTER (address), size }, 1, 0);
}

static void
read_stack (CalProbe *self)
{
  CalProbeAnswer *answer = &self->answer;
  gsize size = self->stack_limit;

  /* The shorter the copy, the shorter the waits that it fits into. */
  if (self->stack_top - answer->sp < size)
    size = self->stack_top - answer->sp + TOP_MARGIN;

  guint8 *bytes = g_malloc (size);
  ssize_t copied = read_memory (self, answer->sp, bytes, size);

  answer->failure = copied < 0 ? errno : 0;
  answer->stack_size = MAX (copied, 0);
  answer->stack = g_realloc (bytes, answer->stack_size);
}

static void
read_descriptor (CalProbe *self, CalSockets *sockets)
{
  CalProbeAnswer *answer = &self->answer;
  struct statx status;
  char link[64];

  g_snprintf (link, sizeof link, "/proc/%d/task/%d/fd/%d", self->pid, self->tid,
              (int)answer->arguments[0]);
  answer->path = g_file_read_link (link, NULL);
  if (answer->path
      && statx (AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &status) == 0) {
    answer->mode = status.stx_mode & S_IFMT;
    if (S_ISSOCK (answer->mode))
      answer->peer = cal_sockets_describe (sockets, self->tid, link, status.stx_ino);
  }
}

static void
read_path (CalProbe *self, guint64 address)
{
  char path[PATH_MAX];
  ssize_t size = read_memory (self, address, path, sizeof path);

  if (size > 0 && path[0])
    self->answer.path = g_strndup (path, size);
}

static void
read_memories (CalProbe *self)
{
  CalProbeAnswer *answer = &self->answer;
  CalCallKind kind = cal_call_kind (answer);

  if (kind == CAL_CALL_FUTEX)
    read_memory (self, answer->arguments[0] & ~(guint64)7, answer->futex, sizeof answer->futex);
  if (self->stack_limit > 0) {
    if (kind == CAL_CALL_PATH || kind == CAL_CALL_PATH_AT)
      read_path (self, answer->arguments[kind == CAL_CALL_PATH_AT]);
    read_stack (self);
  }
  answer->has_memory = cal_pmu_now ();
  if (answer->call == CAL_NO_CALL)
    answer->is_stopped = g_ascii_toupper (cal_proc_thread_state (self->pid, self->tid)) == 'T';
}

/* The text is "running"; or the call's number, six arguments unless that is -1, sp and pc. */
static void
read_call (CalProbe *self)
{
  CalProbeAnswer *answer = &self->answer;
  Reading reading;
  gboolean is_read = read_file (self, "syscall", &self->call_file, &reading);

  answer->began = reading.began;
  answer->has_call = reading.ended;
  answer->failure = reading.failure;
  if (reading.failure == EACCES || reading.failure == EPERM)
    answer->state = CAL_PROBE_DENIED;
  if (!is_read)
    return;
  if (reading.text[0] == 'r') {
    answer->state = CAL_PROBE_RUNNABLE;
    return;
  }

  char *rest = reading.text;
  gint64 call = g_ascii_strtoll (rest, &rest, 10);

  answer->call = MAX (call, CAL_NO_CALL);
  for (guint i = 0; call >= 0 && i < G_N_ELEMENTS (answer->arguments); i++)
    answer->arguments[i] = g_ascii_strtoull (rest, &rest, 16);
  answer->sp = g_ascii_strtoull (rest, &rest, 16);
  answer->pc = g_ascii_strtoull (rest, &rest, 16);

  /* A thread that has ended has no registers. */
  if (answer->pc != 0) {
    answer->state = CAL_PROBE_BLOCKED;
    read_memories (self);
  }
}

static void
read_schedule (CalProbe *self)
{
  CalProbeAnswer *answer = &self->answer;
  Reading reading;
  char *rest = reading.text;

  if (!read_file (self, "schedstat", &self->schedule_file, &reading))
    return;
  answer->asked_schedule = reading.began;
  answer->has_schedule = reading.ended;
  answer->schedule.cpu = g_ascii_strtoll (rest, &rest, 10);
  answer->schedule.delay = g_ascii_strtoll (rest, &rest, 10);
  answer->schedule.arrivals = g_ascii_strtoll (rest, &rest, 10);
}

static gpointer
probe_rounds (gpointer data)
{
  CalProber *self = data;

  for (gpointer next; (next = g_async_queue_pop (self->rounds)) != self;) {
    CalRound *round = next;
    gint64 before = cal_poller_effort ();

    for (guint i = 0; i < round->probes->len; i++) {
      CalProbe *probe = round->probes->pdata[i];

      if (probe->wants_call && probe->wants_guard) {
        read_schedule (probe);
        probe->answer.earlier_arrivals = probe->answer.schedule.arrivals;
      }
      if (probe->wants_call)
        read_call (probe);
      if (probe->answer.state == CAL_PROBE_BLOCKED && probe->stack_limit > 0
          && cal_call_kind (&probe->answer) == CAL_CALL_DESCRIPTOR)
        read_descriptor (probe, self->sockets);
      if (probe->wants_schedule)
        read_schedule (probe);
      probe->n_reads++;
    }
    round->cost = cal_poller_effort () - before;
    round->ended = cal_pmu_now ();
    g_atomic_int_set (&self->is_done, TRUE);
  }
  return NULL;
}

CalProber *
cal_prober_new (GError **error)
{
  CalProber *self = g_new0 (CalProber, 1);

  self->sockets = cal_sockets_new ();
  self->rounds = g_async_queue_new ();
  self->thread = cal_thread_start ("prober", probe_rounds, self, error);
  if (!self->thread)
    g_clear_pointer (&self, cal_prober_free);
  return self;
}

void
cal_prober_free (CalProber *self)
{
  g_async_queue_push (self->rounds, self);
  g_clear_pointer (&self->thread, g_thread_join);
  g_async_queue_unref (self->rounds);
  cal_sockets_free (self->sockets);
  g_free (self);
}

void
cal_prober_send (CalProber *self, CalRound *round)
{
  g_atomic_int_set (&self->is_done, FALSE);
  g_async_queue_push (self->rounds, round);
}

gboolean
cal_prober_is_done (CalProber *self)
{
  return g_atomic_int_get (&self->is_done);
}
