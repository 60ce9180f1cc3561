#include "collect/tracker.h"

#include "collect/proc.h"
#include "pmu-event.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* The kernel sets the command line after it has mapped the program, the loader and the vdso. */
#define COMMAND_ATTEMPTS 6

/* Processes and threads are kept after their end, until their number is used again: an exit status
 * and a last count arrive later. */
typedef struct {
  CalId id;
  CalAddressSpace *space;
  CalImage *anonymous;
  GQueue threads; /* the live ones */
  CalImageRole next_role;
  char *attached_program; /* its path, by which its mapping is known; or NULL */
  guint command_attempts;
  int watch; /* see cal_proc_watch() */
} Process;

typedef struct {
  CalId id, first_id;
  Process *process; /* NULL once it has ended */
  GList link;
} Thread;

typedef struct {
  CalId process;
  int watch;
} PendingStatus;

struct CalTracker {
  CalRun *run;
  CalImages *images;
  gint64 origin;
  gboolean is_recorded;
  gboolean meets_strangers, reads_mappings;
  const char *zero_name;
  GHashTable *processes, *threads;
  GArray *pending;   /* PendingStatus */
  Process *launched; /* until its first exec */
};

static void
drop_memory (Process *process)
{
  g_clear_pointer (&process->space, cal_address_space_unref);
  g_clear_pointer (&process->anonymous, cal_image_unref);
  g_clear_pointer (&process->attached_program, g_free);
}

static void
process_free (gpointer data)
{
  Process *process = data;

  drop_memory (process);
  if (process->watch >= 0)
    close (process->watch);
  g_free (process);
}

static void
pending_clear (gpointer pending)
{
  close (((PendingStatus *)pending)->watch);
}

CalTracker *
cal_tracker_new (CalRun *run, CalImages *images)
{
  CalTracker *self = g_new0 (CalTracker, 1);

  self->run = run;
  self->images = images;
  self->zero_name = "[idle]";
  self->processes = g_hash_table_new_full (NULL, NULL, NULL, process_free);
  self->threads = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->pending = g_array_new (FALSE, FALSE, sizeof (PendingStatus));
  g_array_set_clear_func (self->pending, pending_clear);
  return self;
}

CalTracker *
cal_tracker_new_recorded (CalRun *run, CalImages *images)
{
  CalTracker *self = cal_tracker_new (run, images);

  self->is_recorded = TRUE;
  return self;
}

void
cal_tracker_free (CalTracker *self)
{
  g_hash_table_unref (self->threads);
  g_hash_table_unref (self->processes);
  g_array_unref (self->pending);
  g_free (self);
}

static gpointer
find (GHashTable *table, guint32 number)
{
  return g_hash_table_lookup (table, GUINT_TO_POINTER (number));
}

static CalProcess *
process_entry (const CalTracker *self, CalId id)
{
  return CAL_AT (self->run->processes, CalProcess, id);
}

static CalThread *
thread_entry (const CalTracker *self, const Thread *thread)
{
  return CAL_AT (self->run->threads, CalThread, thread->id);
}

static void
end_thread (CalTracker *self, Thread *thread, gint64 time)
{
  if (thread_entry (self, thread)->end == CAL_ABSENT)
    thread_entry (self, thread)->end = time;
  g_queue_unlink (&thread->process->threads, &thread->link);
  thread->process = NULL;
}

static void
end_image (CalTracker *self, Process *process, gint64 time)
{
  while (process->threads.head)
    end_thread (self, process->threads.head->data, time);
  if (process_entry (self, process->id)->end == CAL_ABSENT)
    process_entry (self, process->id)->end = time;
  drop_memory (process);
}

static Thread *
add_thread (CalTracker *self, Process *process, guint32 tid, const char *name, gint64 time)
{
  Thread *old = find (self->threads, tid);
  Thread *thread = g_new0 (Thread, 1);

  if (old && old->process)
    end_thread (self, old, CAL_ABSENT);
  thread->id = thread->first_id = cal_run_add_thread (self->run, tid, process->id, name);
  thread->process = process;
  thread->link.data = thread;
  thread_entry (self, thread)->start = time;
  g_queue_push_tail_link (&process->threads, &thread->link);
  g_hash_table_insert (self->threads, GUINT_TO_POINTER (tid), thread);
  return thread;
}

static Process *
add_process (CalTracker *self, guint32 pid, const Process *parent, const char *name, gint64 time)
{
  Process *old = find (self->processes, pid);
  Process *process = g_new0 (Process, 1);

  if (old && old->space)
    end_image (self, old, CAL_ABSENT);
  process->id
      = cal_run_add_process (self->run, pid, parent ? parent->id : CAL_NONE, CAL_ORIGIN_FORK, name);
  process->space
      = parent && parent->space ? cal_address_space_copy (parent->space) : cal_address_space_new ();
  process->next_role = CAL_ROLE_LIBRARY;
  process->watch = self->is_recorded ? -1 : cal_proc_watch (pid);

  CalProcess *entry = process_entry (self, process->id);
  entry->start = time;
  if (parent) {
    const CalProcess *original = process_entry (self, parent->id);

    entry->ppid = original->pid;
    entry->executable = g_strdup (original->executable);
    entry->command = g_strdup (original->command);
  }
  g_hash_table_insert (self->processes, GUINT_TO_POINTER (pid), process);
  return process;
}

void
cal_tracker_start (CalTracker *self, int pid, const char *path, gint64 origin)
{
  g_autofree char *name = g_path_get_basename (path);

  self->origin = origin;
  self->launched = add_process (self, pid, NULL, name, 0);
  add_thread (self, self->launched, pid, name, 0);

  CalProcess *entry = process_entry (self, self->launched->id);
  entry->origin = CAL_ORIGIN_START;
  entry->ppid = getpid ();
  cal_set_text (&entry->executable, path);
  cal_set_text (&entry->command, self->run->info->command);
}

static char *
read_name (int pid, int tid)
{
  char *name = cal_proc_text ("/proc/%d/task/%d/comm", pid, tid);

  return name ? g_strchomp (name) : g_strdup ("[unknown]");
}

/* It is read through a thread, since the first may have ended. */
static Process *
attach_process (CalTracker *self, int pid, int tid)
{
  g_autofree char *name = read_name (pid, pid);
  g_autofree char *executable = cal_proc_link (tid, "exe");
  g_autofree char *command = cal_proc_command (tid, executable);
  Process *process = add_process (self, pid, NULL, name, 0);
  CalProcess *entry = process_entry (self, process->id);
  CalProcEntry facts;

  entry->origin = CAL_ORIGIN_ATTACH;
  entry->ppid = cal_proc_read (pid, &facts) ? facts.ppid : CAL_ABSENT;
  cal_set_text (&entry->executable, executable);
  cal_set_text (&entry->command, command);
  process->attached_program = g_steal_pointer (&executable);
  return process;
}

void
cal_tracker_attach (CalTracker *self, int pid, int tid, gint64 origin)
{
  Process *process = find (self->processes, pid);
  g_autofree char *name = read_name (pid, tid);

  self->origin = origin;
  add_thread (self, process ? process : attach_process (self, pid, tid), tid, name, 0);
}

typedef struct {
  CalTracker *tracker;
  CalPmuRecord record;
} Mapper;

static void
enter_mapping (const CalPmuMapping *mapping, gpointer data)
{
  Mapper *mapper = data;

  mapper->record.mapping = *mapping;
  if (mapping->protection & PROT_EXEC)
    cal_tracker_apply (mapper->tracker, &mapper->record);
}

void
cal_tracker_read_mappings (CalTracker *self, int pid, int tid)
{
  cal_proc_mappings (tid, enter_mapping,
                     &(Mapper){ self, { PERF_RECORD_MMAP2, 0, pid, tid, .time = cal_pmu_now () } });
}

void
cal_tracker_meet_strangers (CalTracker *self, gint64 origin, gboolean with_mappings,
                            const char *zero_name)
{
  self->origin = origin;
  self->meets_strangers = TRUE;
  self->reads_mappings = with_mappings;
  self->zero_name = zero_name;
}

/* With all its threads, or the end of the first that is seen would be taken for its own. */
static void
meet (CalTracker *self, int pid)
{
  if (!self->meets_strangers || pid <= 0 || find (self->processes, pid))
    return;

  g_autoptr (GArray) tids = cal_proc_threads (pid);
  for (guint i = 0; i < tids->len; i++)
    cal_tracker_attach (self, pid, g_array_index (tids, int, i), self->origin);
  if (tids->len > 0 && self->reads_mappings)
    cal_tracker_read_mappings (self, pid, pid);
}

static Process *
need_process (CalTracker *self, guint32 pid)
{
  Process *process = find (self->processes, pid);

  return process && process->space
             ? process
             : add_process (self, pid, NULL, pid == 0 ? self->zero_name : "[unknown]", CAL_ABSENT);
}

static Thread *
need_thread (CalTracker *self, const CalPmuRecord *record)
{
  Thread *thread = find (self->threads, record->tid);

  if (thread
      && (!self->is_recorded
          || (thread->process && thread->process == find (self->processes, record->pid))))
    return thread;

  Process *process = need_process (self, record->pid);
  return add_thread (self, process, record->tid, process_entry (self, process->id)->name,
                     CAL_ABSENT);
}

static void
read_command (CalTracker *self, Process *process)
{
  CalProcess *entry = process_entry (self, process->id);
  g_autofree char *command = cal_proc_command (entry->pid, entry->executable);

  cal_set_text (&entry->command, command);
  process->command_attempts = command ? 0 : process->command_attempts - 1;
}

CalTask
cal_tracker_task (CalTracker *self, const CalPmuRecord *record)
{
  meet (self, record->pid);

  Thread *thread = need_thread (self, record);
  Process *process = thread->process;

  if (process && process->command_attempts > 0 && process->next_role == CAL_ROLE_LIBRARY)
    read_command (self, process);
  return (CalTask){ thread->id, thread->first_id, process ? process->space : NULL };
}

static void
apply_fork (CalTracker *self, const CalPmuRecord *record, gint64 time)
{
  const Thread *creator = find (self->threads, record->parent.tid);
  const char *name = creator ? thread_entry (self, creator)->name : "[unknown]";
  const Process *parent
      = record->parent.pid == record->pid ? NULL : find (self->processes, record->parent.pid);
  Process *process = record->pid == record->tid
                         ? add_process (self, record->pid, parent, name, time)
                         : need_process (self, record->pid);

  add_thread (self, process, record->tid, name, time);
}

static void
apply_exec (CalTracker *self, const CalPmuRecord *record, gint64 time)
{
  Process *process = need_process (self, record->pid);

  process->next_role = CAL_ROLE_PROGRAM;
  if (process == g_steal_pointer (&self->launched)) {
    thread_entry (self, need_thread (self, record))->start = time; /* nothing measures it before */
    return;
  }

  /* The other threads have ended by now, and the one that is left takes the process's number. */
  const Thread *survivor = g_queue_peek_head (&process->threads);
  CalId first_id = survivor ? survivor->first_id : CAL_NONE;
  CalId before = process->id;

  end_image (self, process, time);
  process->id = cal_run_add_process (self->run, record->pid, before, CAL_ORIGIN_EXEC, record->name);
  process->space = cal_address_space_new ();
  process->command_attempts = self->is_recorded ? 0 : COMMAND_ATTEMPTS;
  process_entry (self, process->id)->ppid = process_entry (self, before)->ppid;
  process_entry (self, process->id)->start = time;

  Thread *thread = add_thread (self, process, record->tid, record->name, time);
  thread->first_id = MIN (thread->id, first_id);
}

static void
apply_exit (CalTracker *self, const CalPmuRecord *record, gint64 time)
{
  Thread *thread = find (self->threads, record->tid);
  Process *process = thread ? thread->process : NULL;

  if (!process)
    return;

  /* A recording may lack some of the threads, which go on using the mappings. */
  if (self->is_recorded) {
    thread_entry (self, thread)->end = time;
    if (record->pid == record->tid)
      process_entry (self, process->id)->end = time;
    return;
  }
  end_thread (self, thread, time);
  if (process->threads.length > 0)
    return;
  end_image (self, process, time);
  if (process->watch >= 0)
    g_array_append_vals (self->pending,
                         &(PendingStatus){ process->id, g_steal_fd (&process->watch) }, 1);
}

static void
apply_mapping (CalTracker *self, const CalPmuRecord *record)
{
  const CalPmuMapping *mapping = &record->mapping;
  Process *process = need_process (self, record->pid);
  gboolean is_program = g_strcmp0 (mapping->path, process->attached_program) == 0;
  CalImage *image
      = cal_images_open (self->images, record, is_program ? CAL_ROLE_PROGRAM : process->next_role);

  if (!image) {
    if (!process->anonymous)
      process->anonymous = cal_images_new_anonymous (self->images, record->pid);
    cal_address_space_map (process->space, mapping->start, mapping->size, process->anonymous,
                           mapping->start);
    return;
  }
  cal_address_space_map (process->space, mapping->start, mapping->size, image, mapping->offset);
  cal_image_unref (image);

  /* An exec maps the program, then its loader if it has one, then the vdso. */
  CalProcess *entry = process_entry (self, process->id);
  if (process->next_role == CAL_ROLE_PROGRAM)
    cal_set_text (&entry->executable, mapping->path);
  if (process->next_role != CAL_ROLE_LIBRARY)
    process->next_role++;
  if (process->command_attempts > 0)
    read_command (self, process);
}

void
cal_tracker_apply (CalTracker *self, const CalPmuRecord *record)
{
  gint64 time = (gint64)record->time - self->origin;

  if (record->type != PERF_RECORD_EXIT && record->type != PERF_RECORD_LOST)
    meet (self, record->type == PERF_RECORD_FORK ? record->parent.pid : record->pid);
  if (record->type == PERF_RECORD_FORK) {
    apply_fork (self, record, time);
  } else if (record->type == PERF_RECORD_EXIT) {
    apply_exit (self, record, time);
  } else if (record->type == PERF_RECORD_MMAP2 || record->type == PERF_RECORD_MMAP) {
    apply_mapping (self, record);
  } else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC) {
    apply_exec (self, record, time);
  } else if (record->type == PERF_RECORD_COMM) {
    const Thread *thread = need_thread (self, record);

    cal_set_text (&thread_entry (self, thread)->name, record->name);

    /* This is how a recording names what ran before it, and how old ones tell of an exec. */
    if (self->is_recorded && record->pid == record->tid
        && process_entry (self, thread->process->id)->origin != CAL_ORIGIN_EXEC)
      cal_set_text (&process_entry (self, thread->process->id)->name, record->name);
  }
}

gboolean
cal_tracker_has_process (const CalTracker *self, int pid)
{
  return find (self->processes, pid) != NULL;
}

CalId
cal_tracker_find_thread (const CalTracker *self, int tid)
{
  const Thread *thread = find (self->threads, tid);

  return thread && thread->process ? thread->id : CAL_NONE;
}

gboolean
cal_tracker_has_ended (const CalTracker *self, int tid)
{
  const Thread *thread = find (self->threads, tid);

  return thread && !thread->process;
}

void
cal_tracker_set_command (CalTracker *self, int pid, const char *command)
{
  Process *process = find (self->processes, pid);

  if (process && process->command_attempts > 0) {
    cal_set_text (&process_entry (self, process->id)->command, command);
    process->command_attempts = 0;
  }
}

void
cal_split_status (int status, gint64 *exit_code, gint64 *exit_signal)
{
  *exit_code = WIFEXITED (status) ? WEXITSTATUS (status) : CAL_ABSENT;
  *exit_signal = WIFSIGNALED (status) ? WTERMSIG (status) : CAL_ABSENT;
}

static void
set_status (CalTracker *self, CalId id, int status)
{
  CalProcess *entry = process_entry (self, id);

  cal_split_status (status, &entry->exit_code, &entry->exit_signal);
}

void
cal_tracker_set_status (CalTracker *self, int pid, int status)
{
  const Process *process = find (self->processes, pid);

  if (process)
    set_status (self, process->id, status);
}

void
cal_tracker_poll_statuses (CalTracker *self)
{
  for (guint i = self->pending->len; i-- > 0;) {
    const PendingStatus *pending = CAL_AT (self->pending, PendingStatus, i);
    int status;
    CalExitState state = cal_proc_exit_status (pending->watch, &status);

    if (state == CAL_EXIT_KNOWN)
      set_status (self, pending->process, status);
    if (state != CAL_EXIT_NOT_YET)
      g_array_remove_index_fast (self->pending, i);
  }
}
