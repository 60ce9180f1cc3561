#pragma once

#include <glib.h>
#include <linux/perf_event.h>

/* Decodes the kernel's perf records, from a ring or a file, in this machine's byte order. */

/* PERF_FORMAT_LOST, which headers before Linux 6.0 lack. */
#define CAL_PMU_FORMAT_LOST (1U << 4)

typedef struct {
  guint64 ip, address, period, weight, data_source;
  const guint64 *counts; /* see cal_pmu_sample_count() */
  guint64 n_counts;
  const guint64 *callchain;
  guint64 n_callchain;
  const guint8 *raw; /* a tracepoint's fields; not aligned */
  guint32 raw_size;
  const struct perf_branch_entry *branches;
  guint64 n_branches;
  guint64 abi;              /* PERF_SAMPLE_REGS_ABI_* */
  const guint64 *registers; /* one for each bit of sample_regs_user; NULL if there are none */
  const guint8 *stack;      /* from the stack pointer up */
  guint64 stack_size;       /* what the kernel could copy */
  guint64 stack_room;       /* what it had room for */
} CalPmuSample;

typedef struct {
  guint64 start, size, offset;
  guint32 major, minor;
  guint32 protection; /* PROT_*; MMAP2 only */
  guint64 inode;      /* 0 if the record has none */
  guint64 generation;
  const guint8 *build_id; /* in the place of the device and inode; or NULL */
  guint build_id_size;
  const char *path;
} CalPmuMapping;

/* Pointers are into the record's bytes. Fields that a record lacks are 0. */
typedef struct {
  guint32 type; /* PERF_RECORD_* */
  guint16 misc;
  guint32 pid, tid; /* whom it is about */
  guint32 cpu;
  guint64 time, id;
  union {
    CalPmuSample sample;
    CalPmuMapping mapping; /* MMAP, MMAP2 */
    const char *name;      /* COMM */
    struct {
      guint32 pid, tid;
    } parent;      /* FORK, EXIT */
    guint64 count; /* LOST, LOST_SAMPLES; for READ, the first value */
  };
} CalPmuRecord;

/* HEADER is aligned to 8 bytes and has header->size bytes. FALSE if the record is damaged. Of a
 * type that it does not know, it reads only the task, time and CPU. */
gboolean cal_pmu_decode (const struct perf_event_attr *attr, const struct perf_event_header *header,
                         CalPmuRecord *record);

/* The id of the event that a record is from, or 0 if it has none. The events of one ring or file
 * all have it in the same place, so ATTR may be any of them. HEADER is as above. */
guint64 cal_pmu_record_id (const struct perf_event_attr *attr,
                           const struct perf_event_header *header);

typedef struct {
  guint64 value; /* since the counter began */
  guint64 id;    /* 0 without PERF_FORMAT_ID */
} CalPmuCount;

/* One of the counters that a sample read: its own, or with PERF_FORMAT_GROUP those of its group. */
CalPmuCount cal_pmu_sample_count (const struct perf_event_attr *attr, const CalPmuSample *sample,
                                  guint index);
