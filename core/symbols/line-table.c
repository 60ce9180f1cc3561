#include "symbols/line-table.h"

#include "symbols/ranges.h"

#include <dwarf.h>
#include <unistd.h>

typedef struct {
  const char *name;
  guint64 folder;
  const char *path; /* made on first use */
} Entry;

typedef struct {
  guint32 offset; /* from the start of its sequence */
  guint32 file, line;
} Row;

typedef struct {
  guint64 start;
  gsize first_row, end_row;
} Sequence;

struct CalLineTable {
  const CalLineSections *sections;
  const char *folder;
  GArray *folders, *files; /* Entry */
  gboolean is_damaged;

  guint version, offset_size;
  guint instruction_size, line_range, opcode_base;
  int line_base;
  CalCursor argument_counts, program;

  /* Made on first use. */
  GArray *ranges;    /* of sequences */
  GArray *sequences; /* Sequence */
  Row *rows;
  gsize n_rows, room;
};

/* Reads one field of a DWARF 5 entry, as a text or a number. */
static guint64
read_field (CalLineTable *self, CalCursor *header, guint64 form, const char **text)
{
  CalCursor texts;

  switch (form) {
  case DW_FORM_string:
    *text = cal_cursor_string (header);
    return 0;
  case DW_FORM_line_strp:
  case DW_FORM_strp:
    texts = form == DW_FORM_strp ? self->sections->texts : self->sections->line_texts;
    cal_cursor_take (&texts, cal_cursor_unsigned (header, self->offset_size));
    *text = cal_cursor_string (&texts);
    return 0;
  case DW_FORM_udata:
    return cal_cursor_leb (header, FALSE);
  case DW_FORM_data1:
    return cal_cursor_unsigned (header, 1);
  case DW_FORM_data2:
    return cal_cursor_unsigned (header, 2);
  case DW_FORM_data4:
    return cal_cursor_unsigned (header, 4);
  case DW_FORM_data8:
    return cal_cursor_unsigned (header, 8);
  case DW_FORM_data16:
    return cal_cursor_unsigned (header, 16);
  case DW_FORM_block:
    cal_cursor_take (header, cal_cursor_leb (header, FALSE));
    return 0;
  default:
    header->failed = TRUE;
    return 0;
  }
}

static void
read_entries (CalLineTable *self, CalCursor *header, GArray *entries)
{
  guint n_fields = cal_cursor_unsigned (header, 1);
  CalCursor layout = *header;

  for (guint i = 0; i < 2 * n_fields; i++)
    cal_cursor_leb (header, FALSE);
  for (guint64 left = cal_cursor_leb (header, FALSE); left && n_fields && !header->failed; left--) {
    CalCursor fields = layout;
    Entry entry = { "" };

    for (guint i = 0; i < n_fields; i++) {
      guint64 meaning = cal_cursor_leb (&fields, FALSE);
      const char *text = "";
      guint64 number = read_field (self, header, cal_cursor_leb (&fields, FALSE), &text);

      if (meaning == DW_LNCT_path)
        entry.name = text;
      else if (meaning == DW_LNCT_directory_index)
        entry.folder = number;
    }
    g_array_append_val (entries, entry);
  }
}

/* Before DWARF 5, both lists count from 1. */
static void
read_old_entries (CalLineTable *self, CalCursor *header)
{
  Entry entry = { self->folder };

  do
    g_array_append_val (self->folders, entry);
  while (*(entry.name = cal_cursor_string (header)));

  g_array_append_val (self->files, entry);
  while (*(entry.name = cal_cursor_string (header))) {
    entry.folder = cal_cursor_leb (header, FALSE);
    cal_cursor_leb (header, FALSE); /* time */
    cal_cursor_leb (header, FALSE); /* size */
    g_array_append_val (self->files, entry);
  }
}

static gboolean
read_header (CalLineTable *self, CalCursor section)
{
  guint64 length = cal_cursor_unsigned (&section, 4);

  self->offset_size = length == G_MAXUINT32 ? 8 : 4;
  if (self->offset_size == 8)
    length = cal_cursor_unsigned (&section, 8);

  CalCursor unit = cal_cursor_take (&section, length);

  self->version = cal_cursor_unsigned (&unit, 2);
  cal_cursor_take (&unit, self->version >= 5 ? 2 : 0); /* the sizes of addresses and segments */

  CalCursor header = cal_cursor_take (&unit, cal_cursor_unsigned (&unit, self->offset_size));

  self->instruction_size = cal_cursor_unsigned (&header, 1);
  cal_cursor_take (&header, self->version >= 4 ? 2 : 1); /* VLIW operations; is_stmt */
  self->line_base = (int)(cal_cursor_unsigned (&header, 1) ^ 0x80) - 0x80;
  self->line_range = cal_cursor_unsigned (&header, 1);
  self->opcode_base = cal_cursor_unsigned (&header, 1);
  self->argument_counts = cal_cursor_take (&header, self->opcode_base - 1);
  if (header.failed || self->version < 2 || self->version > 5 || self->line_range == 0)
    return FALSE;
  if (self->version == 5) {
    read_entries (self, &header, self->folders);
    read_entries (self, &header, self->files);
  } else
    read_old_entries (self, &header);
  self->program = unit;
  return !header.failed;
}

CalLineTable *
cal_line_table_new (const CalLineSections *sections, guint64 offset, const char *folder)
{
  CalLineTable *self = g_new0 (CalLineTable, 1);

  self->sections = sections;
  self->folder = folder ? folder : "";
  self->folders = g_array_new (FALSE, FALSE, sizeof (Entry));
  self->files = g_array_new (FALSE, FALSE, sizeof (Entry));
  self->is_damaged = !read_header (self, cal_cursor_from (sections->lines, offset));
  return self;
}

void
cal_line_table_free (CalLineTable *self)
{
  g_array_unref (self->folders);
  g_array_unref (self->files);
  g_clear_pointer (&self->ranges, g_array_unref);
  g_clear_pointer (&self->sequences, g_array_unref);
  g_free (self->rows);
  g_free (self);
}

gboolean
cal_line_table_is_damaged (const CalLineTable *self)
{
  return self->is_damaged;
}

static char *
normalise (const char *path)
{
  g_autofree char *tidy = g_canonicalize_filename (path, "/");

  if (!g_path_is_absolute (path))
    return g_strdup (g_str_has_prefix (path, "../") ? path : tidy + 1);

  /* Going up from a symbolic link leads elsewhere than the spelling says. */
  char *real = strstr (path, "/../") && access (tidy, F_OK) != 0 ? realpath (path, NULL) : NULL;

  return real ? real : g_steal_pointer (&tidy);
}

const char *
cal_line_table_file (CalLineTable *self, guint64 index)
{
  Entry *file = index < self->files->len ? CAL_AT (self->files, Entry, index) : NULL;

  if (!file || file->path || !*file->name)
    return file ? file->path : NULL;

  const char *folder = "", *base = "";

  if (!g_path_is_absolute (file->name) && file->folder < self->folders->len) {
    folder = CAL_AT (self->folders, Entry, file->folder)->name;
    if (!g_path_is_absolute (folder) && !g_str_equal (folder, self->folder))
      base = self->folder;
  }

  g_autofree char *joined = g_build_filename (base, folder, file->name, NULL);
  g_autofree char *path = normalise (joined);
  g_autofree char *valid = g_utf8_make_valid (path, -1);

  file->path = g_string_chunk_insert_const (self->sections->paths, valid);
  return file->path;
}

/* Of several rows at one address the last holds, and a row that changes nothing is left out. */
static inline void
add_row (CalLineTable *self, Sequence *sequence, guint64 address, guint32 file, guint32 line)
{
  if (self->n_rows == sequence->first_row)
    sequence->start = address;
  else if (self->rows[self->n_rows - 1].offset == address - sequence->start)
    self->n_rows--;

  if (self->n_rows > sequence->first_row && self->rows[self->n_rows - 1].line == line
      && self->rows[self->n_rows - 1].file == file)
    return;
  if (self->n_rows == self->room) {
    self->room = MAX (2 * self->room, 256);
    self->rows = g_renew (Row, self->rows, self->room);
  }
  self->rows[self->n_rows++] = (Row){ address - sequence->start, file, line };
}

/* Runs the program to the end of a sequence, and returns the address there. */
static guint64
read_sequence (CalLineTable *self, CalCursor *program, Sequence *sequence)
{
  guint64 address = 0;
  guint32 file = 1, line = 1;

  while (!program->failed) {
    guint opcode = cal_cursor_unsigned (program, 1);

    if (opcode >= self->opcode_base) {
      address += (opcode - self->opcode_base) / self->line_range * self->instruction_size;
      line += self->line_base + (opcode - self->opcode_base) % self->line_range;
      add_row (self, sequence, address, file, line);
      continue;
    }
    switch (opcode) {
    case 0: {
      CalCursor extended = cal_cursor_take (program, cal_cursor_leb (program, FALSE));

      opcode = cal_cursor_unsigned (&extended, 1);
      if (opcode == DW_LNE_end_sequence)
        return address;
      if (opcode == DW_LNE_set_address)
        address = cal_cursor_unsigned (&extended, cal_cursor_left (&extended));
      break;
    }
    case DW_LNS_copy:
      add_row (self, sequence, address, file, line);
      break;
    case DW_LNS_advance_pc:
      address += cal_cursor_leb (program, FALSE) * self->instruction_size;
      break;
    case DW_LNS_advance_line:
      line += cal_cursor_leb (program, TRUE);
      break;
    case DW_LNS_set_file:
      file = cal_cursor_leb (program, FALSE);
      break;
    case DW_LNS_const_add_pc:
      address += (255 - self->opcode_base) / self->line_range * self->instruction_size;
      break;
    case DW_LNS_fixed_advance_pc:
      address += cal_cursor_unsigned (program, 2);
      break;
    default:
      for (guint left = self->argument_counts.at[opcode - 1]; left > 0; left--)
        cal_cursor_leb (program, FALSE);
    }
  }
  self->is_damaged = TRUE;
  return 0;
}

static void
read_rows (CalLineTable *self)
{
  CalCursor program = self->program;

  self->ranges = cal_ranges_new ();
  self->sequences = g_array_new (FALSE, FALSE, sizeof (Sequence));
  while (cal_cursor_left (&program) > 0) {
    Sequence sequence = { .first_row = self->n_rows };
    guint64 end = read_sequence (self, &program, &sequence);

    sequence.end_row = self->n_rows;
    if (sequence.start < self->sections->first_code || end <= sequence.start
        || sequence.end_row == sequence.first_row) {
      self->n_rows = sequence.first_row;
      continue;
    }
    cal_ranges_add (self->ranges, sequence.start, end, self->sequences->len);
    g_array_append_val (self->sequences, sequence);
  }
  self->rows = g_renew (Row, self->rows, self->n_rows);
  cal_ranges_flatten (self->ranges);
}

const char *
cal_line_table_find (CalLineTable *self, guint64 address, guint32 *line, guint64 *limit)
{
  if (!self->ranges)
    read_rows (self);

  const CalRange *range = cal_ranges_find (self->ranges, address, limit);

  *line = 0;
  if (!range)
    return NULL;

  const Sequence *sequence = CAL_AT (self->sequences, Sequence, range->value);
  gsize low = sequence->first_row + 1, high = sequence->end_row;

  while (low < high) {
    gsize middle = low + (high - low) / 2;

    if (self->rows[middle].offset <= address - sequence->start)
      low = middle + 1;
    else
      high = middle;
  }
  if (low < sequence->end_row)
    *limit = MIN (*limit, sequence->start + self->rows[low].offset);

  const char *file = cal_line_table_file (self, self->rows[low - 1].file);

  *line = file ? self->rows[low - 1].line : 0;
  return file;
}
