#include "collect/traps/counter.h"

#include "pmu-event.h"

#include <asm/perf_regs.h>
#include <errno.h>

#define KB ((gsize)1024)
#define MB (1024 * KB)

/* A prime, so as not to keep step with a loop. */
#define SPARSE_PERIOD 251

/* How many traps of a thread may wait for a stack. A stack that is further off says too little. */
#define MOST_WAITING (4 * SPARSE_PERIOD)
#define LONGEST_WAIT (500 * CAL_MILLISECOND)

/* The budget for the stacks of single traps: how many can be saved up, and how often one is added.
 */
#define MOST_CREDIT 20000
#define CREDIT_INTERVAL (200 * CAL_MICROSECOND)
#define CREDIT_TO_RESUME 250

/* Like traps this close together are one sample. */
#define LONGEST_SAMPLE CAL_MILLISECOND

/* In this order in a record, on both architectures. */
#if defined __x86_64__
#define SP_AND_PC (CAL_REGISTER_BIT (PERF_REG_X86_SP) | CAL_REGISTER_BIT (PERF_REG_X86_IP))
#else
#define SP_AND_PC (CAL_REGISTER_BIT (PERF_REG_ARM64_SP) | CAL_REGISTER_BIT (PERF_REG_ARM64_PC))
#endif

typedef struct {
  guint64 site;     /* the program counter in user mode, and whether it was in the kernel */
  CalId frame;      /* of the program counter */
  CalFrame global;  /* where its data is; in no module unless that is a variable */
  CalSample sample; /* but for the stack and metric */
} Trap;

/* The last stack that was seen at a site. */
typedef struct {
  CalId stack;
  gboolean is_cut;
  gint64 when; /* as a count of its thread's traps */
} Sighting;

typedef struct {
  GArray *waiting; /* Trap, oldest first; or NULL */
  gint64 n_traps;
  Trap held; /* it has its stack, and may yet grow; its weight is 0 if there is none */
} Thread;

struct CalTrapCounter {
  CalRecording *recording;
  CalRegions *regions;
  CalId metrics[2];
  guint n_metrics;
  CalPmuEvent *every, *dense, *sparse;

  GArray *threads;   /* Thread */
  GArray *sightings; /* Sighting */
  CalIndexMap sighting_ids;

  gint64 credit, credited_at, swept_at;
  gboolean is_paused;
  CalTrapReport report;
};

static Thread *
find_thread (CalTrapCounter *self, CalId id)
{
  if (id >= self->threads->len)
    g_array_set_size (self->threads, id + 1);
  return CAL_AT (self->threads, Thread, id);
}

static void
release (CalTrapCounter *self, Trap *held)
{
  for (guint i = 0; held->sample.weight > 0 && i < self->n_metrics; i++) {
    held->sample.metric = self->metrics[i];
    if (held->global.module == CAL_NO_MODULE)
      cal_run_add_sample (self->recording->run, held->sample);
    else
      cal_globals_add_sample (self->recording->globals, held->sample, held->global);
  }
  held->sample.weight = 0;
}

static void
settle (CalTrapCounter *self, Thread *thread, const Trap *trap, const Sighting *sighting)
{
  CalSample *held = &thread->held.sample;
  CalId stack = sighting->stack;

  self->recording->run->info->samples++;
  self->recording->run->info->truncated += sighting->is_cut;
  if (held->weight > 0 && held->stack == stack && held->subject == trap->sample.subject
      && held->cpu == trap->sample.cpu && trap->global.module == CAL_NO_MODULE
      && thread->held.global.module == CAL_NO_MODULE
      && ABS (trap->sample.time - held->time) < LONGEST_SAMPLE) {
    held->weight++;
    return;
  }
  release (self, &thread->held);
  thread->held = *trap;
  held->stack = stack;
}

/* For the N oldest traps, which no later stack came for. */
static void
give_up (CalTrapCounter *self, Thread *thread, guint n)
{
  CalRun *run = self->recording->run;

  for (guint i = 0; i < n; i++) {
    const Trap *trap = CAL_AT (thread->waiting, Trap, i);
    CalId id = cal_index_map_find (&self->sighting_ids, trap->site, trap->sample.thread);
    const Sighting *last = id == CAL_NONE ? NULL : CAL_AT (self->sightings, Sighting, id);

    if (last && thread->n_traps - last->when < (gint64)2 * MOST_WAITING) {
      self->report.sampled++;
      settle (self, thread, trap, last);
      continue;
    }
    self->report.without_callers++;
    CalId root = cal_run_add_node (run, CAL_NONE, CAL_FRAME_TRUNCATED);
    settle (self, thread, trap, &(Sighting){ cal_run_add_node (run, root, trap->frame), TRUE });
  }
  g_array_remove_range (thread->waiting, 0, n);
}

static guint64
site_of (const CalPmuRecord *record, guint64 pc)
{
  return pc << 1 | ((record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER);
}

static gboolean
is_global (CalAddressSpace *space, guint64 address, CalFrame *place)
{
  return space && !cal_address_space_find (space, address)
         && cal_address_space_find_data (space, address, place);
}

static void
on_trap (const CalPmuRecord *record, gpointer data)
{
  CalTrapCounter *self = data;
  CalRecording *recording = self->recording;

  if (record->type != PERF_RECORD_SAMPLE) {
    if (self->regions)
      cal_regions_apply (self->regions, record);
    return;
  }

  const guint64 *registers = record->sample.registers;
  guint64 sp = registers ? registers[0] : 0, pc = registers ? registers[1] : 0;
  guint64 address = record->sample.address;
  CalTask task = cal_tracker_task (recording->tracker, record);
  const CalMapping *code = task.space ? cal_address_space_find (task.space, pc) : NULL;
  Trap trap = {
    site_of (record, pc),
    cal_run_add_frame (recording->run, code ? code->module : CAL_NO_MODULE,
                       pc - (code ? code->bias : 0)),
    .sample
    = { (gint64)record->time - recording->origin, 1, .thread = task.thread, .cpu = record->cpu },
  };

  if (self->regions && !is_global (task.space, address, &trap.global))
    trap.sample.subject = cal_regions_subject (self->regions, task.thread, address, sp);

  Thread *thread = find_thread (self, task.thread);

  if (!thread->waiting)
    thread->waiting = g_array_new (FALSE, FALSE, sizeof (Trap));
  g_array_append_val (thread->waiting, trap);
  thread->n_traps++;
  self->report.seen++;
  if (thread->waiting->len >= MOST_WAITING)
    give_up (self, thread, MOST_WAITING / 2);
}

static void
on_stack (const CalPmuRecord *record, gpointer data)
{
  CalTrapCounter *self = data;

  if (record->type != PERF_RECORD_SAMPLE || !record->sample.registers)
    return;

  CalRegisters registers;
  CalTask task = cal_tracker_task (self->recording->tracker, record);
  Thread *thread = find_thread (self, task.thread);

  cal_registers_from_perf (&registers, CAL_NATIVE_ARCH, record->sample.registers);

  CalRunInfo *info = self->recording->run->info;
  gint64 truncated = info->truncated;
  guint64 site = site_of (record, registers.values[CAL_PC]);
  CalId stack = cal_stack_builder_add_record (self->recording->stacks, task.thread, task.space,
                                              &record->sample);
  CalId id = cal_index_map_intern (&self->sighting_ids, site, task.thread, self->sightings->len);
  guint kept = 0;

  if (id == self->sightings->len)
    g_array_set_size (self->sightings, id + 1);

  Sighting *sighting = CAL_AT (self->sightings, Sighting, id);
  *sighting = (Sighting){ stack, info->truncated > truncated, thread->n_traps };

  /* The run counts traps, and not the stacks that stand for them. */
  info->truncated = truncated;
  if (!thread->waiting)
    return;

  for (guint i = 0; i < thread->waiting->len; i++) {
    const Trap *trap = CAL_AT (thread->waiting, Trap, i);

    if (trap->site == site)
      settle (self, thread, trap, sighting);
    else
      *CAL_AT (thread->waiting, Trap, kept++) = *trap;
  }
  if (kept < thread->waiting->len)
    self->report.sampled += thread->waiting->len - kept - 1;
  g_array_set_size (thread->waiting, kept);
}

static void
on_dense_stack (const CalPmuRecord *record, gpointer data)
{
  CalTrapCounter *self = data;

  self->credit -= record->type == PERF_RECORD_SAMPLE;
  on_stack (record, data);
}

/* PART is the share of the memory that may be locked, as in cal_recording_ring_share(). */
static CalPmuRequest
new_request (CalTrapCounter *self, const CalTrapKind *kind, CalPmuHandler handler, guint part)
{
  guint scale = kind->is_frequent ? part : 64;

  return (CalPmuRequest){
    .attr = { kind->type, .config = kind->config, .sample_period = 1, .exclude_hv = TRUE,
              .exclude_kernel = !kind->with_kernel, .sample_type = PERF_SAMPLE_REGS_USER },
    .ring_size = cal_recording_ring_share (MAX (16 * MB / scale, MB), 256 * MB / scale, scale),
    .handler = handler,
    .data = self,
  };
}

static CalPmuEvent *
open_stacks (CalTrapCounter *self, const CalTrapKind *kind, guint64 period)
{
  gboolean is_dense = period == 1;
  CalPmuRequest request
      = new_request (self, kind, is_dense ? on_dense_stack : on_stack, is_dense ? 3 : 8);
  gsize wanted = cal_settings_number (self->recording->spec->settings, CAL_OPTION_STACK_SIZE) * KB;

  self->report.stack_size = MIN (wanted, request.ring_size / 4);
  request.attr.sample_period = period;
  request.attr.sample_type |= PERF_SAMPLE_STACK_USER;
  request.attr.sample_regs_user = CAL_NATIVE_ARCH->perf_mask;
  request.attr.sample_stack_user = self->report.stack_size;
  if (kind->with_kernel) {
    request.attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
    request.attr.exclude_callchain_user = TRUE;
  }
  return cal_recording_fit_event (self->recording, &request);
}

static CalPmuEvent *
open_every (CalTrapCounter *self, const CalTrapKind *kind)
{
  CalPmuRequest request = new_request (self, kind, on_trap, 3);

  request.attr.sample_type |= PERF_SAMPLE_CPU | (kind->regions ? PERF_SAMPLE_ADDR : 0);
  request.attr.sample_regs_user = SP_AND_PC;
  request.attr.mmap_data = request.attr.mmap2 = kind->regions && kind->is_frequent;
  return cal_recording_fit_event (self->recording, &request);
}

CalTrapCounter *
cal_trap_counter_new (CalRecording *recording, const CalTrapKind *kind)
{
  CalTrapCounter *self = g_new0 (CalTrapCounter, 1);

  self->recording = recording;
  self->regions = kind->regions;
  self->threads = g_array_new (FALSE, TRUE, sizeof (Thread));
  self->sightings = g_array_new (FALSE, FALSE, sizeof (Sighting));
  self->credit = MOST_CREDIT;

  /* The kernel serves the newest event first, so a trap's record comes before its stack. */
  if ((self->sparse = open_stacks (self, kind, SPARSE_PERIOD))
      && (self->dense = open_stacks (self, kind, 1)) && (self->every = open_every (self, kind)))
    return self;

  int failure = errno;
  cal_pmu_stream_close (recording->stream, self->dense);
  cal_pmu_stream_close (recording->stream, self->sparse);
  cal_trap_counter_free (self);
  errno = failure;
  return NULL;
}

void
cal_trap_counter_free (CalTrapCounter *self)
{
  for (guint i = 0; i < self->threads->len; i++)
    g_clear_pointer (&CAL_AT (self->threads, Thread, i)->waiting, g_array_unref);
  g_array_unref (self->threads);
  g_array_unref (self->sightings);
  cal_index_map_clear (&self->sighting_ids);
  g_free (self);
}

void
cal_trap_counter_add_metric (CalTrapCounter *self, CalId metric)
{
  self->metrics[self->n_metrics++] = metric;
}

/* Puts in the run what has waited since before TIME. */
static void
sweep (CalTrapCounter *self, gint64 time)
{
  for (guint i = 0; i < self->threads->len; i++) {
    Thread *thread = CAL_AT (self->threads, Thread, i);
    guint n = 0;

    if (!thread->waiting)
      continue;
    while (n < thread->waiting->len && CAL_AT (thread->waiting, Trap, n)->sample.time < time)
      n++;
    give_up (self, thread, n);
    release (self, &thread->held);
    if (thread->waiting->len == 0)
      g_clear_pointer (&thread->waiting, g_array_unref);
  }
}

void
cal_trap_counter_collect (CalTrapCounter *self)
{
  gint64 now = cal_pmu_now () - self->recording->origin;
  gint64 earned = (now - self->credited_at) / CREDIT_INTERVAL;

  self->credit = MIN (self->credit + earned, MOST_CREDIT);
  self->credited_at += earned * CREDIT_INTERVAL;
  if (self->is_paused ? self->credit >= CREDIT_TO_RESUME : self->credit <= 0) {
    self->is_paused = !self->is_paused;
    cal_pmu_event_enable (self->dense, !self->is_paused);
  }
  if (now - self->swept_at > LONGEST_WAIT) {
    sweep (self, now - LONGEST_WAIT);
    self->swept_at = now;
  }
}

CalTrapReport
cal_trap_counter_finish (CalTrapCounter *self)
{
  sweep (self, G_MAXINT64);
  self->report.lost = MAX ((gint64)cal_pmu_event_count (self->every) - self->report.seen, 0);
  return self->report;
}
