#include "collect/attach.h"

#include "collect/proc.h"
#include "model/error.h"
#include "pmu-event.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <poll.h>
#include <pwd.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

/* A thread that starts while the events are being opened may or may not inherit them, and nothing
 * tells which. So the whole is tried again, within these limits. */
#define MOST_ATTEMPTS 20
#define PATIENCE (500 * CAL_MILLISECOND)

typedef struct {
  int pid;
  int watch; /* see cal_proc_watch() */
} Target;

static gboolean
is_alive (int pid, int tid)
{
  char state = cal_proc_thread_state (pid, tid);

  return state && state != 'Z' && state != 'X';
}

/* The first thread can end before the others. Returns 0 if all have. */
static int
find_live_thread (int pid)
{
  g_autoptr (GArray) tids = cal_proc_threads (pid);

  for (guint i = 0; i < tids->len; i++)
    if (is_alive (pid, g_array_index (tids, int, i)))
      return g_array_index (tids, int, i);
  return 0;
}

static gboolean
has_ended (int pid, GError **error)
{
  return cal_fail (error, CAL_ERROR_NOT_FOUND, _ ("Process %d has ended"), pid);
}

static gboolean
refuse (int pid, int failure, GError **error)
{
  if ((failure != EACCES && failure != EPERM)
      || cal_pmu_probe (PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, FALSE) != 0)
    return cal_recording_refuse (failure, error);

  g_autofree char *status = cal_proc_text ("/proc/%d/status", pid);
  gint64 uid = cal_proc_number (status, "\nUid:");

  if (uid == CAL_ABSENT)
    return has_ended (pid, error);
  if (uid == getuid ())
    return cal_fail (error, CAL_ERROR_DENIED,
                     _ ("You may not measure process %d: it has privileges that you lack, has made "
                        "itself undumpable, or is guarded by a security module. Measure as root."),
                     pid);

  const struct passwd *owner = getpwuid (uid);
  g_autofree char *name = owner ? g_strdup (owner->pw_name) : g_strdup_printf ("%ld", (long)uid);

  return cal_fail (error, CAL_ERROR_DENIED,
                   _ ("Process %d belongs to the user %s. Measure as that user, or as root."), pid,
                   name);
}

static gboolean
is_target (const CalAttachment *self, int pid)
{
  for (guint i = 0; i < self->targets->len; i++)
    if (CAL_AT (self->targets, Target, i)->pid == pid)
      return TRUE;
  return FALSE;
}

static gboolean
add_target (CalAttachment *self, const char *word, GError **error)
{
  gint64 number = 0;

  g_ascii_string_to_signed (word, 10, 1, G_MAXINT, &number, NULL);

  int pid = number;
  g_autofree char *status = cal_proc_text ("/proc/%d/status", pid);
  int process = cal_proc_number (status, "\nTgid:");

  if (!status)
    return cal_fail (error, CAL_ERROR_NOT_FOUND,
                     _ ("There is no process %s. To run a program of that name, put -- before it."),
                     word);
  if (process != pid)
    return cal_fail (error, CAL_ERROR_USAGE, _ ("%d is a thread. Its process is %d."), pid,
                     process);
  if (pid == getpid ())
    return cal_fail (error, CAL_ERROR_USAGE, _ ("Process %d is caliper itself"), pid);
  if (!find_live_thread (pid))
    return has_ended (pid, error);
  if (!is_target (self, pid))
    g_array_append_vals (self->targets, &(Target){ pid, cal_proc_watch (pid) }, 1);
  return TRUE;
}

gboolean
cal_attachment_prepare (CalAttachment *self, const CalSpec *spec, GError **error)
{
  *self = (CalAttachment){
    g_array_new (FALSE, FALSE, sizeof (Target)),
    g_array_new (FALSE, FALSE, sizeof (CalAttachedThread)),
    g_array_new (FALSE, FALSE, sizeof (CalAttachedThread)),
  };
  for (char **word = spec->argv; *word; word++)
    if (!add_target (self, *word, error))
      return FALSE;

  int tid = find_live_thread (cal_attachment_first_pid (self));
  g_autofree char *executable = cal_proc_link (tid, "exe");

  self->command = cal_proc_command (tid, executable);
  self->directory = cal_proc_link (tid, "cwd");
  return TRUE;
}

void
cal_attachment_clear (CalAttachment *self)
{
  if (!self->targets)
    return;
  for (guint i = 0; i < self->targets->len; i++)
    if (CAL_AT (self->targets, Target, i)->watch >= 0)
      close (CAL_AT (self->targets, Target, i)->watch);
  g_clear_pointer (&self->targets, g_array_unref);
  g_array_unref (self->threads);
  g_array_unref (self->missed);
  g_free (self->command);
  g_free (self->directory);
}

int
cal_attachment_first_pid (const CalAttachment *self)
{
  return CAL_AT (self->targets, Target, 0)->pid;
}

gboolean
cal_attachment_has_children (const CalAttachment *self)
{
  g_autoptr (GArray) all = cal_proc_list ();

  for (guint i = 0; i < all->len; i++) {
    const CalProcEntry *entry = CAL_AT (all, CalProcEntry, i);

    if (is_target (self, entry->ppid) && !is_target (self, entry->pid))
      return TRUE;
  }
  return FALSE;
}

/* Appends the threads that are not in KNOWN, and adds them to it. Each process's oldest comes
 * before any other, as it is the last that should be left out. */
static void
list_new_threads (const CalAttachment *self, GHashTable *known, GArray *threads)
{
  for (guint i = 0; i < self->targets->len; i++) {
    int pid = CAL_AT (self->targets, Target, i)->pid;
    g_autoptr (GArray) tids = cal_proc_threads (pid);

    for (guint j = 0; j < tids->len; j++) {
      CalAttachedThread thread = { pid, g_array_index (tids, int, j) };

      if (g_hash_table_add (known, GINT_TO_POINTER (thread.tid)))
        g_array_insert_val (threads, j == 0 ? MIN (i, threads->len) : threads->len, thread);
    }
  }
}

/* The mapped files and the project need descriptors too. */
static int
highest_descriptor (void)
{
  struct rlimit limit;

  getrlimit (RLIMIT_NOFILE, &limit);

  gint64 most = MIN (limit.rlim_cur, G_MAXINT);
  return most - CLAMP (most / 4, 32, 4096);
}

static gboolean
follow_once (CalAttachment *self, CalPmuStream *stream, GError **error)
{
  g_autoptr (GArray) listed = g_array_new (FALSE, FALSE, sizeof (CalAttachedThread));
  g_autoptr (GHashTable) known = g_hash_table_new (NULL, NULL);
  int highest = highest_descriptor ();

  cal_pmu_stream_unfollow_all (stream);
  g_array_set_size (self->threads, 0);
  g_array_set_size (self->missed, 0);
  self->n_left_out = 0;

  list_new_threads (self, known, listed);
  for (guint i = 0; i < listed->len; i++) {
    const CalAttachedThread *thread = CAL_AT (listed, CalAttachedThread, i);
    int failure = self->n_left_out ? EMFILE : cal_pmu_stream_follow (stream, thread->tid, highest);

    if (failure == 0)
      g_array_append_vals (self->threads, thread, 1);
    else if (failure == EMFILE && self->threads->len > 0)
      self->n_left_out++;
    else if (failure != ESRCH && is_alive (thread->pid, thread->tid))
      return refuse (thread->pid, failure, error);
  }
  list_new_threads (self, known, self->missed);
  return TRUE;
}

gboolean
cal_attachment_follow (CalAttachment *self, CalRecording *recording, GError **error)
{
  gint64 deadline = cal_pmu_now () + PATIENCE;

  for (guint attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
    if (!follow_once (self, recording->stream, error))
      return FALSE;
    if (self->missed->len == 0 || cal_pmu_now () > deadline)
      break;
  }
  return TRUE;
}

gboolean
cal_attachment_start (CalAttachment *self, CalRecording *recording, GError **error)
{
  guint n_alive = 0;

  for (guint i = 0; i < self->targets->len; i++)
    epoll_ctl (recording->epoll, EPOLL_CTL_ADD, CAL_AT (self->targets, Target, i)->watch,
               &(struct epoll_event){ EPOLLIN | EPOLLET });

  /* From here on records tell of each change, so what /proc says next cannot be out of date. */
  cal_pmu_stream_start (recording->stream);
  for (guint i = 0; i < self->threads->len; i++) {
    CalAttachedThread thread = *CAL_AT (self->threads, CalAttachedThread, i);
    gboolean is_first = !cal_tracker_has_process (recording->tracker, thread.pid);

    if (!is_alive (thread.pid, thread.tid))
      continue;
    *CAL_AT (self->threads, CalAttachedThread, n_alive++) = thread;
    cal_tracker_attach (recording->tracker, thread.pid, thread.tid, recording->origin);
    if (is_first)
      cal_tracker_read_mappings (recording->tracker, thread.pid, thread.tid);
  }
  g_array_set_size (self->threads, n_alive);
  return n_alive > 0 || has_ended (cal_attachment_first_pid (self), error);
}

gboolean
cal_attachment_has_ended (const CalAttachment *self, const CalRecording *recording,
                          gboolean and_children)
{
  for (guint i = 0; i < self->targets->len; i++) {
    const Target *target = CAL_AT (self->targets, Target, i);

    if (target->watch >= 0 ? poll (&(struct pollfd){ target->watch, POLLIN }, 1, 0) == 0
                           : find_live_thread (target->pid) != 0)
      return FALSE;
  }

  const GArray *processes = recording->run->processes;
  for (guint i = processes->len; and_children && i-- > 0;) {
    const CalProcess *process = CAL_AT (processes, CalProcess, i);

    if (process->end == CAL_ABSENT && find_live_thread (process->pid))
      return FALSE;
  }
  return TRUE;
}

void
cal_attachment_diagnose (const CalAttachment *self, const CalRecording *recording)
{
  GArray *diagnostics = recording->run->diagnostics;
  guint n_missed = 0;

  for (guint i = 0; i < self->missed->len; i++) {
    const CalAttachedThread *thread = CAL_AT (self->missed, CalAttachedThread, i);

    n_missed += cal_tracker_find_thread (recording->tracker, thread->tid) == CAL_NONE
                && is_alive (thread->pid, thread->tid);
  }
  if (self->n_left_out > 0)
    cal_diagnostics_add (diagnostics, "threads-left-out", CAL_SEVERITY_WARNING,
                         _ ("Raise “ulimit -n”."),
                         _ ("Only %u of the %u threads were measured, because each takes several "
                            "file descriptors for each CPU. The others’ CPU time is shown as [lost "
                            "samples], and their waits are missing."),
                         self->threads->len, self->threads->len + self->n_left_out);
  else if (n_missed > 0)
    cal_diagnostics_add (
        diagnostics, "threads-missed", CAL_SEVERITY_WARNING, _ ("Attach again."),
        ngettext ("%u thread started while caliper attached, and was not measured.",
                  "%u threads started while caliper attached, and were not "
                  "measured.",
                  n_missed),
        n_missed);
}
