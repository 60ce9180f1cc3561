#include "runtime.h"

/* Puts plans into effect, and takes patches out again. */

#define MOST_MODULES 1000
#define MEGABYTE 0x100000UL
#define NEAR (1024 * MEGABYTE)
#define HOT_BATCH 256

typedef struct {
  uint64_t text; /* 0 for a free entry */
  uint64_t text_size, stubs, size;
  uint64_t *hot; /* a page of addresses in the stubs whose patches may go */
  uint32_t n_hot, is_busy;
} Module;

static Module modules[MOST_MODULES];
static uint32_t n_modules;
static int is_retired;

static long
protect (uint64_t start, uint64_t size, int more)
{
  return KERNEL (mprotect, start & -PAGE, start % PAGE + size, PROT_READ | PROT_EXEC | more);
}

static uint64_t
try_place (uint64_t text, uint64_t hint, uint64_t size)
{
  long place = KERNEL (mmap, hint, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);

  if (has_failed (place))
    return 0;
  if (place - text + NEAR <= 2 * NEAR)
    return place;
  KERNEL (munmap, place, size);
  return 0;
}

/* Below the module if there is room, since the heap grows from the end of a program. */
static uint64_t
find_place (uint64_t text, uint64_t size)
{
  uint64_t place = 0;

  for (uint64_t gap = size + MEGABYTE; !place && gap < NEAR && gap + MEGABYTE < text;
       gap += 4 * MEGABYTE)
    place = try_place (text, (text - gap) & -PAGE, size);
  for (uint64_t gap = NEAR - MEGABYTE; !place && gap > 4 * MEGABYTE; gap -= 4 * MEGABYTE)
    place = try_place (text, (text + gap) & -PAGE, size);
  return place;
}

static int
link_stubs (CalPlanHeader *plan, uint64_t text)
{
  char *base = (char *)plan;
  const uint32_t *fields = (const uint32_t *)(base + plan->fields);

  plan->handlers[CAL_PLAN_ON_SYSTEM_CALL / 8] = (uint64_t)enter_system_call;
  plan->handlers[CAL_PLAN_ON_CHILD / 8] = (uint64_t)enter_child;
  plan->handlers[CAL_PLAN_ON_HOT / 8] = (uint64_t)enter_hot;
  plan->handlers[CAL_PLAN_ON_UNWIND / 8] = (uint64_t)enter_unwind;
  copy_bytes (base + CAL_PLAN_COUNT_ARC, count_arc, count_arc_end - count_arc);
  for (uint32_t i = 0; i < plan->n_fields; i++) {
    int32_t *field = (int32_t *)(base + fields[i]);

    if (__builtin_add_overflow (*field, (int64_t)(text - (uint64_t)base), field))
      return 0;
  }
  return 1;
}

static void
apply (const CalPatch *patch, uint64_t text, uint64_t stubs)
{
  uint8_t *at = (uint8_t *)(text + patch->at);
  uint64_t end = text + patch->at + patch->size;

  if (patch->kind == CAL_PATCH_SHORT) {
    at[0] = 0xeb;
    at[1] = text + patch->target - end;
    return;
  }
  at[0] = 0xe9; /* a field has no opcode, and loses this again */
  *(uint32_t *)(end - 4) = stubs + patch->target - end;
}

/* Nothing runs the module yet. */
static int
apply_all (const CalPlanHeader *plan, uint64_t text)
{
  const CalPatch *patches = (const CalPatch *)((const char *)plan + plan->patches);

  /* A debugger's breakpoint, or a file that has changed, is a reason to leave the module alone. */
  for (uint32_t i = 0; i < plan->n_patches; i++)
    for (uint32_t byte = 0; byte < patches[i].size; byte++)
      if (((const uint8_t *)text)[patches[i].at + byte] != patches[i].original[byte])
        return 0;
  if (protect (text, plan->text_size, PROT_WRITE) != 0)
    return 0;
  for (uint32_t i = 0; i < plan->n_patches; i++)
    apply (&patches[i], text, (uint64_t)plan);
  protect (text, plan->text_size, 0);
  return 1;
}

static int
add_module (Module module)
{
  for (uint32_t i = 0; i < MOST_MODULES; i++)
    if (!modules[i].text && __sync_bool_compare_and_swap (&modules[i].text, 0, module.text)) {
      modules[i].stubs = module.stubs;
      modules[i].text_size = module.text_size;
      __atomic_store_n (&modules[i].size, module.size, __ATOMIC_RELEASE);
      for (uint32_t seen = n_modules; seen <= i; seen = n_modules)
        __sync_bool_compare_and_swap (&n_modules, seen, i + 1);
      return 1;
    }
  return 0;
}

/* Returns where the plan is, or 0. */
static uint64_t
install (const CalQuestion *answer)
{
  uint64_t text = answer->address, size = (answer->size + PAGE - 1) & -PAGE;
  uint64_t stubs = find_place (text, size);
  const CalPlanHeader *original = stubs ? map_part (answer->offset, size, 0) : NULL;
  CalPlanHeader *plan = (CalPlanHeader *)stubs;

  if (original) {
    copy_bytes (plan, original, size);
    KERNEL (munmap, original, size);
  }
  if (!original || !link_stubs (plan, text) || protect (stubs, size, 0) != 0
      || !add_module ((Module){ text, plan->text_size, stubs, size })) {
    if (stubs)
      KERNEL (munmap, stubs, size);
    return 0;
  }
  if (apply_all (plan, text))
    return stubs;
  forget_modules (text, 1);
  return 0;
}

void
patch_module (uint64_t address, CalMappedKind kind)
{
  CalQuestion question = { CAL_ASK_FOR_PLAN, kind, .address = address };

  if (is_retired || !ask (&question))
    return;
  if (question.retires) {
    retire ();
  } else if (question.size) {
    question.stubs = install (&question);
    question.kind = CAL_TELL_PATCHED;
    ask (&question);
  }
}

void
forget_modules (uint64_t start, uint64_t size)
{
  for (Module *module = modules; module < modules + n_modules; module++)
    if (module->size && module->text - start < size) {
      uint64_t stubs_size = module->size;

      module->size = 0;
      KERNEL (munmap, module->stubs, stubs_size);
      if (module->hot)
        KERNEL (munmap, module->hot, PAGE);
      module->hot = NULL;
      module->n_hot = module->is_busy = 0;
      __atomic_store_n (&module->text, 0, __ATOMIC_RELEASE);
    }
}

/* Dropping the changed pages brings back those of the file. The stubs stay for threads in them. */
void
retire (void)
{
  is_retired = 1;
  for (const Module *module = modules; module < modules + n_modules; module++)
    if (module->size)
      KERNEL (madvise, module->text & -PAGE, module->text % PAGE + module->text_size,
              MADV_DONTNEED);
  ask (&(CalQuestion){ CAL_TELL_RETIRED });
}

static Module *
find_module (uint64_t pc)
{
  for (Module *module = modules; module < modules + n_modules; module++)
    if (__atomic_load_n (&module->size, __ATOMIC_ACQUIRE)
        && (pc - module->stubs < module->size || pc - module->text < module->text_size))
      return module;
  return NULL;
}

const CalStubRow *
find_row (uint64_t pc, uint64_t *text, int *is_counting_arc)
{
  const Module *module = find_module (pc);

  if (!module)
    return NULL;
  *text = module->text;
  *is_counting_arc = cal_plan_is_counting_arc (module->stubs, pc);
  return cal_plan_find_row ((const CalPlanHeader *)module->stubs, module->stubs, module->text, pc);
}

/* Other threads may run the jump meanwhile, so it goes by one store within a cache line. */
static void
take_out (const CalPatch *patch, uint64_t text)
{
  uint64_t at = text + patch->at;
  uint64_t word_at = at % CAL_CACHE_LINE > CAL_CACHE_LINE - 8 ? at & -8UL : at;
  uint64_t word = *(const uint64_t *)word_at;

  copy_bytes ((char *)&word + (at - word_at), patch->original, patch->size);
  *(volatile uint64_t *)word_at = word;
}

static void
take_out_hot (const Module *module)
{
  const CalPlanHeader *plan = (const CalPlanHeader *)module->stubs;

  if (protect (module->text, module->text_size, PROT_WRITE) != 0)
    return;
  for (uint32_t i = 0; i < HOT_BATCH; i++) {
    const CalStubRow *row = cal_plan_find_row (plan, module->stubs, module->text, module->hot[i]);

    take_out (cal_plan_find_patch (plan, row->original), module->text);
  }
  protect (module->text, module->text_size, 0);
}

/* Making code writable is slow, so patches go in batches. A function that is very hot soon fills a
 * batch alone. */
void
on_hot (Registers *registers)
{
  Module *module = find_module (registers->return_address);

  if (__atomic_exchange_n (&module->is_busy, 1, __ATOMIC_ACQUIRE))
    return;
  if (!module->hot)
    module->hot = (uint64_t *)KERNEL (mmap, 0, PAGE, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS, -1);
  if (has_failed ((long)module->hot))
    return;
  module->hot[module->n_hot++] = registers->return_address;
  if (module->n_hot == HOT_BATCH) {
    take_out_hot (module);
    module->n_hot = 0;
  }
  __atomic_store_n (&module->is_busy, 0, __ATOMIC_RELEASE);
}
