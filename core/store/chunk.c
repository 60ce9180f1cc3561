#include "store/chunk.h"

/* A chunk is its number of rows, then each column as tag, encoding, size in bytes and values. All
 * numbers are LEB128. A column's tag is its place in the list below, so lists grow only at the end.
 */

typedef enum {
  ENCODING_PLAIN, /* zigzag numbers */
  ENCODING_DELTA, /* the same, each the difference from the row before */
  ENCODING_TEXT,  /* each ended by a zero byte */
} Encoding;

typedef struct {
  gsize array_offset; /* of the GArray in its owner */
  gsize offset;       /* of the value in an element */
  guint width;
  Encoding encoding;
} Column;

#define MAX_COLUMNS 8
#define MAX_NUMBER_SIZE 10

#define WHOLE(owner, array, type, encoding)                                                        \
  {                                                                                                \
    offsetof (owner, array), 0, sizeof (type), ENCODING_##encoding                                 \
  }
#define MEMBER(owner, array, type, member, encoding)                                               \
  {                                                                                                \
    offsetof (owner, array), offsetof (type, member), G_SIZEOF_MEMBER (type, member),              \
        ENCODING_##encoding                                                                        \
  }

static const struct {
  const char *name;
  Column columns[MAX_COLUMNS + 1]; /* ends with one of no width */
} sections[CAL_N_SECTIONS] = {
  { "frames",
    {
        MEMBER (CalRun, frames, CalFrame, module, PLAIN),
        MEMBER (CalRun, frames, CalFrame, address, DELTA),
    } },
  { "nodes",
    {
        MEMBER (CalRun, nodes, CalNode, parent, DELTA),
        MEMBER (CalRun, nodes, CalNode, frame, PLAIN),
    } },
  { "samples",
    {
        WHOLE (CalRun, samples.time, gint64, DELTA),
        WHOLE (CalRun, samples.weight, gint64, DELTA),
        WHOLE (CalRun, samples.stack, CalId, DELTA),
        WHOLE (CalRun, samples.thread, CalId, PLAIN),
        WHOLE (CalRun, samples.cpu, guint16, PLAIN),
        WHOLE (CalRun, samples.metric, guint16, PLAIN),
        WHOLE (CalRun, samples.subject, CalId, PLAIN),
    } },
  { "subjects",
    {
        MEMBER (CalRun, subjects, CalSubject, object, PLAIN),
        MEMBER (CalRun, subjects, CalSubject, holder, PLAIN),
        MEMBER (CalRun, subjects, CalSubject, holder_stack, DELTA),
        MEMBER (CalRun, subjects, CalSubject, latency, PLAIN),
        MEMBER (CalRun, subjects, CalSubject, level, PLAIN),
    } },
  { "readings",
    {
        MEMBER (CalRun, readings, CalReading, time, DELTA),
        MEMBER (CalRun, readings, CalReading, value, PLAIN),
        MEMBER (CalRun, readings, CalReading, gauge, PLAIN),
    } },
  { "arcs",
    {
        MEMBER (CalRun, arcs, CalArc, site, DELTA),
        MEMBER (CalRun, arcs, CalArc, callee, PLAIN),
        MEMBER (CalRun, arcs, CalArc, thread, PLAIN),
        MEMBER (CalRun, arcs, CalArc, metric, PLAIN),
        MEMBER (CalRun, arcs, CalArc, reenters, PLAIN),
        MEMBER (CalRun, arcs, CalArc, value, PLAIN),
    } },
  { "branches",
    {
        MEMBER (CalRun, branches, CalBranch, from, DELTA),
        MEMBER (CalRun, branches, CalBranch, to, PLAIN),
        MEMBER (CalRun, branches, CalBranch, thread, PLAIN),
        MEMBER (CalRun, branches, CalBranch, taken, PLAIN),
        MEMBER (CalRun, branches, CalBranch, judged, PLAIN),
        MEMBER (CalRun, branches, CalBranch, mispredicted, PLAIN),
        MEMBER (CalRun, branches, CalBranch, timed, PLAIN),
        MEMBER (CalRun, branches, CalBranch, cycles, PLAIN),
    } },
  { "regions",
    {
        MEMBER (CalRun, regions, CalRegion, start, DELTA),
        MEMBER (CalRun, regions, CalRegion, length, PLAIN),
        MEMBER (CalRun, regions, CalRegion, thread, PLAIN),
        MEMBER (CalRun, regions, CalRegion, name, PLAIN),
    } },
  { "files", { WHOLE (CalNames, files, char *, TEXT) } },
  { "functions",
    {
        MEMBER (CalNames, functions, CalFunction, name, TEXT),
        MEMBER (CalNames, functions, CalFunction, module, PLAIN),
        MEMBER (CalNames, functions, CalFunction, file, PLAIN),
        MEMBER (CalNames, functions, CalFunction, line, PLAIN),
    } },
  { "locations",
    {
        MEMBER (CalNames, locations, CalLocation, function, DELTA),
        MEMBER (CalNames, locations, CalLocation, file, PLAIN),
        MEMBER (CalNames, locations, CalLocation, line, PLAIN),
        MEMBER (CalNames, locations, CalLocation, inlined_into, PLAIN),
    } },
  { "frame-locations", { WHOLE (CalNames, frame_locations, CalId, DELTA) } },
};

const char *
cal_section_name (CalSection section)
{
  return sections[section].name;
}

CalSection
cal_section_find (const char *name)
{
  CalSection section = 0;

  while (section < CAL_N_SECTIONS && g_strcmp0 (sections[section].name, name) != 0)
    section++;
  return section;
}

static GArray *
column_array (const Column *column, gconstpointer owner)
{
  return G_STRUCT_MEMBER (GArray *, owner, column->array_offset);
}

guint
cal_section_length (CalSection section, gconstpointer owner)
{
  return column_array (sections[section].columns, owner)->len;
}

static guint8 *
put_number (guint8 *out, guint64 number)
{
  for (; number >= 0x80; number >>= 7)
    *out++ = number | 0x80;
  *out++ = number;
  return out;
}

static void
append_number (GByteArray *out, guint64 number)
{
  guint8 bytes[MAX_NUMBER_SIZE];

  g_byte_array_append (out, bytes, put_number (bytes, number) - bytes);
}

/* Values are read as signed, which makes CAL_NONE a small number. */
static void
encode_numbers (GByteArray *out, const Column *column, const char *value, gsize stride, guint count)
{
  guint8 *end = g_byte_array_set_size (out, count * MAX_NUMBER_SIZE)->data;
  guint64 previous = 0;

  for (guint i = 0; i < count; i++, value += stride) {
    guint64 number = column->width == 8   ? *(const gint64 *)value
                     : column->width == 4 ? *(const gint32 *)value
                                          : *(const gint16 *)value;
    guint64 step = number - previous;

    end = put_number (end, (step << 1) ^ -(step >> 63));
    if (column->encoding == ENCODING_DELTA)
      previous = number;
  }
  g_byte_array_set_size (out, end - out->data);
}

static void
encode_texts (GByteArray *out, const char *value, gsize stride, guint count)
{
  g_byte_array_set_size (out, 0);
  for (guint i = 0; i < count; i++, value += stride) {
    const char *text = *(const char *const *)value;

    g_byte_array_append (out, (const guint8 *)text, strlen (text) + 1);
  }
}

GBytes *
cal_chunk_encode (CalSection section, gconstpointer owner, guint first_row, guint n_rows)
{
  GByteArray *out = g_byte_array_new ();
  g_autoptr (GByteArray) values = g_byte_array_new ();

  append_number (out, n_rows);
  for (const Column *column = sections[section].columns; column->width; column++) {
    GArray *array = column_array (column, owner);
    gsize stride = g_array_get_element_size (array);
    const char *first = array->data + first_row * stride + column->offset;

    if (column->encoding == ENCODING_TEXT)
      encode_texts (values, first, stride, n_rows);
    else
      encode_numbers (values, column, first, stride, n_rows);
    append_number (out, column - sections[section].columns);
    append_number (out, column->encoding);
    append_number (out, values->len);
    g_byte_array_append (out, values->data, values->len);
  }
  return g_byte_array_free_to_bytes (out);
}

typedef struct {
  const guint8 *next, *end;
} Input;

static inline gboolean
get_number (Input *in, guint64 *number)
{
  guint64 value = 0;

  for (guint shift = 0; in->next < in->end && shift < 64; shift += 7) {
    guint8 byte = *in->next++;

    value |= (guint64)(byte & 0x7f) << shift;
    if (byte < 0x80) {
      *number = value;
      return TRUE;
    }
  }
  return FALSE;
}

static gboolean
decode_numbers (Input in, Column column, char *value, gsize stride, guint count)
{
  guint64 keep_previous = column.encoding == ENCODING_DELTA ? G_MAXUINT64 : 0;
  guint64 number = 0;

  for (guint i = 0; i < count; i++, value += stride) {
    guint64 step;

    if (!get_number (&in, &step))
      return FALSE;
    number = (number & keep_previous) + ((step >> 1) ^ -(step & 1));
    if (column.width == 8)
      *(guint64 *)value = number;
    else if (column.width == 4)
      *(guint32 *)value = number;
    else
      *(guint16 *)value = number;
  }
  return TRUE;
}

static gboolean
decode_texts (Input in, GStringChunk *strings, char *value, gsize stride, guint count)
{
  const char *text = g_string_chunk_insert_len (strings, (const char *)in.next, in.end - in.next);
  const char *end = text + (in.end - in.next);

  for (guint i = 0; i < count; i++, value += stride) {
    *(const char **)value = text;
    if (text >= end || !g_utf8_validate (text, -1, &text))
      return FALSE;
    text++;
  }
  return TRUE;
}

static gboolean
decode_column (Input in, const Column *column, gpointer owner, CalRun *run, guint first_row,
               guint n_rows)
{
  GArray *array = g_array_set_size (column_array (column, owner), first_row + n_rows);
  gsize stride = g_array_get_element_size (array);
  char *first = array->data + first_row * stride + column->offset;

  if (column->encoding == ENCODING_TEXT)
    return decode_texts (in, run->names->strings, first, stride, n_rows);
  return decode_numbers (in, *column, first, stride, n_rows);
}

gboolean
cal_chunk_decode (CalSection section, CalRun *run, GBytes *chunk)
{
  gpointer owner = section >= CAL_SECTION_FILES ? (gpointer)run->names : run;
  const Column *columns = sections[section].columns;
  guint first_row = cal_section_length (section, owner);
  Input in = { g_bytes_get_data (chunk, NULL) };
  guint64 n_rows, tag, encoding, size;

  in.end = in.next + g_bytes_get_size (chunk);
  if (!get_number (&in, &n_rows) || n_rows == 0 || n_rows > CAL_MAX_CHUNK_ROWS
      || n_rows > G_MAXINT - first_row)
    return FALSE;
  for (guint expected = 0; columns[expected].width; expected++) {
    if (!get_number (&in, &tag) || !get_number (&in, &encoding) || !get_number (&in, &size)
        || tag != expected || encoding != columns[tag].encoding || size > (gsize)(in.end - in.next)
        || !decode_column ((Input){ in.next, in.next + size }, &columns[tag], owner, run, first_row,
                           n_rows))
      return FALSE;
    in.next += size;
  }
  return TRUE;
}
