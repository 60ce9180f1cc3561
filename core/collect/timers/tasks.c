#include "collect/timers/tasks.h"

#include "collect/proc.h"
#include "collect/timers/maps.h"
#include "collect/unsampled.h"
#include "pmu-event.h"

#include <errno.h>
#include <signal.h>

#define INSPECTION_INTERVAL (20 * CAL_MILLISECOND)

/* Threads that send no samples have their names and clocks read, so many at a time. */
#define THREADS_PER_INSPECTION 8

typedef struct {
  int pid;
  GQueue threads;
  gint64 last_alive;
  gboolean is_exiting, is_unserved;
} Process;

typedef struct {
  int tid;
  Process *process;
  GList link, turn;
} Thread;

struct CalTasks {
  CalRecording *recording;
  GHashTable *processes, *threads; /* the live ones, by number */
  GQueue turns;                    /* all threads, the next to be read first */
  GArray *dead;                    /* int */
  gint64 next_inspection;
};

static gpointer
find (GHashTable *table, int number)
{
  return g_hash_table_lookup (table, GINT_TO_POINTER (number));
}

static CalPmuRecord
record_of (const Thread *thread, guint32 type, gint64 time)
{
  return (CalPmuRecord){ type, .pid = thread->process->pid, .tid = thread->tid, .time = time };
}

static CalTask
task_of (const CalTasks *self, const Thread *thread)
{
  CalPmuRecord record = record_of (thread, 0, 0);

  return cal_tracker_task (self->recording->tracker, &record);
}

static void
end_thread (CalTasks *self, Thread *thread, gint64 time)
{
  CalPmuRecord record = record_of (thread, PERF_RECORD_EXIT, time);

  cal_recording_announce (self->recording, &record);
  g_queue_unlink (&thread->process->threads, &thread->link);
  g_queue_unlink (&self->turns, &thread->turn);
  g_hash_table_remove (self->threads, GINT_TO_POINTER (thread->tid));
}

static void
end_process (CalTasks *self, Process *process)
{
  while (process->threads.head)
    end_thread (self, process->threads.head->data, process->last_alive);
  g_hash_table_remove (self->processes, GINT_TO_POINTER (process->pid));
}

static Thread *
add_thread (CalTasks *self, int pid, int tid)
{
  Process *process = find (self->processes, pid);
  Thread *old = find (self->threads, tid);
  Thread *thread = g_new (Thread, 1);

  if (old)
    end_thread (self, old, old->process->last_alive);
  if (!process) {
    process = g_new0 (Process, 1);
    process->pid = pid;
    g_hash_table_insert (self->processes, GINT_TO_POINTER (pid), process);
  }
  *thread = (Thread){ tid, process, { thread }, { thread } };
  g_queue_push_tail_link (&process->threads, &thread->link);
  g_queue_push_tail_link (&self->turns, &thread->turn);
  g_hash_table_insert (self->threads, GINT_TO_POINTER (tid), thread);
  return thread;
}

CalTasks *
cal_tasks_new (CalRecording *recording)
{
  CalTasks *self = g_new0 (CalTasks, 1);

  self->recording = recording;
  self->processes = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->threads = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->dead = g_array_new (FALSE, FALSE, sizeof (int));
  add_thread (self, recording->pid, recording->pid);
  return self;
}

void
cal_tasks_free (CalTasks *self)
{
  g_hash_table_unref (self->threads);
  g_hash_table_unref (self->processes);
  g_array_unref (self->dead);
  g_free (self);
}

static void
pass_counts (const CalTasks *self, int tid, gint64 time, gint64 cpu, gint64 delay)
{
  const CalWatcher *watcher = &self->recording->watcher;

  if (watcher->on_counts)
    watcher->on_counts (tid, time - self->recording->origin, cpu, delay, watcher->data);
}

static void
pass_letter_counts (const CalTasks *self, const CalLetter *letter)
{
  pass_counts (self, letter->tid, letter->time, letter->cpu_time, letter->task.delay);
}

static Thread *
start_task (CalTasks *self, const CalLetter *letter)
{
  gboolean tells_parent = letter->type != CAL_LETTER_SAMPLE && letter->type != CAL_LETTER_MAPS;
  gint64 age = letter->cpu_time + (tells_parent ? MAX (letter->task.delay, 0) : 0);
  gint64 born = CLAMP (letter->time - age, self->recording->origin, letter->time);
  Thread *thread = add_thread (self, letter->pid, letter->tid);
  CalPmuRecord record = record_of (thread, PERF_RECORD_FORK, born);

  if (tells_parent) {
    record.parent.pid = letter->task.parent_pid;
    record.parent.tid = letter->task.parent_tid;
  }
  cal_recording_announce (self->recording, &record);
  pass_counts (self, letter->tid, born, 0, 0);
  return thread;
}

static Thread *
need_thread (CalTasks *self, const CalLetter *letter)
{
  Process *process = find (self->processes, letter->pid);
  gboolean is_first = letter->tid == letter->pid;

  /* The number has been used again. */
  if (process && is_first
      && (letter->type == CAL_LETTER_START
          || (letter->type == CAL_LETTER_PROGRAM && process->is_exiting)))
    end_process (self, process);

  Thread *thread = find (self->threads, letter->tid);
  return thread && thread->process->pid == letter->pid && letter->type != CAL_LETTER_START
             ? thread
             : start_task (self, letter);
}

static void
start_program (CalTasks *self, Thread *thread, const CalLetter *letter, const char *name,
               const char *const *argv)
{
  CalPmuRecord record = record_of (thread, PERF_RECORD_COMM, letter->time);
  g_autofree char *command = cal_format_command (argv);

  for (GList *link = thread->process->threads.head, *next; link; link = next) {
    next = link->next;
    if (link->data != thread)
      end_thread (self, link->data, letter->time);
  }
  record.misc = PERF_RECORD_MISC_COMM_EXEC;
  record.name = name;
  pass_letter_counts (self, letter);
  cal_recording_announce (self->recording, &record);
  pass_letter_counts (self, letter);
  cal_tracker_set_command (self->recording->tracker, letter->pid, command);
  thread->process->is_unserved = letter->type == CAL_LETTER_UNSERVED;
}

/* TEXT has a terminator after the letter's last byte. */
static void
apply_text (CalTasks *self, Thread *thread, const CalLetter *letter, const char *text)
{
  if (letter->type == CAL_LETTER_MAPS) {
    cal_maps_apply (self->recording, letter, text);
    return;
  }

  g_autoptr (GPtrArray) argv = g_ptr_array_new ();
  g_autofree char *file = g_path_get_basename (text);

  for (const char *word = text; word < text + letter->size; word += strlen (word) + 1)
    g_ptr_array_add (argv, (gpointer)word);
  g_ptr_array_add (argv, NULL);
  start_program (self, thread, letter, letter->type == CAL_LETTER_PROGRAM ? letter->name : file,
                 (const char *const *)argv->pdata);
}

/* NAME may be NULL, and CLOCK absent. */
static CalTask
update_thread (CalTasks *self, const Thread *thread, const char *name, gint64 clock)
{
  CalTask task = task_of (self, thread);
  CalAccount *account = cal_accounts_find (self->recording->accounts, task);
  CalThread *entry = CAL_AT (self->recording->run->threads, CalThread, task.thread);

  account->clocked = MAX (account->clocked, clock);
  if (name && !thread->process->is_unserved && g_strcmp0 (entry->name, name) != 0)
    cal_set_text (&entry->name, name);
  return task;
}

CalTask
cal_tasks_apply (CalTasks *self, const CalLetter *letter, const guint8 *data)
{
  Thread *thread = need_thread (self, letter);
  Process *process = thread->process;

  process->last_alive = MAX (process->last_alive, letter->time);
  if (letter->type == CAL_LETTER_PROGRAM || letter->type == CAL_LETTER_UNSERVED
      || letter->type == CAL_LETTER_MAPS) {
    g_autofree char *text = g_malloc0 (letter->size + 1);

    apply_text (self, thread, letter, memcpy (text, data, letter->size));
  } else if (letter->type != CAL_LETTER_SAMPLE) {
    pass_letter_counts (self, letter);
  }

  CalTask task = update_thread (self, thread, letter->name, letter->cpu_time);
  process->is_exiting |= letter->type == CAL_LETTER_EXIT;

  /* The last thread goes on to run the process's exit handlers. */
  if (letter->type == CAL_LETTER_END && process->threads.length > 1)
    end_thread (self, thread, letter->time);
  return task;
}

static gint64
process_time (int pid)
{
  struct timespec time;
  clockid_t clock;

  return clock_getcpuclockid (pid, &clock) == 0 && clock_gettime (clock, &time) == 0
             ? time.tv_sec * CAL_SECOND + time.tv_nsec
             : CAL_ABSENT;
}

static void
inspect_process (CalTasks *self, Process *process, gint64 now, gboolean last)
{
  if ((last && process->is_exiting) || (kill (process->pid, 0) != 0 && errno == ESRCH)) {
    g_array_append_val (self->dead, process->pid);
    return;
  }
  if (!process->is_exiting)
    process->last_alive = now;

  /* Its one known thread stands for all. */
  if (process->is_unserved && process->threads.head)
    update_thread (self, process->threads.head->data, NULL, process_time (process->pid));
}

static void
inspect_threads (CalTasks *self, guint n)
{
  for (guint i = 0; i < MIN (n, self->turns.length); i++) {
    GList *turn = g_queue_pop_head_link (&self->turns);
    const Thread *thread = turn->data;
    int pid = thread->process->pid;

    g_queue_push_tail_link (&self->turns, turn);

    /* The first thread's name changes at an exec, before the letter that tells of it. */
    g_autofree char *name
        = thread->tid == pid ? NULL : cal_proc_text ("/proc/%d/task/%d/comm", pid, thread->tid);
    update_thread (self, thread, name ? g_strchomp (name) : NULL,
                   cal_proc_thread_time (pid, thread->tid));
  }
}

void
cal_tasks_inspect (CalTasks *self, gboolean last)
{
  gint64 now = cal_pmu_now ();
  GHashTableIter iterator;
  gpointer process;

  if (now < self->next_inspection && !last)
    return;
  self->next_inspection = now + INSPECTION_INTERVAL;
  g_hash_table_iter_init (&iterator, self->processes);
  while (g_hash_table_iter_next (&iterator, NULL, &process))
    inspect_process (self, process, now, last);
  inspect_threads (self, last ? G_MAXUINT : THREADS_PER_INSPECTION);
}

void
cal_tasks_bury (CalTasks *self)
{
  for (guint i = 0; i < self->dead->len; i++) {
    Process *process = find (self->processes, g_array_index (self->dead, int, i));

    if (!process)
      continue;
    if (!process->is_exiting) {
      /* It was killed at some time since it was last seen. The run's first is waited for at once.
       */
      process->last_alive = process->pid == self->recording->pid
                                ? self->recording->drained
                                : MAX (process->last_alive, self->recording->origin);
    }
    cal_inbox_forget (self->recording->inbox, process->pid);
    end_process (self, process);
  }
  g_array_set_size (self->dead, 0);
}
