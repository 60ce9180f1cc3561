#include "collect/loads.h"
#include "formats/import/perf-parts.h"

#define USUAL_CHAIN_LIMIT 127

/* A stack being put together, from the innermost frame. */
typedef struct {
  CalPerfRun *owner;
  CalAddressSpace *space;
  const CalMapping *mapping; /* of the last frame */
  CalId *frames;
  guint n_frames;
} Stack;

static CalId
user_frame (Stack *self, guint64 address, gboolean is_caller)
{
  const CalMapping *mapping = self->mapping;

  if (!mapping || address < mapping->start || address >= mapping->end)
    self->mapping = mapping = self->space ? cal_address_space_find (self->space, address) : NULL;

  /* What a broken chain of frame pointers yields is no address, and would make each stack unique.
   */
  return mapping ? cal_run_add_frame (self->owner->run, mapping->module, address - mapping->bias)
                 : cal_run_add_frame (self->owner->run, CAL_NO_MODULE, is_caller ? 0 : address);
}

/* MODE is a PERF_RECORD_MISC_ value. Guests and hypervisors have code of their own. */
static CalId
find_frame (Stack *self, guint mode, guint64 address, gboolean is_caller)
{
  if (mode == PERF_RECORD_MISC_KERNEL)
    return cal_perf_kernel_frame (self->owner, address);
  if (mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN)
    return user_frame (self, address, is_caller);
  return cal_run_add_frame (self->owner->run, CAL_NO_MODULE, address);
}

/* Branch records do not say in which mode an address is. */
static CalId
branch_frame (Stack *self, guint64 address)
{
  return find_frame (self, (gint64)address < 0 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
                     address, FALSE);
}

static guint
context_mode (guint64 marker)
{
  return marker == (guint64)PERF_CONTEXT_KERNEL ? PERF_RECORD_MISC_KERNEL
         : marker == (guint64)PERF_CONTEXT_USER ? PERF_RECORD_MISC_USER
                                                : PERF_RECORD_MISC_HYPERVISOR;
}

/* The chain starts where the interrupt came, which for a precise event is a little after the
 * sample's own instruction; that takes its place. Returns the number of addresses. */
static guint
push_chain (Stack *self, const CalPmuSample *sample, guint sample_mode, gboolean with_user)
{
  guint mode = sample_mode, count = 0;
  gboolean is_caller = FALSE;

  for (guint i = 0; i < sample->n_callchain; i++) {
    guint64 address = sample->callchain[i];

    if (address >= (guint64)PERF_CONTEXT_MAX) {
      mode = context_mode (address);
      is_caller = FALSE;
      continue;
    }
    if ((count++ > 0 || mode != sample_mode) && address != 0
        && (with_user || mode != PERF_RECORD_MISC_USER))
      self->frames[self->n_frames++] = find_frame (self, mode, address - is_caller, is_caller);
    is_caller = TRUE;
  }
  return count;
}

/* The processor's records of the calls that have not returned, newest first. */
static void
push_calls (Stack *self, const CalPmuSample *sample, guint mode)
{
  if (mode != PERF_RECORD_MISC_USER)
    self->frames[self->n_frames++] = branch_frame (self, sample->branches[0].to);
  for (guint i = 0; i < sample->n_branches && sample->branches[i].from; i++)
    self->frames[self->n_frames++] = branch_frame (self, sample->branches[i].from);
}

/* A recording may have any choice of registers. FALSE without those that unwinding starts from. */
static gboolean
take_registers (CalRegisters *registers, const CalArch *arch, guint64 recorded,
                const guint64 *values)
{
  guint index = 0;

  registers->known = 0;
  for (guint64 wanted = arch->perf_mask; wanted; wanted &= wanted - 1, index++) {
    guint64 bit = wanted & -wanted;

    if (recorded & bit)
      cal_registers_set (registers, arch->perf_order[index],
                         values[__builtin_popcountll (recorded & (bit - 1))]);
  }
  return registers->known & CAL_REGISTER_BIT (CAL_PC)
         && registers->known & CAL_REGISTER_BIT (arch->sp);
}

static CalId
unwind (Stack *self, const struct perf_event_attr *attr, const CalPmuRecord *record,
        CalThreadState state)
{
  const CalPmuSample *sample = &record->sample;
  CalRegisters registers;

  state.arch = cal_arch_find (self->owner->run->info->architecture);
  if (state.arch && sample->registers && sample->abi == PERF_SAMPLE_REGS_ABI_64
      && take_registers (&registers, state.arch, attr->sample_regs_user, sample->registers)) {
    state.registers = &registers;
    state.stack
        = (CalMemory){ registers.values[state.arch->sp], sample->stack, sample->stack_size };
    state.starts_at_known = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER
                            && state.n_known == 1;
  } else {
    /* The kernel's own threads have no user side. */
    state.is_whole = !sample->registers
                     && (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
  }
  return cal_stack_builder_add (self->owner->stacks, &state);
}

CalId
cal_perf_add_stack (CalPerfRun *owner, const struct perf_event_attr *attr,
                    const CalPmuRecord *record, CalTask task)
{
  const CalPmuSample *sample = &record->sample;
  guint mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
  gboolean has_copy
      = attr->sample_type & PERF_SAMPLE_STACK_USER && attr->sample_type & PERF_SAMPLE_REGS_USER;
  gboolean has_calls = !has_copy && attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK
                       && sample->n_branches > 0;

  if (owner->frames->len < sample->n_callchain + sample->n_branches + 2)
    g_array_set_size (owner->frames, sample->n_callchain + sample->n_branches + 2);

  Stack self = { owner, task.space, NULL, (CalId *)owner->frames->data };
  self.frames[self.n_frames++] = find_frame (&self, mode, sample->ip, FALSE);

  guint length = push_chain (&self, sample, mode, !has_copy && !has_calls);
  if (has_calls)
    push_calls (&self, sample, mode);
  owner->has_callers |= has_copy || has_calls || length > 0;

  CalThreadState state
      = { task.thread, task.space, .known = self.frames, .n_known = self.n_frames };
  if (has_copy)
    return unwind (&self, attr, record, state);
  state.is_whole
      = has_calls ? sample->n_branches < owner->header->branch_depth
                  : length < (attr->sample_max_stack ? attr->sample_max_stack : USUAL_CHAIN_LIMIT);
  owner->n_capped += !state.is_whole;
  return cal_stack_builder_add (owner->stacks, &state);
}

void
cal_perf_add_branches (CalPerfRun *owner, const CalPmuSample *sample, CalTask task)
{
  Stack self = { owner, task.space };

  for (guint i = 0; i < sample->n_branches; i++) {
    const struct perf_branch_entry *entry = &sample->branches[i];

    /* Entries that the processor had not filled yet are zeros. */
    if (entry->from || entry->to)
      cal_run_add_branch (owner->run,
                          cal_recorded_branch (entry, branch_frame (&self, entry->from),
                                               branch_frame (&self, entry->to), task.thread));
  }
}
