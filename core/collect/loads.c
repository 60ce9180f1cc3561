#include "collect/loads.h"

/* The numbers of union perf_mem_data_src's mem_lvl_num, some of which older headers lack. */
static const CalMemoryLevel by_number[16] = {
  [1] = CAL_MEMORY_L1,           [2] = CAL_MEMORY_L2,           [3] = CAL_MEMORY_L3,
  [4] = CAL_MEMORY_OTHER_CACHE,  [5] = CAL_MEMORY_FILL_BUFFER,  [6] = CAL_MEMORY_OTHER_CACHE,
  [8] = CAL_MEMORY_DEVICE,       [9] = CAL_MEMORY_DEVICE,       [10] = CAL_MEMORY_DEVICE,
  [11] = CAL_MEMORY_OTHER_CACHE, [12] = CAL_MEMORY_FILL_BUFFER, [13] = CAL_MEMORY_RAM,
  [14] = CAL_MEMORY_DEVICE,
};

/* Kernels before 4.14 have only these bits. */
static const struct {
  guint bits;
  CalMemoryLevel level;
} by_bit[] = {
  { PERF_MEM_LVL_L1, CAL_MEMORY_L1 },
  { PERF_MEM_LVL_LFB, CAL_MEMORY_FILL_BUFFER },
  { PERF_MEM_LVL_L2, CAL_MEMORY_L2 },
  { PERF_MEM_LVL_L3, CAL_MEMORY_L3 },
  { PERF_MEM_LVL_LOC_RAM, CAL_MEMORY_RAM },
  { PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2, CAL_MEMORY_REMOTE_RAM },
  { PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2, CAL_MEMORY_REMOTE_CACHE },
  { PERF_MEM_LVL_IO | PERF_MEM_LVL_UNC, CAL_MEMORY_DEVICE },
};

static CalMemoryLevel
serving_level (union perf_mem_data_src source)
{
  CalMemoryLevel level = by_number[source.mem_lvl_num];

  /* A miss names the level that did not serve it. */
  if (source.mem_lvl & PERF_MEM_LVL_MISS && !(source.mem_lvl & PERF_MEM_LVL_HIT))
    return CAL_MEMORY_UNKNOWN;
  if (source.mem_remote && level != CAL_MEMORY_UNKNOWN && level != CAL_MEMORY_DEVICE)
    return level == CAL_MEMORY_RAM ? CAL_MEMORY_REMOTE_RAM : CAL_MEMORY_REMOTE_CACHE;
  for (guint i = 0; level == CAL_MEMORY_UNKNOWN && i < G_N_ELEMENTS (by_bit); i++)
    if (source.mem_lvl & by_bit[i].bits)
      level = by_bit[i].level;
  /* Intel names the level that was asked, though the line lay modified in another core's cache. */
  return source.mem_snoop & PERF_MEM_SNOOP_HITM && level == CAL_MEMORY_L3 ? CAL_MEMORY_OTHER_CACHE
                                                                          : level;
}

CalSubject
cal_load_subject (const CalPmuSample *sample)
{
  union perf_mem_data_src source = { .val = sample->data_source };
  CalSubject subject = { CAL_NONE, CAL_NONE, CAL_NONE };

  if (source.mem_op & PERF_MEM_OP_LOAD) {
    subject.latency = MIN (sample->weight, G_MAXINT32);
    subject.level = serving_level (source);
  }
  return subject;
}

CalBranch
cal_recorded_branch (const struct perf_branch_entry *entry, CalId from, CalId to, CalId thread)
{
  return (CalBranch){ from,
                      to,
                      thread,
                      .taken = 1,
                      .judged = entry->mispred || entry->predicted,
                      .mispredicted = entry->mispred,
                      .timed = entry->cycles > 0,
                      .cycles = entry->cycles };
}
