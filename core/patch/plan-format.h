#pragma once

/* A plan, as a measured process gets it, and the counter set that its stubs write to. The code
 * that runs in that process includes this, so it needs no library. */

/* Each thread's %gs points to a counter set of its own. These are offsets in it. */
#define CAL_SET_N_ARCS 64 /* what lies below stays zero, and ends the chains of arcs */
#define CAL_SET_ADDRESS 72
#define CAL_SET_SCRATCH 1024
#define CAL_SET_CHAINS 0x1000 /* 65,536 offsets of arcs */
#define CAL_SET_COUNTERS 0x41000
#define CAL_SET_ARCS 0x841000
#define CAL_SET_SIZE 0x2100000
#define CAL_MOST_COUNTERS 0x100000
#define CAL_MOST_ARCS 1000000

/* Offsets in a plan. The process fills in the first four. */
#define CAL_PLAN_ON_SYSTEM_CALL 0
#define CAL_PLAN_ON_CHILD 8
#define CAL_PLAN_ON_HOT 16
#define CAL_PLAN_ON_UNWIND 24
#define CAL_PLAN_COUNT_ARC 128
#define CAL_PLAN_STUBS 320

#define CAL_RED_ZONE 128
#define CAL_CACHE_LINE 64

#ifndef __ASSEMBLER__
#include <stdint.h>

typedef struct {
  uint64_t return_address;
  uint32_t counter, next;
  uint64_t count;
} CalSetArc;

typedef enum {
  CAL_PATCH_JUMP,   /* five bytes that jump to a stub */
  CAL_PATCH_ISLAND, /* the same, in dead bytes that a short jump leads to */
  CAL_PATCH_SHORT,  /* two bytes that jump to an island; the target is in the text */
  CAL_PATCH_FIELD,  /* the distance of a branch that is sent to a stub */
} CalPatchKind;

/* Places in the module count from the start of its text, and places in stubs from the plan's. */
typedef struct {
  uint32_t at, target;
  uint8_t kind, size;
  uint8_t original[6];
} CalPatch;

/* From STUB on, a thread is as if at ORIGINAL, but for PUSHED bytes on its stack. */
typedef struct {
  uint32_t stub, original, pushed;
} CalStubRow;

/* The start of a plan. Stubs follow, and then the tables, each in the order of its first field. */
typedef struct {
  uint64_t handlers[4];
  uint32_t text_size;
  uint32_t rows, n_rows;
  uint32_t patches, n_patches;
  uint32_t fields, n_fields; /* offsets of distances that lack that from the plan to the text */
} CalPlanHeader;

/* The last entry of a table that starts at or before KEY, or its first. */
static inline const void *
cal_plan_search (const CalPlanHeader *plan, uint32_t table, uint32_t count, uint32_t size,
                 uint32_t key)
{
  const char *first = (const char *)plan + table;

  while (count > 1) {
    const char *middle = first + (uint64_t)(count / 2) * size;

    if (*(const uint32_t *)middle <= key)
      first = middle;
    count -= count / 2;
  }
  return first;
}

static inline const CalPatch *
cal_plan_find_patch (const CalPlanHeader *plan, uint32_t at)
{
  const CalPatch *patch
      = cal_plan_search (plan, plan->patches, plan->n_patches, sizeof (CalPatch), at);

  return patch->at == at ? patch : 0;
}

/* The row for PC, if that is in a stub or on an island. PLAN lies at STUBS in the process. */
static inline const CalStubRow *
cal_plan_find_row (const CalPlanHeader *plan, uint64_t stubs, uint64_t text, uint64_t pc)
{
  const CalPatch *patch = pc - text < plan->text_size ? cal_plan_find_patch (plan, pc - text) : 0;
  uint64_t offset = patch && patch->kind == CAL_PATCH_ISLAND ? patch->target : pc - stubs;

  if (offset < CAL_PLAN_STUBS || offset >= plan->rows)
    return 0;
  return cal_plan_search (plan, plan->rows, plan->n_rows, sizeof (CalStubRow), offset);
}

/* Whether PC is in the routine that counts arcs, where the stack pointer is at a return address. */
static inline int
cal_plan_is_counting_arc (uint64_t stubs, uint64_t pc)
{
  return pc - stubs - CAL_PLAN_COUNT_ARC < CAL_PLAN_STUBS - CAL_PLAN_COUNT_ARC;
}
#endif
