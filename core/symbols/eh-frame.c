#include "symbols/eh-frame.h"

#include "symbols/ranges.h"

#include <dwarf.h>

/* A row of .eh_frame_hdr, in the encoding that all linkers use. Both count from the header. */
typedef struct {
  gint32 function, entry;
} Row;

struct CalEhFrame {
  CalElfFile *file;
  guint64 header_address;
  const Row *rows; /* sorted by the linker */
  guint n_rows;
  GArray *functions; /* ranges; only for a file without rows */
};

/* Reads a number in a DW_EH_PE encoding, without adding its base. */
static guint64
read_encoded (CalEhFrame *self, CalCursor *cursor, guint encoding)
{
  switch (encoding & 0x0f) {
  case DW_EH_PE_absptr:
    return cal_cursor_unsigned (cursor, self->file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4);
  case DW_EH_PE_udata4:
    return cal_cursor_unsigned (cursor, 4);
  case DW_EH_PE_sdata4:
    return (gint32)cal_cursor_unsigned (cursor, 4);
  case DW_EH_PE_udata8:
  case DW_EH_PE_sdata8:
    return cal_cursor_unsigned (cursor, 8);
  default:
    cursor->failed = TRUE;
    return 0;
  }
}

/* How the entries that share the CIE at ADDRESS encode their addresses. */
static guint
read_address_encoding (CalEhFrame *self, guint64 address)
{
  CalCursor cie = cal_cursor_from (cal_elf_file_read_at (self->file, address), 9);
  const char *augmentation = cal_cursor_string (&cie);

  if (*augmentation != 'z')
    return DW_EH_PE_absptr;
  for (int i = 0; i < 4; i++) /* two alignments, a register and a length */
    cal_cursor_leb (&cie, FALSE);
  for (const char *letter = augmentation; *letter; letter++) {
    guint encoding = strchr ("RPL", *letter) ? cal_cursor_unsigned (&cie, 1) : 0;

    if (*letter == 'R')
      return encoding;
    if (*letter == 'P')
      read_encoded (self, &cie, encoding);
  }
  return DW_EH_PE_absptr;
}

/* FALSE unless the entry at ADDRESS describes a function. REST gets what follows its bounds. */
static gboolean
read_entry (CalEhFrame *self, guint64 address, CalSymbol *bounds, CalCursor *rest)
{
  CalCursor all = cal_elf_file_read_at (self->file, address);
  guint32 length = cal_cursor_unsigned (&all, 4);
  CalCursor entry = cal_cursor_take (&all, length);
  guint32 back_to_cie = cal_cursor_unsigned (&entry, 4);

  if (back_to_cie == 0)
    return FALSE;

  guint encoding = read_address_encoding (self, address + 4 - back_to_cie);

  bounds->start = read_encoded (self, &entry, encoding);
  if ((encoding & 0x70) == DW_EH_PE_pcrel)
    bounds->start += address + 8;
  bounds->end = bounds->start + read_encoded (self, &entry, encoding);
  *rest = entry;
  return !entry.failed;
}

static void
find_rows (CalEhFrame *self)
{
  GElf_Phdr segment;

  for (int i = 0; gelf_getphdr (self->file->elf, i, &segment); i++)
    if (segment.p_type == PT_GNU_EH_FRAME)
      self->header_address = segment.p_vaddr;

  CalCursor header = cal_elf_file_read_at (self->file, self->header_address);
  guint version = cal_cursor_unsigned (&header, 1);
  guint pointer_encoding = cal_cursor_unsigned (&header, 1);
  guint count_encoding = cal_cursor_unsigned (&header, 1);
  guint row_encoding = cal_cursor_unsigned (&header, 1);

  read_encoded (self, &header, pointer_encoding);

  guint32 count = read_encoded (self, &header, count_encoding);
  CalCursor rows = cal_cursor_take (&header, count * sizeof (Row));

  if (!header.failed && version == 1 && row_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4)
      && GPOINTER_TO_SIZE (rows.at) % G_ALIGNOF (Row) == 0) {
    self->rows = (const Row *)rows.at;
    self->n_rows = count;
  }
}

static gboolean
starts_plainly (CalCursor rest)
{
  cal_cursor_take (&rest, cal_cursor_leb (&rest, FALSE));

  guint first = cal_cursor_unsigned (&rest, 1);

  return (first >= DW_CFA_advance_loc && first < DW_CFA_offset) || first <= DW_CFA_advance_loc4
         || first == DW_CFA_undefined;
}

void
cal_eh_frame_list (CalEhFrame *self, CalEhFrameFunc visit, gpointer data)
{
  guint64 address = 0;
  CalCursor section = cal_elf_file_read_section (self->file, ".eh_frame", &address), rest;
  CalSymbol bounds;

  while (cal_cursor_left (&section) > 0) {
    guint64 length = cal_cursor_unsigned (&section, 4);

    if (length > 0 && read_entry (self, address, &bounds, &rest))
      visit (&bounds, starts_plainly (rest), data);
    cal_cursor_take (&section, length);
    address += 4 + length;
  }
}

static void
add_function (const CalSymbol *bounds, gboolean is_plain, gpointer functions)
{
  cal_ranges_add (functions, bounds->start, bounds->end, 0);
}

static void
read_all_entries (CalEhFrame *self)
{
  self->functions = cal_ranges_new ();
  cal_eh_frame_list (self, add_function, self->functions);
  cal_ranges_flatten (self->functions);
}

CalEhFrame *
cal_eh_frame_new (CalElfFile *file)
{
  CalEhFrame *self = g_new0 (CalEhFrame, 1);

  self->file = file;
  find_rows (self);
  if (!self->rows)
    read_all_entries (self);
  return self;
}

void
cal_eh_frame_free (CalEhFrame *self)
{
  g_clear_pointer (&self->functions, g_array_unref);
  g_free (self);
}

static guint64
function_start (CalEhFrame *self, guint index)
{
  return self->rows ? self->header_address + self->rows[index].function
                    : CAL_AT (self->functions, CalRange, index)->start;
}

static guint64
function_end (CalEhFrame *self, guint index)
{
  CalSymbol bounds;
  CalCursor rest;

  if (!self->rows)
    return cal_range_end (CAL_AT (self->functions, CalRange, index));
  return read_entry (self, self->header_address + self->rows[index].entry, &bounds, &rest)
             ? bounds.end
             : function_start (self, index);
}

gboolean
cal_eh_frame_find (CalEhFrame *self, guint64 address, CalSymbol *bounds)
{
  guint count = self->rows ? self->n_rows : self->functions->len;
  guint low = 0, high = count;

  while (low < high) {
    guint middle = low + (high - low) / 2;

    if (function_start (self, middle) <= address)
      low = middle + 1;
    else
      high = middle;
  }

  guint64 end = low > 0 ? function_end (self, low - 1) : 0;

  if (address < end)
    *bounds = (CalSymbol){ function_start (self, low - 1), end };
  else
    *bounds = (CalSymbol){ end, low < count ? function_start (self, low) : G_MAXUINT64 };
  return address < end;
}
