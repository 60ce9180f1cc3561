#include "formats/import/bounds.h"
#include "formats/import/parsers.h"
#include "formats/import/perf-queue.h"
#include "formats/import/perf-run.h"

#include <glib/gi18n.h>
#include <zstd.h>

/* The layout of perf.data: a header, and records, some of which hold more records. */

#define PIPE_HEADER_SIZE 16
#define OLDEST_HEADER_SIZE 72
#define FEATURE_BITS 256
#define SECTION_SIZE 16
#define RECORD_HEADER_SIZE sizeof (struct perf_event_header)
#define UNPACKED_ROOM (256 << 10)

/* The kernel's last, and then perf's own. */
enum {
  LAST_KERNEL_RECORD = 21,
  RECORD_ATTRIBUTES = 64,
  RECORD_EVENT_TYPE,
  RECORD_TRACING_DATA,
  RECORD_BUILD_ID,
  RECORD_ROUND,
  RECORD_TRACE_INFO = 70,
  RECORD_TRACE,
  RECORD_EVENT_UPDATE = 78,
  RECORD_FEATURE = 80,
  RECORD_PACKED,
  RECORD_PACKED_2 = 83,
  LAST_PERF_RECORD,
};

typedef struct {
  guint64 offset, size;
} Section;

typedef struct {
  CalInput *input;
  CalPerfHeader *header;
  CalPerfQueue *queue;
  CalPerfOmissions omissions;
  guint64 offset; /* of the record being read */
  gboolean is_pipe;

  ZSTD_DCtx *zstd;
  ZSTD_outBuffer unpacked; /* a record can go on in the next packed one */
  guint64 packed_size, unpacked_size;
} File;

static Section
read_section (CalCursor *cursor)
{
  guint64 offset = cal_cursor_unsigned (cursor, 8);

  return (Section){ offset, cal_cursor_unsigned (cursor, 8) };
}

/* The cursor has failed if the section is not all there. */
static CalCursor
load_section (CalInput *input, Section section)
{
  CalCursor bytes = cal_input_peek (input, 0);

  if (section.size <= CAL_MAX_SECTION_SIZE && cal_input_seek (input, section.offset))
    bytes = cal_input_peek (input, section.size);
  return cal_cursor_take (&bytes, section.size);
}

static void
take_kernel_record (File *self, CalCursor record)
{
  const GPtrArray *events = self->header->events;

  if (events->len == 0) {
    cal_input_fail (self->input, self->offset, _ ("a record comes before any event is described"));
    return;
  }

  const struct perf_event_header *header = cal_perf_queue_copy (self->queue, record);
  CalPerfEvent *event = events->pdata[0];
  guint64 id = events->len > 1 ? cal_pmu_record_id (&event->attr, header) : 0;
  CalPerfEvent *owner = id ? cal_perf_header_find_event (self->header, id) : event;

  if (!owner && header->type == PERF_RECORD_SAMPLE)
    self->omissions.stray_samples++;
  else if (!cal_perf_queue_keep (self->queue, owner ? owner : event, self->offset))
    cal_input_fail (self->input, self->offset,
                    _ ("a record of type %u is damaged: its fields do not fit its %u bytes"),
                    header->type, header->size);
}

static void
take_attributes (File *self, CalCursor body)
{
  CalCursor size = cal_cursor_from (body, 4);
  CalCursor attributes = cal_cursor_take (&body, cal_cursor_unsigned (&size, 4));

  cal_perf_header_add_event (self->header, attributes, body, self->offset);
}

/* Those that can be in a packed record. */
static void
take_record (File *self, guint32 type, CalCursor record)
{
  CalCursor body = cal_cursor_from (record, RECORD_HEADER_SIZE);

  if (type >= PERF_RECORD_MMAP && type <= LAST_KERNEL_RECORD) {
    take_kernel_record (self, record);
  } else if (type == RECORD_ROUND) {
    cal_perf_queue_end_round (self->queue);
  } else if (type == RECORD_ATTRIBUTES) {
    take_attributes (self, body);
  } else if (type == RECORD_EVENT_TYPE) {
    cal_perf_header_take_event_type (self->header, body);
  } else if (type == RECORD_BUILD_ID) {
    cal_perf_header_take_build_ids (self->header, record);
  } else if (type == RECORD_EVENT_UPDATE) {
    cal_perf_header_take_update (self->header, body);
  } else if (type == RECORD_FEATURE) {
    guint64 feature = cal_cursor_unsigned (&body, 8);

    cal_perf_header_take_feature (self->header, feature, body);
  } else if (type == RECORD_TRACE_INFO) {
    self->omissions.has_trace = TRUE;
  } else if (type < RECORD_ATTRIBUTES || type > LAST_PERF_RECORD) {
    self->omissions.unknown_records++;
  }
}

/* The size of the record that BYTES start with, or 0 if they are too few to tell. */
static guint
measure_record (File *self, CalCursor bytes, guint32 *type)
{
  struct perf_event_header header;

  if (cal_cursor_left (&bytes) < sizeof header)
    return 0;
  memcpy (&header, bytes.at, sizeof header);
  *type = header.type;
  if (header.size >= sizeof header && header.type <= G_MAXUINT16)
    return header.size;
  return cal_input_fail (self->input, self->offset,
                         _ ("a record is damaged: it claims to be of type %u and %u bytes long"),
                         header.type, header.size);
}

static void
take_unpacked (File *self)
{
  CalCursor rest = { self->unpacked.dst, (const guint8 *)self->unpacked.dst + self->unpacked.pos };
  guint32 type;

  for (guint size; !self->input->error && (size = measure_record (self, rest, &type))
                   && size <= cal_cursor_left (&rest);)
    take_record (self, type, cal_cursor_take (&rest, size));
  self->unpacked.pos = cal_cursor_left (&rest);
  memmove (self->unpacked.dst, rest.at, self->unpacked.pos);
}

static void
unpack (File *self, CalCursor packed)
{
  ZSTD_inBuffer in = { packed.at, cal_cursor_left (&packed) };

  if (!self->zstd) {
    self->zstd = ZSTD_createDCtx ();
    self->unpacked = (ZSTD_outBuffer){ g_malloc (UNPACKED_ROOM), UNPACKED_ROOM };
  }
  self->packed_size += in.size;
  for (gboolean is_full = TRUE; (is_full || in.pos < in.size) && cal_input_check (self->input);) {
    gsize before = self->unpacked.pos;
    gsize result = ZSTD_decompressStream (self->zstd, &self->unpacked, &in);

    is_full = self->unpacked.pos == self->unpacked.size;
    self->unpacked_size += self->unpacked.pos - before;
    if (ZSTD_isError (result) || packed.failed)
      cal_input_fail (self->input, self->offset, _ ("a compressed record is damaged: %s"),
                      packed.failed ? _ ("its size is wrong") : ZSTD_getErrorName (result));
    else if (self->unpacked_size > CAL_FREE_UNPACKED_SIZE + CAL_MAX_PACKING * self->packed_size)
      cal_input_fail (self->input, self->offset,
                      _ ("its records unpack to more than the limit of 4,096 times their size"));
    take_unpacked (self);
  }
}

/* Returns the size of what follows the record and belongs to it. */
static guint64
take_outer_record (File *self, guint32 type, CalCursor record)
{
  CalCursor body = cal_cursor_from (record, RECORD_HEADER_SIZE);
  guint64 size;

  switch (type) {
  case RECORD_TRACING_DATA:
    return cal_cursor_unsigned (&body, 4);
  case RECORD_TRACE:
    size = cal_cursor_unsigned (&body, 8);
    self->omissions.trace_bytes += MIN (size, G_MAXUINT32);
    self->omissions.trace_records++;
    return size;
  case RECORD_PACKED:
    unpack (self, body);
    return 0;
  case RECORD_PACKED_2:
    unpack (self, cal_cursor_take (&body, cal_cursor_unsigned (&body, 8)));
    return 0;
  default:
    take_record (self, type, record);
    return 0;
  }
}

/* "perf record -o - >FILE 2>&1" leaves its messages, and the program's, after the records. */
static gboolean
is_at_trailing_text (File *self)
{
  CalCursor rest = cal_input_peek (self->input, 4096);

  for (; rest.at < rest.end; rest.at++)
    if (*rest.at < ' ' && !g_ascii_isspace (*rest.at))
      return FALSE;
  return TRUE;
}

/* END is where the records end, or G_MAXUINT64 if they go on as long as the input. */
static void
read_records (File *self, guint64 end)
{
  CalInput *input = self->input;

  while ((self->offset = input->offset) < end && !input->error) {
    CalCursor start = cal_input_peek (input, RECORD_HEADER_SIZE);
    gboolean is_whole = cal_cursor_left (&start) == RECORD_HEADER_SIZE;
    guint32 type = 0;

    if (self->is_pipe
        && (cal_cursor_left (&start) == 0
            || (is_whole && start.at[3] && is_at_trailing_text (self)))) {
      self->omissions.is_cut |= self->unpacked.pos > 0;
      return;
    }

    guint size = measure_record (self, cal_input_peek (input, RECORD_HEADER_SIZE), &type);
    CalCursor record = cal_input_peek (input, size);

    if (size > end - self->offset)
      cal_input_fail (input, self->offset,
                      _ ("a record is damaged: it reaches beyond the end of the data"));
    if (size == 0 || cal_cursor_left (&record) < size || input->error)
      break;

    guint64 payload = take_outer_record (self, type, record);
    if (!cal_input_skip (input, size) || !cal_input_skip (input, payload))
      break;
  }
  self->omissions.is_cut |= self->offset < end;
}

static void
read_events (File *self, Section all, guint64 entry_size)
{
  CalInput *input = self->input;

  if (entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE || entry_size > G_MAXUINT16
      || all.size < entry_size) {
    cal_input_fail (input, PIPE_HEADER_SIZE, _ ("the header is damaged: it describes no event"));
    return;
  }
  for (guint64 i = 0; i < all.size / entry_size && !input->error; i++) {
    Section place = { all.offset + i * entry_size, entry_size };
    CalCursor entry = load_section (input, place);
    g_autofree guint8 *copy = g_memdup2 (entry.at, cal_cursor_left (&entry));
    CalCursor ids = cal_cursor_from (entry, entry_size - SECTION_SIZE);
    CalCursor attributes = { copy, copy ? copy + entry_size - SECTION_SIZE : NULL };

    cal_perf_header_add_event (self->header, attributes, load_section (input, read_section (&ids)),
                               place.offset);
  }
}

/* The sections are listed after the records, one for each bit. */
static void
read_features (File *self, const guint8 *bits, guint64 list)
{
  for (guint feature = 0; feature < FEATURE_BITS; feature++) {
    if (!(bits[feature / 8] & 1 << feature % 8))
      continue;
    if (cal_perf_feature_is_wanted (feature)) {
      CalCursor place = load_section (self->input, (Section){ list, SECTION_SIZE });
      CalCursor data = load_section (self->input, read_section (&place));

      self->omissions.lacks_facts |= place.failed || data.failed;
      if (!place.failed && !data.failed)
        cal_perf_header_take_feature (self->header, feature, data);
    }
    list += SECTION_SIZE;
  }
}

static void
read_file (File *self, guint64 header_size)
{
  guint8 bits[FEATURE_BITS / 8] = { 0 };

  cal_input_allow_seeking (self->input);

  CalCursor header
      = cal_input_peek (self->input, MIN (header_size, OLDEST_HEADER_SIZE + sizeof bits));
  gsize length = cal_cursor_left (&header);
  if (length < OLDEST_HEADER_SIZE) {
    cal_input_fail (self->input, length, _ ("the recording's header is damaged or cut off"));
    return;
  }
  memcpy (bits, header.at + OLDEST_HEADER_SIZE, length - OLDEST_HEADER_SIZE);
  cal_cursor_take (&header, PIPE_HEADER_SIZE);

  guint64 entry_size = cal_cursor_unsigned (&header, 8);
  Section events = read_section (&header), data = read_section (&header);

  if (data.offset < OLDEST_HEADER_SIZE || data.offset > CAL_MAX_TOTAL || data.size > CAL_MAX_TOTAL)
    cal_input_fail (self->input, 40,
                    _ ("the header is damaged: it puts the records where none can be"));
  read_events (self, events, entry_size);

  /* perf fills in the size when it finishes. */
  if (data.size > 0)
    read_features (self, bits, data.offset + data.size);
  if (self->header->is_one_of_several_files)
    cal_input_fail (self->input, OLDEST_HEADER_SIZE,
                    _ ("it is one of the files of “perf record --threads”; “perf inject -i FOLDER "
                       "-o FILE” makes one of them"));
  cal_input_seek (self->input, data.offset);
  read_records (self, data.size > 0 ? data.offset + data.size : G_MAXUINT64);
}

void
cal_read_perf (CalInput *input, CalRun *run)
{
  g_auto (CalPerfHeader) header;

  cal_perf_header_init (&header, input, run->info);

  CalPerfRun *maker = cal_perf_run_new (run, &header);
  File self = { input, &header, cal_perf_queue_new (cal_perf_run_take, maker) };
  CalCursor start = cal_cursor_from (cal_input_peek (input, PIPE_HEADER_SIZE), 8);
  guint64 header_size = cal_cursor_unsigned (&start, 8);

  self.is_pipe = header_size == PIPE_HEADER_SIZE;
  if (self.is_pipe) {
    cal_input_skip (input, PIPE_HEADER_SIZE);
    read_records (&self, G_MAXUINT64);
  } else {
    read_file (&self, MAX (header_size, PIPE_HEADER_SIZE));
  }
  cal_perf_queue_drain (self.queue);
  cal_perf_queue_free (self.queue);
  ZSTD_freeDCtx (self.zstd);
  g_free (self.unpacked.dst);

  self.omissions.end = self.offset;
  if (cal_input_check (input))
    cal_perf_run_finish (maker, &self.omissions);
  cal_perf_run_free (maker);
}
