#include "pmu-record.h"

#include <string.h>

#define SAMPLE_WEIGHT_STRUCT (1U << 24)
#define BRANCH_HW_INDEX (1U << 17)
#define BRANCH_COUNTERS (1U << 19)
#define MISC_MMAP_BUILD_ID (1U << 14)
#define BUILD_ID_ROOM 20

#define IDENTITY_FIELDS                                                                            \
  (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU   \
   | PERF_SAMPLE_IDENTIFIER)

/* After a read past the end, FAILED stays set and reads yield NULL or 0. */
typedef struct {
  const guint8 *next, *end;
  gboolean failed;
} Reader;

static inline const void *
take (Reader *reader, guint64 count, gsize size)
{
  const guint8 *start = reader->next;

  if (reader->failed || count > (gsize)(reader->end - start) / size) {
    reader->failed = TRUE;
    return NULL;
  }
  reader->next += count * size;
  return start;
}

static inline guint64
take_u64 (Reader *reader)
{
  const guint64 *value = take (reader, 1, sizeof *value);

  return value ? *value : 0;
}

static inline guint32
take_u32 (Reader *reader)
{
  const guint32 *value = take (reader, 1, sizeof *value);

  return value ? *value : 0;
}

static inline guint64
take_if (Reader *reader, guint64 present)
{
  return present ? take_u64 (reader) : 0;
}

/* The kernel pads every field of bytes so that the next one is aligned. */
static const void *
take_padded (Reader *reader, guint64 size)
{
  const void *bytes = take (reader, size, 1);

  reader->failed |= (guintptr)reader->next % sizeof (guint64) != 0;
  return bytes;
}

static const char *
take_text (Reader *reader)
{
  reader->failed |= !memchr (reader->next, '\0', reader->end - reader->next);
  return take (reader, reader->end - reader->next, 1);
}

static void
take_task (Reader *reader, CalPmuRecord *record)
{
  record->pid = take_u32 (reader);
  record->tid = take_u32 (reader);
}

/* Samples have an address in the middle of these fields; the trailer of other records has not. */
static void
take_identity (Reader *reader, guint64 fields, CalPmuRecord *record)
{
  if (fields & PERF_SAMPLE_TID)
    take_task (reader, record);
  record->time = take_if (reader, fields & PERF_SAMPLE_TIME);
  record->sample.address = take_if (reader, fields & PERF_SAMPLE_ADDR);
  if (fields & PERF_SAMPLE_ID)
    record->id = take_u64 (reader);
  take_if (reader, fields & PERF_SAMPLE_STREAM_ID);
  if (fields & PERF_SAMPLE_CPU) {
    record->cpu = take_u32 (reader);
    take_u32 (reader);
  }
}

static guint
count_times (guint64 format)
{
  return !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) + !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING);
}

/* The words of one counter. Only one that is in no group has its times among them. */
static guint
count_words (guint64 format)
{
  return 1 + (format & PERF_FORMAT_GROUP ? 0 : count_times (format)) + !!(format & PERF_FORMAT_ID)
         + !!(format & CAL_PMU_FORMAT_LOST);
}

/* Returns the first value. */
static guint64
take_counts (Reader *reader, guint64 format, CalPmuSample *sample)
{
  sample->n_counts = 1;
  if (format & PERF_FORMAT_GROUP) {
    sample->n_counts = take_u64 (reader);
    take (reader, count_times (format), sizeof (guint64));
  }
  sample->counts = take (reader, sample->n_counts, count_words (format) * sizeof (guint64));
  return sample->counts && sample->n_counts > 0 ? sample->counts[0] : 0;
}

CalPmuCount
cal_pmu_sample_count (const struct perf_event_attr *attr, const CalPmuSample *sample, guint index)
{
  guint64 format = attr->read_format;
  const guint64 *words = sample->counts + (gsize)index * count_words (format);
  guint last = count_words (format) - 1 - !!(format & CAL_PMU_FORMAT_LOST);

  return (CalPmuCount){ words[0], format & PERF_FORMAT_ID ? words[last] : 0 };
}

static void
take_user_state (Reader *reader, const struct perf_event_attr *attr, CalPmuSample *sample)
{
  sample->abi = take_if (reader, attr->sample_type & PERF_SAMPLE_REGS_USER);
  if (sample->abi != PERF_SAMPLE_REGS_ABI_NONE)
    sample->registers
        = take (reader, __builtin_popcountll (attr->sample_regs_user), sizeof (guint64));

  sample->stack_room = take_if (reader, attr->sample_type & PERF_SAMPLE_STACK_USER);
  if (sample->stack_room > 0) {
    sample->stack = take_padded (reader, sample->stack_room);
    sample->stack_size = take_u64 (reader);
    reader->failed |= sample->stack_size > sample->stack_room;
  }
}

static void
take_sample (Reader *reader, const struct perf_event_attr *attr, CalPmuRecord *record)
{
  CalPmuSample *sample = &record->sample;
  guint64 fields = attr->sample_type;

  record->id = take_if (reader, fields & PERF_SAMPLE_IDENTIFIER);
  sample->ip = take_if (reader, fields & PERF_SAMPLE_IP);
  take_identity (reader, fields, record);
  if (fields & PERF_SAMPLE_PERIOD)
    sample->period = take_u64 (reader);
  else if (!attr->freq)
    sample->period = attr->sample_period;
  if (fields & PERF_SAMPLE_READ)
    take_counts (reader, attr->read_format, sample);
  if (fields & PERF_SAMPLE_CALLCHAIN) {
    sample->n_callchain = take_u64 (reader);
    sample->callchain = take (reader, sample->n_callchain, sizeof (guint64));
  }
  if (fields & PERF_SAMPLE_RAW) {
    sample->raw_size = take_u32 (reader);
    sample->raw = take_padded (reader, sample->raw_size);
  }
  if (fields & PERF_SAMPLE_BRANCH_STACK) {
    sample->n_branches = take_u64 (reader);
    take_if (reader, attr->branch_sample_type & BRANCH_HW_INDEX);
    sample->branches = take (reader, sample->n_branches, sizeof *sample->branches);
    if (attr->branch_sample_type & BRANCH_COUNTERS)
      take (reader, sample->n_branches, sizeof (guint64));
  }
  take_user_state (reader, attr, sample);
  sample->weight = take_if (reader, fields & (PERF_SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT));
  if (fields & SAMPLE_WEIGHT_STRUCT)
    sample->weight &= G_MAXUINT32;
  sample->data_source = take_if (reader, fields & PERF_SAMPLE_DATA_SRC);
}

static void
take_mapping (Reader *reader, CalPmuRecord *record)
{
  CalPmuMapping *mapping = &record->mapping;

  take_task (reader, record);
  mapping->start = take_u64 (reader);
  mapping->size = take_u64 (reader);
  mapping->offset = take_u64 (reader);
  if (record->type == PERF_RECORD_MMAP2) {
    if (record->misc & MISC_MMAP_BUILD_ID) {
      mapping->build_id_size = take_u32 (reader) & 0xff;
      mapping->build_id = take (reader, BUILD_ID_ROOM, 1);
      reader->failed |= mapping->build_id_size > BUILD_ID_ROOM;
    } else {
      mapping->major = take_u32 (reader);
      mapping->minor = take_u32 (reader);
      mapping->inode = take_u64 (reader);
      mapping->generation = take_u64 (reader);
    }
    mapping->protection = take_u32 (reader);
    take_u32 (reader); /* flags */
  }
  mapping->path = take_text (reader);
}

/* Reads the fields at the end of a record that is not a sample, and cuts them off. */
static void
take_trailer (Reader *reader, guint64 fields, CalPmuRecord *record)
{
  gsize size = __builtin_popcountll (fields) * sizeof (guint64);

  if (size > (gsize)(reader->end - reader->next) || (guintptr)reader->end % sizeof (guint64)) {
    reader->failed = TRUE;
    return;
  }

  Reader trailer = { reader->end - size, reader->end };
  reader->end = trailer.next;
  take_identity (&trailer, fields, record);
  if (fields & PERF_SAMPLE_IDENTIFIER)
    record->id = take_u64 (&trailer);
}

gboolean
cal_pmu_decode (const struct perf_event_attr *attr, const struct perf_event_header *header,
                CalPmuRecord *record)
{
  if (header->size < sizeof *header)
    return FALSE;

  Reader reader = { (const guint8 *)(header + 1), (const guint8 *)header + header->size };

  *record = (CalPmuRecord){ .type = header->type, .misc = header->misc };
  if (header->type != PERF_RECORD_SAMPLE && attr->sample_id_all)
    take_trailer (&reader, attr->sample_type & IDENTITY_FIELDS, record);

  switch (header->type) {
  case PERF_RECORD_SAMPLE:
    take_sample (&reader, attr, record);
    break;
  case PERF_RECORD_MMAP:
  case PERF_RECORD_MMAP2:
    take_mapping (&reader, record);
    break;
  case PERF_RECORD_COMM:
    take_task (&reader, record);
    record->name = take_text (&reader);
    break;
  case PERF_RECORD_FORK:
  case PERF_RECORD_EXIT:
    record->pid = take_u32 (&reader);
    record->parent.pid = take_u32 (&reader);
    record->tid = take_u32 (&reader);
    record->parent.tid = take_u32 (&reader);
    record->time = take_u64 (&reader);
    break;
  case PERF_RECORD_READ:
    take_task (&reader, record);
    record->count = take_counts (&reader, attr->read_format, &(CalPmuSample){ 0 });
    break;
  case PERF_RECORD_LOST:
    record->id = take_u64 (&reader);
    record->count = take_u64 (&reader);
    break;
  case PERF_RECORD_LOST_SAMPLES:
    record->count = take_u64 (&reader);
    break;
  default:
    break;
  }
  return !reader.failed;
}

guint64
cal_pmu_record_id (const struct perf_event_attr *attr, const struct perf_event_header *header)
{
  const guint64 *words = (const guint64 *)(header + 1);
  guint n_words = (header->size - sizeof *header) / sizeof *words;
  gboolean is_sample = header->type == PERF_RECORD_SAMPLE;
  guint64 between = is_sample
                        ? PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR
                        : PERF_SAMPLE_CPU | PERF_SAMPLE_STREAM_ID;
  guint place = attr->sample_type & PERF_SAMPLE_IDENTIFIER
                    ? 0
                    : __builtin_popcountll (attr->sample_type & between);

  if (!(attr->sample_type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) || place >= n_words
      || !(is_sample || attr->sample_id_all))
    return 0;
  return words[is_sample ? place : n_words - 1 - place];
}
