#include "collect/stack-builder.h"

#include <glib/gi18n.h>

#define N_RECENT 16

/* A long run of varied code makes new stacks for ever. Forgetting the old ones bounds the index at
 * 32 MB, and costs only a second node for each that comes again. */
#define MOST_INDEXED_NODES 1500000

#define LARGEST_COPY (63 * 1024)

typedef enum {
  CUT_TOO_DEEP,
  CUT_UNREADABLE,
  CUT_NO_TABLE,
  CUT_UNKNOWN_CODE,
  CUT_FOREIGN,
  N_CUTS,
  NOT_CUT = N_CUTS,
} Cut;

typedef struct {
  CalId frame, node;
} Step;

struct CalStackBuilder {
  CalRun *run;
  const CalImage *hidden;
  guint most_frames;
  gboolean drops_kernel;
  GPtrArray *rules; /* of each frame, once it has been asked for */
  CalRegisterAdjuster adjust;
  gpointer adjuster_data;

  /* The stack being built, innermost first. */
  CalId *frames;
  guint n_frames, capacity;
  CalAddressSpace *space;
  const CalMapping *mapping;    /* of the last frame */
  CalRegisters *wait_registers; /* or NULL */
  gboolean was_cut;

  /* A thread's stack mostly starts like its last one, which saves looking up those nodes. */
  GArray *recent[N_RECENT]; /* Step, outermost first */

  gint64 n_stacks, n_cut[N_CUTS];
  GArray *no_table; /* gint64: how many stacks each module cut */
};

CalStackBuilder *
cal_stack_builder_new (CalRun *run)
{
  CalStackBuilder *self = g_new0 (CalStackBuilder, 1);

  self->run = run;
  self->rules = g_ptr_array_new ();
  self->no_table = g_array_new (FALSE, TRUE, sizeof (gint64));
  for (guint i = 0; i < N_RECENT; i++)
    self->recent[i] = g_array_new (FALSE, TRUE, sizeof (Step));
  return self;
}

void
cal_stack_builder_free (CalStackBuilder *self)
{
  for (guint i = 0; i < N_RECENT; i++)
    g_array_unref (self->recent[i]);
  g_array_unref (self->no_table);
  g_ptr_array_unref (self->rules);
  g_free (self->frames);
  g_free (self);
}

void
cal_stack_builder_hide (CalStackBuilder *self, const CalImage *image)
{
  self->hidden = image;
}

void
cal_stack_builder_set_adjuster (CalStackBuilder *self, CalRegisterAdjuster adjust, gpointer data)
{
  self->adjust = adjust;
  self->adjuster_data = data;
}

void
cal_stack_builder_limit (CalStackBuilder *self, guint most_frames, gboolean keeps_kernel)
{
  self->most_frames = most_frames;
  self->drops_kernel = !keeps_kernel;
}

static inline void
push (CalStackBuilder *self, CalId frame)
{
  if (G_UNLIKELY (self->n_frames == self->capacity)) {
    self->capacity = self->capacity * 2 + 256;
    self->frames = g_renew (CalId, self->frames, self->capacity);
  }
  self->frames[self->n_frames++] = frame;
}

static const CalRule *
visit_frame (guint64 address, gboolean is_caller, gpointer data)
{
  CalStackBuilder *self = data;
  const CalMapping *mapping = self->mapping;

  if (!mapping || address < mapping->start || address >= mapping->end)
    mapping = self->space ? cal_address_space_find (self->space, address) : NULL;
  if (!mapping) {
    if (self->n_frames == 0)
      push (self, cal_run_add_frame (self->run, CAL_NO_MODULE, address));
    return NULL;
  }
  self->mapping = mapping;
  address -= mapping->bias;

  CalId frame = cal_run_add_frame (self->run, mapping->module, address);
  if (frame >= self->rules->len)
    g_ptr_array_set_size (self->rules, frame + 1024);

  const CalRule *rule = self->rules->pdata[frame];
  if (!rule) {
    rule = mapping->cfi ? cal_cfi_find_rule (mapping->cfi, address) : &cal_frame_pointer_rule;
    self->rules->pdata[frame] = (gpointer)rule;
  }
  if (is_caller && cal_rule_is_signal (rule))
    frame = cal_run_add_frame (self->run, mapping->module, address + 1);
  if (self->wait_registers && mapping->cfi)
    cal_cfi_recover_frame_pointer (mapping->cfi, address, rule, self->wait_registers);
  if (mapping->image != self->hidden || self->n_frames == 0)
    push (self, frame);
  return rule;
}

static void
push_kernel_frames (CalStackBuilder *self, const CalThreadState *state)
{
  for (guint i = 0; i < state->n_kernel; i++)
    if (state->kernel[i] < (guint64)PERF_CONTEXT_MAX)
      push (self, cal_run_add_frame (self->run, CAL_KERNEL_MODULE,
                                     state->kernel[i] - (self->n_frames > 0)));
}

static void
blame_module (CalStackBuilder *self)
{
  CalId module = self->mapping ? self->mapping->module : CAL_NO_MODULE;

  if (module >= self->no_table->len)
    g_array_set_size (self->no_table, module + 1);
  g_array_index (self->no_table, gint64, module)++;
}

static Cut
push_user_frames (CalStackBuilder *self, const CalThreadState *state)
{
  if (!state->registers)
    return CUT_UNREADABLE;
  if (state->is_foreign) {
    visit_frame (state->registers->values[CAL_PC], FALSE, self);
    return CUT_FOREIGN;
  }

  if (self->adjust)
    self->adjust (state->thread, state->registers, &state->stack, self->adjuster_data);
  switch (cal_unwind (state->arch ? state->arch : CAL_NATIVE_ARCH, state->registers, &state->stack,
                      visit_frame, self)) {
  case CAL_UNWIND_COMPLETE:
    return NOT_CUT;
  case CAL_UNWIND_END_OF_COPY:
    return state->filled_room ? CUT_TOO_DEEP : CUT_UNREADABLE;
  case CAL_UNWIND_UNKNOWN_CODE:
    return CUT_UNKNOWN_CODE;
  default:
    if (!state->is_wait)
      blame_module (self);
    return CUT_NO_TABLE;
  }
}

static CalId
intern_stack (CalStackBuilder *self, GArray *recent)
{
  guint shared = 0, depth = self->n_frames;

  while (shared < MIN (depth, recent->len)
         && CAL_AT (recent, Step, shared)->frame == self->frames[depth - 1 - shared])
    shared++;

  CalId node = shared > 0 ? CAL_AT (recent, Step, shared - 1)->node : CAL_NONE;
  g_array_set_size (recent, depth);
  for (guint i = shared; i < depth; i++) {
    CalId frame = self->frames[depth - 1 - i];

    node = cal_run_add_node (self->run, node, frame);
    *CAL_AT (recent, Step, i) = (Step){ frame, node };
  }
  return node;
}

CalId
cal_stack_builder_add (CalStackBuilder *self, const CalThreadState *state)
{
  self->n_frames = 0;
  self->space = state->space;
  self->mapping = NULL;
  self->n_stacks += !state->is_wait;
  self->wait_registers = state->is_wait ? state->registers : NULL;
  if (G_UNLIKELY (self->run->node_ids.used > MOST_INDEXED_NODES))
    cal_index_map_clear (&self->run->node_ids);
  if (!self->drops_kernel || !state->registers)
    push_kernel_frames (self, state);
  if (self->drops_kernel)
    self->n_frames = MIN (self->n_frames, 1); /* a kernel thread has nothing else */
  for (guint i = 0; i < state->n_known; i++)
    push (self, state->known[i]);
  self->n_frames -= state->starts_at_known;

  Cut cut = state->is_whole ? NOT_CUT : push_user_frames (self, state);
  if (state->starts_at_known) {
    self->n_frames = MAX (self->n_frames, state->n_known);
    self->frames[state->n_known - 1] = state->known[state->n_known - 1];
  }
  self->was_cut = cut != NOT_CUT;

  gboolean is_over_limit = self->most_frames > 0 && self->n_frames > self->most_frames;
  if (is_over_limit)
    self->n_frames = self->most_frames;
  else if (self->was_cut && !state->is_wait)
    self->n_cut[cut]++;
  if (self->was_cut || is_over_limit) {
    push (self, CAL_FRAME_TRUNCATED);
    self->run->info->truncated += !state->is_wait;
  }
  return intern_stack (self, self->recent[state->thread % N_RECENT]);
}

gboolean
cal_stack_builder_was_cut (const CalStackBuilder *self)
{
  return self->was_cut;
}

CalId
cal_stack_builder_add_record (CalStackBuilder *self, CalId thread, CalAddressSpace *space,
                              const CalPmuSample *sample)
{
  static const CalId no_stack = CAL_FRAME_NO_STACK;
  CalRegisters registers;
  CalThreadState state = { thread, space, sample->callchain, sample->n_callchain };

  if (sample->registers) {
    cal_registers_from_perf (&registers, CAL_NATIVE_ARCH, sample->registers);
    state.registers = &registers;
    state.is_foreign = sample->abi != PERF_SAMPLE_REGS_ABI_64;
    state.stack
        = (CalMemory){ registers.values[CAL_NATIVE_ARCH->sp], sample->stack, sample->stack_size };
    state.filled_room = sample->stack_size == sample->stack_room;
  } else if (sample->n_callchain > 1) {
    state.is_whole = TRUE; /* the kernel's own threads have no user mode */
  } else {
    state.known = &no_stack;
    state.n_known = 1;
    state.is_whole = TRUE;
  }
  return cal_stack_builder_add (self, &state);
}

static const char *
most_blamed_module (const CalStackBuilder *self)
{
  const gint64 *counts = (const gint64 *)self->no_table->data;
  CalId most = 0;

  for (CalId module = 1; module < self->no_table->len; module++)
    if (counts[module] > counts[most])
      most = module;
  return CAL_AT (self->run->modules, CalModule, most)->name;
}

static void
diagnose_cut (CalStackBuilder *self, Cut cut, gsize stack_size)
{
  GArray *diagnostics = self->run->diagnostics;
  g_autofree char *share = cal_format_share (self->n_cut[cut], self->n_stacks);
  CalSeverity severity
      = self->n_cut[cut] * 20 > self->n_stacks ? CAL_SEVERITY_WARNING : CAL_SEVERITY_NOTE;

  switch (cut) {
  case CUT_TOO_DEEP:
    cal_diagnostics_add (diagnostics, "stack-too-deep", severity,
                         stack_size < LARGEST_COPY
                             ? _ ("Measure again with --stack-size 63.")
                             : _ ("The kernel copies no more. Self times are right; totals of the "
                                  "outer functions are too low."),
                         _ ("%s of the stacks are cut short, because they are deeper than the %u "
                            "KB that a sample copies."),
                         share, (guint)(stack_size / 1024));
    break;
  case CUT_UNREADABLE:
    cal_diagnostics_add (
        diagnostics, "stack-unreadable", severity,
        _ ("Self times are right. For whole stacks, keep large arrays that are only partly used "
           "off the stack."),
        _ ("%s of the stacks are cut short, because the kernel could not copy them: a page was not "
           "in memory, or the thread was on another stack or in an exec."),
        share);
    break;
  case CUT_NO_TABLE:
    cal_diagnostics_add (
        diagnostics, "no-unwind-table", severity,
        _ ("Build that code with -fasynchronous-unwind-tables or -fno-omit-frame-pointer."),
        _ ("%s of the stacks are cut short in code that has no usable unwind table or frame "
           "pointer, most of them in %s."),
        share, most_blamed_module (self));
    break;
  case CUT_UNKNOWN_CODE:
    cal_diagnostics_add (
        diagnostics, "stack-unknown-code", severity,
        _ ("Self times are right. Assembly code and coroutines need unwind tables that mark where "
           "their stacks end."),
        _ ("%s of the stacks are cut short at an address that is in no known code."), share);
    break;
  default:
    cal_diagnostics_add (
        diagnostics, "stack-32-bit", severity,
        _ ("Build the program for 64 bits to see its callers."),
        _ ("%s of the samples have no callers, because they are in a 32-bit program."), share);
    break;
  }
}

void
cal_stack_builder_diagnose (CalStackBuilder *self, gsize stack_size)
{
  /* A few cut stacks are normal, and the run's facts count them all. */
  for (Cut cut = 0; cut < N_CUTS; cut++)
    if (self->n_cut[cut] >= 3 && self->n_cut[cut] * 200 >= self->n_stacks)
      diagnose_cut (self, cut, stack_size);
}
