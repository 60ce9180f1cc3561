#include "symbols/go-table.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_SP 2
#define ENTRY_SIZE 8 /* a function's offset in the text, and that of its record */
#define LARGEST_PADDING 4096

static guint32
word_at (CalCursor data, guint64 offset)
{
  data = cal_cursor_from (data, offset);
  return cal_cursor_unsigned (&data, 4);
}

static const char *
string_at (CalCursor data, guint64 offset)
{
  data = cal_cursor_from (data, offset);
  return cal_cursor_string (&data);
}

static CalCursor
find_sections (Elf *elf, GElf_Shdr *text)
{
  CalCursor table = { 0 };
  GElf_Shdr header;
  size_t names = 0;

  elf_getshdrstrndx (elf, &names);
  for (Elf_Scn *section = NULL; (section = elf_nextscn (elf, section));) {
    const char *name
        = gelf_getshdr (section, &header) ? elf_strptr (elf, names, header.sh_name) : NULL;
    Elf_Data *data
        = name && g_str_has_suffix (name, ".gopclntab") ? elf_rawdata (section, NULL) : NULL;

    if (data && data->d_buf)
      table = (CalCursor){ data->d_buf, (guint8 *)data->d_buf + data->d_size };
    else if (g_strcmp0 (name, ".text") == 0)
      *text = header;
  }
  return table;
}

CalGoTable
cal_go_table_read (Elf *elf)
{
  GElf_Shdr text = { 0 };
  CalCursor all = find_sections (elf, &text), header = all;
  guint32 magic = cal_cursor_unsigned (&header, 4);
  CalGoTable self = { .has_start_lines = magic == MAGIC_1_20 };
  CalCursor *parts[] = { &self.names, &self.units, &self.files, &self.values, &self.functions };

  cal_cursor_take (&header, 2);
  self.quantum = cal_cursor_unsigned (&header, 1);

  guint word = cal_cursor_unsigned (&header, 1);
  guint64 n_functions = cal_cursor_unsigned (&header, word);

  cal_cursor_take (&header, word);
  self.text = cal_cursor_unsigned (&header, word);
  for (guint i = 0; i < G_N_ELEMENTS (parts); i++)
    *parts[i] = cal_cursor_from (all, cal_cursor_unsigned (&header, word));
  if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || header.failed || self.quantum == 0
      || n_functions >= cal_cursor_left (&self.functions) / ENTRY_SIZE)
    return (CalGoTable){ 0 };

  /* Where the loader is to fill the address in, it is known only if no C code shares the text. */
  if (self.text == 0
      && text.sh_size - word_at (self.functions, n_functions * ENTRY_SIZE) < LARGEST_PADDING)
    self.text = text.sh_addr;
  self.n_functions = self.text ? n_functions : 0;
  return self;
}

static guint64
function_start (const CalGoTable *self, guint index)
{
  return self->text + word_at (self->functions, (guint64)index * ENTRY_SIZE);
}

CalGoFunction
cal_go_table_function (const CalGoTable *self, guint index)
{
  CalCursor record = cal_cursor_from (self->functions,
                                      word_at (self->functions, (guint64)index * ENTRY_SIZE + 4));
  guint8 flags = word_at (record, self->has_start_lines ? 40 : 36) >> 8;

  return (CalGoFunction){
    .start = function_start (self, index),
    .end = function_start (self, index + 1),
    .name = string_at (self->names, word_at (record, 4)),
    .is_root = (flags & (FLAG_TOP_FRAME | FLAG_WRITES_SP)) != 0,
    .frame_sizes = word_at (record, 16),
    .file_numbers = word_at (record, 20),
    .lines = word_at (record, 24),
    .unit = word_at (record, 32),
  };
}

gboolean
cal_go_table_find (const CalGoTable *self, guint64 address, CalGoFunction *function)
{
  guint low = 0, high = self->n_functions;

  if (high == 0)
    return FALSE;
  while (high - low > 1) {
    guint middle = low + (high - low) / 2;

    *(function_start (self, middle) <= address ? &low : &high) = middle;
  }
  *function = cal_go_table_function (self, low);
  return address >= function->start && address < function->end;
}

/* A list alternates changes of its value, which starts at -1, with the lengths of code they hold
 * for. */
static gint32
value_at (const CalGoTable *self, const CalGoFunction *function, guint32 list, guint64 address)
{
  CalCursor steps = cal_cursor_from (self->values, list);
  guint32 value = -1;

  for (guint64 end = function->start; list && !steps.failed;) {
    guint32 change = cal_cursor_leb (&steps, FALSE);

    if (change == 0 && end != function->start)
      break;
    value += change >> 1 ^ -(change & 1);
    end += cal_cursor_leb (&steps, FALSE) * self->quantum;
    if (address < end)
      return value;
  }
  return -1;
}

gint32
cal_go_table_frame_size (const CalGoTable *self, const CalGoFunction *function, guint64 address)
{
  return value_at (self, function, function->frame_sizes, address);
}

guint32
cal_go_table_line (const CalGoTable *self, guint64 address, const char **file)
{
  CalGoFunction function;

  if (!cal_go_table_find (self, address, &function))
    return 0;

  gint32 number = value_at (self, &function, function.file_numbers, address);
  gint32 line = value_at (self, &function, function.lines, address);

  *file = string_at (self->files, word_at (self->units, 4 * ((guint64)function.unit + number)));
  return number >= 0 && line > 0 && **file ? line : 0;
}
