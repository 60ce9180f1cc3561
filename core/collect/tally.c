#include "collect/tally.h"

#include "collect/proc.h"
#include "pmu-event.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIRST_IO CAL_TALLY_READ_BYTES
#define POLL_INTERVAL (50 * CAL_MILLISECOND)
#define POLL_PATIENCE 200 /* times its cost */
#define SETTLING_ATTEMPTS 200

typedef struct {
  int ppid;
  CalCounts counts; /* with those of the children that it has waited for */
} Reading;

struct CalTally {
  CalRun *run;
  gboolean is_started, is_finished, has_strangers;
  CalCounts before; /* the start's */
  CalCounts gone;   /* of the processes that no live one accounts for */
  CalCounts last_child;
  CalCounts total;

  GHashTable *live; /* pid to Reading */
  guint n_seen;     /* of the run's processes */
  gint64 next_poll;
};

CalTally *
cal_tally_new (CalRun *run)
{
  CalTally *self = g_new0 (CalTally, 1);

  self->run = run;
  self->live = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  return self;
}

void
cal_tally_free (CalTally *self)
{
  g_hash_table_unref (self->live);
  g_free (self);
}

static void
add (CalCounts *sum, const CalCounts *part, int sign)
{
  for (CalTallyItem item = 0; item < CAL_N_TALLIES; item++)
    sum->of[item] += sign * part->of[item];
  sum->lacks_io |= part->lacks_io;
}

/* With a single read(), whose size it returns; or -1, leaving COUNTS as they were. */
static gssize
read_io (const char *path, CalCounts *counts)
{
  static const char *const keys[]
      = { "rchar:", "syscr:", "wchar:", "syscw:", "\nread_bytes:", "\nwrite_bytes:" };
  char text[512] = "";
  int fd = open (path, O_RDONLY | O_CLOEXEC);
  gssize size = fd < 0 ? -1 : read (fd, text, sizeof text - 1);

  if (fd >= 0)
    close (fd);
  for (guint i = 0; size > 0 && i < G_N_ELEMENTS (keys); i++)
    counts->of[FIRST_IO + i] = cal_proc_number (text, keys[i]);
  return size;
}

static CalCounts
other_threads_io (void)
{
  g_autoptr (GDir) tasks = g_dir_open ("/proc/self/task", 0, NULL);
  CalCounts sum = { 0 };

  for (const char *name; tasks && (name = g_dir_read_name (tasks));) {
    g_autofree char *path = g_strdup_printf ("/proc/self/task/%s/io", name);
    CalCounts thread = { 0 };

    if (g_ascii_strtoll (name, NULL, 10) != gettid () && read_io (path, &thread) > 0)
      add (&sum, &thread, 1);
  }
  return sum;
}

/* An ordinary user may not open the file of a child that has ended. Waiting for it adds its counts
 * to this process's, though, so they are what is left of those without the live threads'. */
static CalCounts
inherited_io (void)
{
  for (guint attempt = 0; attempt < SETTLING_ATTEMPTS; attempt++) {
    CalCounts others = other_threads_io (), mine = { 0 }, all = { 0 };
    gssize size = read_io ("/proc/thread-self/io", &mine);

    if (size < 0 || read_io ("/proc/self/io", &all) < 0)
      break;

    CalCounts again = other_threads_io ();

    if (memcmp (others.of, again.of, sizeof others.of) != 0)
      continue;
    mine.of[CAL_TALLY_READ_BYTES] += size;
    mine.of[CAL_TALLY_READ_CALLS]++;
    add (&all, &mine, -1);
    add (&all, &others, -1);
    return all;
  }
  return (CalCounts){ .lacks_io = TRUE };
}

int
cal_tally_wait (CalTally *self, int *status, struct rusage *usage)
{
  siginfo_t ended = { 0 };

  /* Counting traces a program as it starts, and looks after its stops itself. */
  do {
    if (ended.si_pid)
      waitid (P_PID, ended.si_pid, &ended, WSTOPPED | WNOHANG | __WALL);
    ended.si_pid = 0;
    if (waitid (P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0 || ended.si_pid == 0)
      return 0;
  } while (ended.si_code == CLD_TRAPPED || ended.si_code == CLD_STOPPED);

  CalCounts before = self->is_started ? inherited_io () : (CalCounts){ 0 };
  int pid = wait4 (ended.si_pid, status, WNOHANG | __WALL, usage);

  self->last_child = self->is_started ? inherited_io () : before;
  add (&self->last_child, &before, -1);
  return pid;
}

void
cal_tally_add_child (CalTally *self, const struct rusage *usage)
{
  CalCounts *gone = &self->gone;

  add (gone, &self->last_child, 1);
  gone->of[CAL_TALLY_MINOR_FAULTS] += usage->ru_minflt;
  gone->of[CAL_TALLY_MAJOR_FAULTS] += usage->ru_majflt;
  gone->voluntary += usage->ru_nvcsw;
  gone->involuntary += usage->ru_nivcsw;
  gone->peak = MAX (gone->peak, usage->ru_maxrss * 1024);
}

/* FALSE, leaving READING as it was, if the process is no more. */
static gboolean
read_process (const CalTally *self, int pid, Reading *reading)
{
  g_autofree char *io = g_strdup_printf ("/proc/%d/io", pid);
  CalCounts *counts = &reading->counts;
  CalProcEntry entry;

  if (!cal_proc_read (pid, &entry))
    return FALSE;

  CalUsage usage = self->has_strangers ? entry.own_usage : entry.usage;

  reading->ppid = entry.ppid;
  counts->of[CAL_TALLY_USER_TIME] = usage.user;
  counts->of[CAL_TALLY_SYSTEM_TIME] = usage.system;
  counts->of[CAL_TALLY_MINOR_FAULTS] = entry.minor_faults;
  counts->of[CAL_TALLY_MAJOR_FAULTS] = entry.major_faults;
  if (read_io (io, counts) > 0)
    counts->lacks_io = FALSE;
  else
    counts->is_stale = TRUE;
  return TRUE;
}

static gboolean
is_running (int pid)
{
  g_autofree char *status = cal_proc_text ("/proc/%d/status", pid);

  return status && strstr (status, "\nState:\tR");
}

/* Until its exec, a launched program is a copy of this one. What that does on its way to waiting
 * for the start is not the program's. */
void
cal_tally_start (CalTally *self, int pid)
{
  Reading launcher = { 0 };

  if (!self->is_started && read_process (self, pid, &launcher) && launcher.ppid == getpid ()) {
    for (guint attempt = 0; attempt < SETTLING_ATTEMPTS && is_running (pid); attempt++)
      g_usleep (100);
    read_process (self, pid, &launcher);
    self->before = launcher.counts;
  }
  self->is_started = TRUE;
}

void
cal_tally_attach (CalTally *self, gboolean have_children)
{
  self->is_started = TRUE;
  self->has_strangers = have_children;
}

static gboolean
is_attached (const CalTally *self)
{
  const GArray *processes = self->run->processes;

  return processes->len > 0 && CAL_AT (processes, CalProcess, 0)->origin == CAL_ORIGIN_ATTACH;
}

static void
find_new_processes (CalTally *self)
{
  for (; self->n_seen < self->run->processes->len; self->n_seen++) {
    const CalProcess *process = CAL_AT (self->run->processes, CalProcess, self->n_seen);
    Reading reading = { .counts.lacks_io = TRUE };

    if (process->end != CAL_ABSENT
        || g_hash_table_contains (self->live, GINT_TO_POINTER (process->pid))
        || !read_process (self, process->pid, &reading))
      continue;
    g_hash_table_insert (self->live, GINT_TO_POINTER (process->pid),
                         g_memdup2 (&reading, sizeof reading));
    if (process->origin == CAL_ORIGIN_ATTACH)
      add (&self->before, &reading.counts, 1);
  }
}

static void
read_live_processes (CalTally *self)
{
  g_autoptr (GPtrArray) ended = g_ptr_array_new ();
  GHashTableIter iter;
  gpointer pid, value;

  g_hash_table_iter_init (&iter, self->live);
  while (g_hash_table_iter_next (&iter, &pid, &value)) {
    Reading *reading = value;

    if (read_process (self, GPOINTER_TO_INT (pid), reading))
      continue;
    g_ptr_array_add (ended, pid);
    if (!g_hash_table_contains (self->live, GINT_TO_POINTER (reading->ppid))) {
      add (&self->gone, &reading->counts, 1);
      self->gone.is_stale = TRUE;
    }
  }
  for (guint i = 0; i < ended->len; i++)
    g_hash_table_remove (self->live, ended->pdata[i]);
  find_new_processes (self);
}

void
cal_tally_poll (CalTally *self)
{
  gint64 now = cal_pmu_now ();

  if (!self->is_started || !is_attached (self) || now < self->next_poll)
    return;
  read_live_processes (self);
  self->next_poll = now + CLAMP (POLL_PATIENCE * (cal_pmu_now () - now), POLL_INTERVAL, CAL_SECOND);
}

const CalCounts *
cal_tally_finish (CalTally *self)
{
  CalCounts *total = &self->total;
  GHashTableIter iter;
  gpointer value;

  if (self->is_finished)
    return total;
  self->is_finished = TRUE;
  read_live_processes (self);

  *total = self->gone;
  total->is_final = !is_attached (self) && g_hash_table_size (self->live) == 0;
  g_hash_table_iter_init (&iter, self->live);
  while (g_hash_table_iter_next (&iter, NULL, &value)) {
    const Reading *reading = value;

    add (total, &reading->counts, 1);
    total->is_stale |= reading->counts.is_stale && !reading->counts.lacks_io;
  }
  add (total, &self->before, -1);

  /* A child that nobody waits for takes its counts with it. */
  for (CalTallyItem item = 0; item < CAL_N_TALLIES; item++)
    total->of[item] = MAX (total->of[item], 0);
  return total;
}

const char *
cal_counts_doubt (const CalCounts *counts)
{
  return counts->is_stale ? _ ("Up to the last reading.") : NULL;
}
