#include "formats/import/perf-queue.h"

#define BLOCK_SIZE (256 << 10)

/* Old recordings have no rounds. Beyond this, their older half is handed on. */
#define MOST_BLOCKS 1024

typedef struct {
  guint users;
  gsize used;
  guint64 words[BLOCK_SIZE / sizeof (guint64)];
} Block;

typedef struct {
  guint64 time, offset;
  const struct perf_event_header *record;
  Block *block;
  CalPerfEvent *event;
} Entry;

struct CalPerfQueue {
  CalPerfDeliver deliver;
  gpointer data;
  GArray *entries;
  gboolean is_ordered;
  GPtrArray *blocks, *spare;
  Block *open;
  guint64 newest, settled; /* times */
};

CalPerfQueue *
cal_perf_queue_new (CalPerfDeliver deliver, gpointer data)
{
  CalPerfQueue *self = g_new (CalPerfQueue, 1);

  *self = (CalPerfQueue){ deliver,
                          data,
                          g_array_new (FALSE, FALSE, sizeof (Entry)),
                          TRUE,
                          g_ptr_array_new_with_free_func (g_free),
                          g_ptr_array_new () };
  return self;
}

void
cal_perf_queue_free (CalPerfQueue *self)
{
  g_array_unref (self->entries);
  g_ptr_array_unref (self->blocks);
  g_ptr_array_unref (self->spare);
  g_free (self);
}

static void
release (CalPerfQueue *self, Block *block)
{
  if (--block->users == 0)
    g_ptr_array_add (self->spare, block);
}

static int
compare_times (gconstpointer a, gconstpointer b)
{
  guint64 left = ((const Entry *)a)->time, right = ((const Entry *)b)->time;

  return (left > right) - (left < right);
}

/* The sort is stable. */
static void
order (CalPerfQueue *self)
{
  if (!self->is_ordered)
    g_array_sort (self->entries, compare_times);
  self->is_ordered = TRUE;
}

static void
deliver_until (CalPerfQueue *self, guint64 time)
{
  guint count = 0;

  order (self);
  for (; count < self->entries->len && CAL_AT (self->entries, Entry, count)->time <= time;
       count++) {
    const Entry *entry = CAL_AT (self->entries, Entry, count);
    CalPmuRecord record;

    cal_pmu_decode (&entry->event->attr, entry->record, &record);
    self->deliver (entry->event, &record, entry->offset, self->data);
    release (self, entry->block);
  }
  g_array_remove_range (self->entries, 0, count);
}

static void
open_block (CalPerfQueue *self)
{
  if (self->open)
    release (self, self->open);
  if (self->spare->len == 0 && self->blocks->len >= MOST_BLOCKS) {
    order (self);
    deliver_until (self, CAL_AT (self->entries, Entry, self->entries->len / 2)->time);
  }
  if (self->spare->len == 0 && self->blocks->len >= MOST_BLOCKS)
    cal_perf_queue_drain (self);
  if (self->spare->len > 0)
    self->open = g_ptr_array_steal_index_fast (self->spare, self->spare->len - 1);
  else
    g_ptr_array_add (self->blocks, self->open = g_new (Block, 1));
  self->open->users = 1;
  self->open->used = 0;
}

const struct perf_event_header *
cal_perf_queue_copy (CalPerfQueue *self, CalCursor record)
{
  if (!self->open || self->open->used * sizeof (guint64) + cal_cursor_left (&record) > BLOCK_SIZE)
    open_block (self);
  return memcpy (self->open->words + self->open->used, record.at, cal_cursor_left (&record));
}

gboolean
cal_perf_queue_keep (CalPerfQueue *self, CalPerfEvent *event, guint64 offset)
{
  const struct perf_event_header *header = (gconstpointer)(self->open->words + self->open->used);
  CalPmuRecord record;

  if (!cal_pmu_decode (&event->attr, header, &record))
    return FALSE;

  /* Without a time on every record, the file's order is the best there is. */
  if (!event->attr.sample_id_all || !(event->attr.sample_type & PERF_SAMPLE_TIME)) {
    self->deliver (event, &record, offset, self->data);
    return TRUE;
  }

  /* What perf makes up for the tasks that were there before it has no time, and comes first. */
  Entry entry = { record.time == G_MAXUINT64 ? 0 : record.time, offset, header, self->open, event };

  self->is_ordered &= entry.time >= self->newest;
  self->newest = MAX (self->newest, entry.time);
  self->open->used += (header->size + sizeof (guint64) - 1) / sizeof (guint64);
  self->open->users++;
  g_array_append_val (self->entries, entry);
  return TRUE;
}

void
cal_perf_queue_end_round (CalPerfQueue *self)
{
  deliver_until (self, self->settled);
  self->settled = self->newest;
}

void
cal_perf_queue_drain (CalPerfQueue *self)
{
  deliver_until (self, G_MAXUINT64);
}
