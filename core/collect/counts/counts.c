#include "collect/counts/counts.h"

#include "collect/option-values.h"
#include "model/error.h"
#include "pmu-event.h"

#include <glib/gi18n.h>

/* Exact counts, from patches at the entries of functions. See docs/counting.md. */

#define FIRST_HARVEST (300 * CAL_MILLISECOND)
#define HARVEST_INTERVAL (2 * CAL_SECOND)

static void
answer (CalQuestion *question, gboolean is_proven, gpointer data)
{
  CalCounting *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->recording->lock);

  switch (question->kind) {
  case CAL_ASK_FOR_PROGRAM:
  case CAL_ASK_FOR_FORK:
  case CAL_ASK_FOR_THREAD:
    cal_counting_give_set (self, question, is_proven);
    break;
  case CAL_ASK_FOR_PLAN:
    cal_counting_give_plan (self, question, is_proven);
    break;
  case CAL_TELL_PATCHED:
    cal_counting_note_patched (self, question);
    break;
  case CAL_ASK_FOR_TRACE:
    if (is_proven)
      cal_tracing_begin (self->tracing, question->pid, question->tid);
    break;
  case CAL_TELL_EXEC_FAILED:
    if (is_proven)
      cal_tracing_cancel (self->tracing, question->tid);
    break;
  default:
    self->n_retired++;
    break;
  }
}

static gboolean
attend (gpointer data)
{
  CalCounting *self = data;

  /* Only the thread that began a trace can go on with it. */
  if (self->launch_failure < 0)
    self->launch_failure
        = self->recording->is_privileged
              ? 0
              : cal_tracing_begin (self->tracing, self->recording->pid, self->recording->pid);
  return cal_tracing_attend (self->tracing);
}

/* Makes the registers those of the stub that called the runtime, or of the program's start. */
static void
leave_runtime (CalRegisters *registers, const CalMemory *stack)
{
  static const guint8 preserved[] = { 3, 6, 12, 13, 14, 15 }; /* as DWARF numbers them */
  guint64 saved = registers->values[15], *pc = &registers->values[CAL_PC];
  guint64 sp = saved + sizeof (CalSavedRegisters), caller, entry;

  if (!cal_memory_read (stack, sp - 8, &caller))
    return;
  for (gsize i = 0; i < G_N_ELEMENTS (preserved); i++)
    cal_memory_read (stack, saved + offsetof (CalSavedRegisters, rbx) + 8 * i,
                     &registers->values[preserved[i]]);
  *pc = caller - 1;

  /* The bootstrap passes a pointer to the entry, which lies just above its call. */
  if (cal_memory_read (stack, saved + offsetof (CalSavedRegisters, rsi), &entry) && entry == sp
      && cal_memory_read (stack, sp, pc))
    sp += 8;
  registers->values[CAL_NATIVE_ARCH->sp] = sp;
}

/* A sample in a stub belongs to the instruction that the stub stands in for. */
static void
leave_stub (CalId thread, CalRegisters *registers, const CalMemory *stack, gpointer data)
{
  const CalCounting *self = data;
  const CalSpace *space = g_hash_table_lookup (
      self->thread_spaces,
      GINT_TO_POINTER (CAL_AT (self->recording->run->threads, CalThread, thread)->tid));
  guint64 *pc = &registers->values[CAL_PC], *sp = &registers->values[CAL_NATIVE_ARCH->sp];

  if (space && *pc - space->runtime < CAL_DESK_OFFSET)
    leave_runtime (registers, stack);
  for (guint i = 0; space && i < space->loaded->len; i++) {
    const CalLoaded *loaded = CAL_AT (space->loaded, CalLoaded, i);

    if (!loaded->stubs)
      continue;
    if (cal_plan_is_counting_arc (loaded->stubs, *pc) && cal_memory_read (stack, *sp, pc)) {
      *pc -= 1;
      *sp += 8;
    }

    const CalStubRow *row = cal_plan_find_row ((gconstpointer)loaded->library->plan->bytes->data,
                                               loaded->stubs, loaded->text, *pc);

    if (row) {
      *pc = loaded->text + row->original;
      *sp += row->pushed;
      return;
    }
  }
}

static void
counting_free (gpointer state)
{
  CalCounting *self = state;

  g_clear_pointer (&self->office, cal_office_free);
  g_clear_pointer (&self->tracing, cal_tracing_free);
  cal_search_free (self->search);
  g_ptr_array_unref (self->sets);
  g_ptr_array_unref (self->spaces);
  g_ptr_array_unref (self->libraries);
  g_hash_table_unref (self->thread_spaces);
  g_hash_table_unref (self->counted);
  g_free (self);
}

static gboolean
start (CalCounting *self, GError **error)
{
  if (self->recording->spec->attaches)
    return cal_fail (error, CAL_ERROR_USAGE,
                     _ ("Calls can be counted only in a program that caliper starts. For a "
                        "running one, “caliper scgprof PID” samples the call graph."));
  if (!(self->office = cal_office_new (error)))
    return FALSE;
  self->tracing = cal_tracing_new (cal_office_fd (self->office));
  return cal_office_open (self->office, (CalClerk){ answer, attend, self }, error)
         && (!self->launch_failure
             || cal_fail (error, CAL_ERROR_DENIED,
                          _ ("Counting traces the program for a moment as it starts, which is not "
                             "allowed here: %s. Measure with --source simulated, or outside the "
                             "debugger or sandbox, with kernel.yama.ptrace_scope at 1 or below."),
                          g_strerror (self->launch_failure)));
}

static gpointer
open_kind (CalRecording *recording, CalProbeKind kind, GError **error)
{
  CalCounting *self = g_new (CalCounting, 1);

  *self = (CalCounting){
    recording,
    kind,
    cal_run_add_counts_metric (recording->run, kind == CAL_PROBE_REACHED, CAL_METRIC_INSTRUMENTED),
    .search = cal_settings_search (recording->spec->settings),
    .announces = !recording->inbox && cal_perf_denial (),
    .launch_failure = -1,
    .libraries = g_ptr_array_new_with_free_func ((GDestroyNotify)cal_library_free),
    .n_counters = 1, /* an arc that is still being written has counter 0 */
    .spaces = g_ptr_array_new_with_free_func ((GDestroyNotify)cal_space_free),
    .thread_spaces = g_hash_table_new (NULL, NULL),
    .sets = g_ptr_array_new (),
    .next_harvest = FIRST_HARVEST,
    .counted = g_hash_table_new (NULL, NULL),
  };
  if (!start (self, error)) {
    counting_free (self);
    return NULL;
  }
  recording->needs_no_sideband |= self->announces;
  cal_stack_builder_set_adjuster (recording->stacks, leave_stub, self);
  return self;
}

static gpointer
open_calls (CalRecording *recording, GError **error)
{
  return open_kind (recording, CAL_PROBE_CALLS, error);
}

static gpointer
open_arcs (CalRecording *recording, GError **error)
{
  return open_kind (recording, CAL_PROBE_ARCS, error);
}

static gpointer
open_coverage (CalRecording *recording, GError **error)
{
  return open_kind (recording, CAL_PROBE_REACHED, error);
}

/* Counts are taken in now and then, so that a run that is killed has some. */
static void
collect (gpointer state)
{
  CalCounting *self = state;
  gint64 now = self->recording->run->info->wall;

  if (now < self->next_harvest)
    return;
  self->next_harvest = now + MAX (HARVEST_INTERVAL, now / 16);
  cal_counting_sweep (self);
  cal_counting_harvest (self, NULL);
}

static void
stop (gpointer state)
{
  CalCounting *self = state;

  g_mutex_unlock (&self->recording->lock);
  cal_office_close (self->office);
  g_mutex_lock (&self->recording->lock);
  cal_counting_sweep (self);
  cal_counting_harvest (self, NULL);
}

static void
finish (gpointer state)
{
  cal_counting_diagnose (state);
}

const CalSourceType cal_calls_source
    = { "calls", open_calls, collect, stop, finish, counting_free };
const CalSourceType cal_arcs_source = { "arcs", open_arcs, collect, stop, finish, counting_free };
const CalSourceType cal_coverage_source
    = { "coverage", open_coverage, collect, stop, finish, counting_free };
