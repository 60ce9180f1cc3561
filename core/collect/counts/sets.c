#include "collect/counts/counts.h"

#include "pmu-event.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Gives each thread a counter set, and turns what it counts into samples and arcs. */

#define FIRST_SWEEP 16

typedef struct {
  int pid, tid;
  gboolean is_proven; /* else it is never known to have ended */
  gboolean has_ended;
  CalId thread; /* CAL_NONE until the tracker knows it */
  CalSpace *space;
  guint64 offset;
  GArray *counters, *arcs; /* guint64: what has been taken in */
} Set;

static void
set_free (gpointer data)
{
  Set *set = data;

  g_array_unref (set->counters);
  g_array_unref (set->arcs);
  g_free (set);
}

void
cal_space_free (CalSpace *self)
{
  g_array_unref (self->loaded);
  g_ptr_array_unref (self->libraries);
  g_array_unref (self->free_places);
  g_free (self);
}

static CalSpace *
add_space (CalCounting *self, const CalSpace *parent, const CalQuestion *question)
{
  CalSpace *space = g_new (CalSpace, 1);

  *space = (CalSpace){
    parent ? g_array_copy (parent->loaded) : g_array_new (FALSE, FALSE, sizeof (CalLoaded)),
    parent ? g_ptr_array_copy (parent->libraries, NULL, NULL) : g_ptr_array_new (),
    g_array_new (FALSE, FALSE, sizeof (guint64)),
    question->pid,
    question->stubs,
    parent ? parent->thread : 0,
  };
  g_ptr_array_add (self->spaces, space);
  return space;
}

static void
announce_mapping (const CalPmuMapping *mapping, gpointer data)
{
  gpointer *context = data;
  CalPmuRecord *record = context[1];

  if (!record->type && *mapping->path == '/') {
    record->type = PERF_RECORD_MMAP2;
    record->mapping = *mapping;
    cal_recording_announce (context[0], record);
  }
}

static void
announce (CalCounting *self, const CalQuestion *question, const CalSpace *parent)
{
  CalPmuRecord record
      = { PERF_RECORD_FORK, .pid = question->pid, .tid = question->tid, .time = cal_pmu_now () };

  if (question->kind != CAL_ASK_FOR_PROGRAM) {
    record.parent.pid = record.parent.tid = parent->pid;
    cal_recording_announce (self->recording, &record);
    return;
  }

  g_autofree char *name = cal_proc_text ("/proc/%d/comm", question->pid);

  record.type = PERF_RECORD_COMM;
  record.misc = PERF_RECORD_MISC_COMM_EXEC;
  record.name = name ? g_strchomp (name) : "[unknown]";
  cal_recording_announce (self->recording, &record);
  record.type = record.misc = 0;
  cal_proc_mappings (question->pid, announce_mapping, (gpointer[]){ self->recording, &record });
}

/* The thread waits for its answer, so the tracker can be brought up to it. */
static CalId
find_thread (CalCounting *self, const CalQuestion *question, const CalSpace *parent)
{
  CalRecording *recording = self->recording;

  if (self->announces)
    announce (self, question, parent);
  else if (recording->inbox)
    return CAL_NONE;
  else
    recording->drained = cal_pmu_stream_drain (recording->stream);
  return cal_tracker_find_thread (recording->tracker, question->tid);
}

static void
end_program (CalCounting *self, int pid)
{
  gpointer key = GINT_TO_POINTER (pid);

  for (guint i = 0; i < self->sets->len; i++) {
    Set *set = self->sets->pdata[i];

    set->has_ended |= set->is_proven && set->pid == pid;
  }
  g_hash_table_insert (
      self->counted, key,
      GUINT_TO_POINTER (GPOINTER_TO_UINT (g_hash_table_lookup (self->counted, key)) + 1));
}

void
cal_counting_give_set (CalCounting *self, CalQuestion *question, gboolean is_proven)
{
  CalSpace *parent = cal_counting_space (self, question->space);
  gboolean is_program = question->kind == CAL_ASK_FOR_PROGRAM;

  if (!parent && !is_program)
    return;
  if (is_program && is_proven)
    end_program (self, question->pid);
  if (self->sets->len >= MAX (self->next_sweep, FIRST_SWEEP))
    cal_counting_sweep (self);
  if (!(question->offset = cal_office_allocate (self->office, CAL_SET_SIZE)))
    return;

  Set *set = g_new (Set, 1);

  *set = (Set){
    question->pid,
    question->tid,
    is_proven,
    .thread = is_proven ? find_thread (self, question, parent) : CAL_NONE,
    .space = parent,
    .offset = question->offset,
    .counters = g_array_new (FALSE, TRUE, sizeof (guint64)),
    .arcs = g_array_new (FALSE, TRUE, sizeof (guint64)),
  };
  if (question->kind != CAL_ASK_FOR_THREAD) {
    set->space = add_space (self, is_program ? NULL : parent, question);
    set->space->thread = set->thread == CAL_NONE ? set->space->thread : set->thread;
    question->space = self->spaces->len;
  }
  g_ptr_array_set_free_func (self->sets, set_free);
  g_ptr_array_add (self->sets, set);
  if (is_proven)
    g_hash_table_insert (self->thread_spaces, GINT_TO_POINTER (set->tid), set->space);

  GArray *places = set->space->free_places;

  question->size = CAL_SET_SIZE;
  question->address = places->len ? g_array_index (places, guint64, places->len - 1) : 0;
  g_array_set_size (places, MAX (places->len, 1) - 1);
}

/* A thread that the tracker never heard of counts as the first of its process. */
static CalId
thread_of (CalCounting *self, Set *set)
{
  const GArray *threads = self->recording->run->threads;

  for (CalId id = threads->len; set->is_proven && set->thread == CAL_NONE && id-- > 0;)
    if (CAL_AT (threads, CalThread, id)->tid == set->tid)
      set->thread = id;
  return set->thread == CAL_NONE ? set->space->thread : set->thread;
}

/* Reading the file leaves the pages that were never counted in unallocated. */
static gpointer
read_part (const CalCounting *self, const Set *set, guint64 offset, gsize size)
{
  gpointer bytes = g_malloc (size + 1);

  if (pread (cal_office_fd (self->office), bytes, size, set->offset + offset) != (gssize)size)
    memset (bytes, 0, size);
  return bytes;
}

/* How much NOW has grown since it was last taken in. */
static gint64
take_growth (GArray *taken, guint index, guint64 now)
{
  if (now == 0)
    return 0;
  if (index >= taken->len)
    g_array_set_size (taken, index + 1);

  guint64 *before = CAL_AT (taken, guint64, index);
  gint64 growth = now > *before ? now - *before : 0;

  *before += growth;
  return growth;
}

static const CalLibrary *
find_counter (const CalSpace *space, guint counter)
{
  for (guint i = 0; i < space->libraries->len; i++) {
    const CalLibrary *library = space->libraries->pdata[i];

    if (counter - library->first_counter < library->plan->functions->len)
      return library;
  }
  return NULL;
}

/* Adds the arcs' new calls to CALLS, by counter. */
static void
harvest_arcs (CalCounting *self, Set *set, gint64 *calls)
{
  CalRun *run = self->recording->run;
  g_autofree guint32 *claimed = read_part (self, set, CAL_SET_N_ARCS, sizeof *claimed);
  guint n_arcs = MIN (*claimed, (CAL_SET_SIZE - CAL_SET_ARCS) / sizeof (CalSetArc));
  g_autofree CalSetArc *arcs = read_part (self, set, CAL_SET_ARCS, n_arcs * sizeof *arcs);

  for (guint i = 0; i < n_arcs; i++) {
    const CalLibrary *library = find_counter (set->space, arcs[i].counter);
    gint64 growth = library ? take_growth (set->arcs, i, arcs[i].count) : 0;

    if (growth <= 0)
      continue;
    calls[arcs[i].counter] += growth;

    /* A program's entry has no return address, and generated code has no module. */
    const CalLoaded *caller = cal_space_find (set->space, arcs[i].return_address - 1);

    if (!caller)
      continue;

    guint64 site = arcs[i].return_address - 1 - caller->text + caller->library->plan->text;
    guint64 callee = CAL_AT (library->plan->functions, CalPlannedFunction,
                             arcs[i].counter - library->first_counter)
                         ->address;

    cal_run_add_arc (run, (CalArc){ cal_run_add_frame (run, caller->library->module, site),
                                    cal_run_add_frame (run, library->module, callee),
                                    thread_of (self, set), self->metric, .value = growth });
  }
}

static void
harvest_library (CalCounting *self, Set *set, const CalLibrary *library, const gint64 *by_arcs)
{
  CalRun *run = self->recording->run;
  guint first = library->first_counter, count = library->plan->functions->len;
  g_autofree guint64 *counters = read_part (self, set, CAL_SET_COUNTERS + 8UL * first, 8UL * count);

  for (guint i = 0; i < count; i++) {
    gint64 calls = take_growth (set->counters, first + i,
                                self->kind == CAL_PROBE_REACHED ? counters[i] > 0 : counters[i]);

    if (by_arcs) {
      self->n_arcless += calls;
      calls += by_arcs[first + i];
    }
    if (calls > 0)
      cal_run_add_sample (run, (CalSample){ CAL_ABSENT, calls, cal_library_stack (library, run, i),
                                            thread_of (self, set), CAL_NO_CPU, self->metric });
  }
}

static void
harvest (CalCounting *self, Set *set)
{
  g_autofree gint64 *by_arcs
      = self->kind == CAL_PROBE_ARCS ? g_new0 (gint64, self->n_counters) : NULL;

  if (by_arcs)
    harvest_arcs (self, set, by_arcs);
  for (guint i = 0; i < set->space->libraries->len; i++)
    harvest_library (self, set, set->space->libraries->pdata[i], by_arcs);
}

void
cal_counting_harvest (CalCounting *self, const CalSpace *space)
{
  for (guint i = 0; i < self->sets->len; i++)
    if (!space || ((Set *)self->sets->pdata[i])->space == space)
      harvest (self, self->sets->pdata[i]);
}

static gboolean
has_ended (const Set *set)
{
  return set->has_ended
         || (set->is_proven && syscall (SYS_tgkill, set->pid, set->tid, 0) != 0 && errno == ESRCH);
}

void
cal_counting_sweep (CalCounting *self)
{
  for (guint i = self->sets->len; i-- > 0;) {
    Set *set = self->sets->pdata[i];

    if (!has_ended (set))
      continue;

    g_autofree guint64 *place = read_part (self, set, CAL_SET_ADDRESS, sizeof *place);

    harvest (self, set);
    if (*place)
      g_array_append_val (set->space->free_places, *place);
    fallocate (cal_office_fd (self->office), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
               set->offset, CAL_SET_SIZE);
    if (self->announces && !set->has_ended)
      cal_recording_announce (self->recording,
                              &(CalPmuRecord){ PERF_RECORD_EXIT, .pid = set->pid, .tid = set->tid,
                                               .time = cal_pmu_now () });
    g_ptr_array_remove_index_fast (self->sets, i);
  }
  self->next_sweep = 2 * self->sets->len;
}
