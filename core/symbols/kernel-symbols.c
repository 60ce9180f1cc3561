#include "symbols/kernel-symbols.h"

#include <stdio.h>

/* The list has no sizes. Code further than this from a symbol is something that is not listed. */
#define MAX_FUNCTION_SIZE (128 << 10)

struct CalKernelSymbols {
  CalSymbolTable *table;
  GStringChunk *names;
};

/* Reads "ffffffff81000000 T name\t[module]". FALSE if addresses are hidden. */
static gboolean
add_line (CalKernelSymbols *self, const char *line)
{
  guint64 address = 0;

  for (; g_ascii_isxdigit (*line); line++)
    address = address << 4 | ((*line & 0xf) + (*line > '9' ? 9 : 0));
  if (line[0] != ' ' || !line[1] || !strchr ("tTwW", line[1]) || line[2] != ' ')
    return TRUE;

  const char *name = line + 3;

  /* These mark the padding before each function. */
  if (g_str_has_prefix (name, "__pfx_") || g_str_has_prefix (name, "__cfi_"))
    return TRUE;
  name = g_string_chunk_insert_len (self->names, name, strcspn (name, "\t\n"));
  if (address != 0)
    cal_symbol_table_add (self->table, (CalSymbol){ address, address, name },
                          line[1] == 'T' ? STB_GLOBAL : STB_LOCAL);
  return address != 0;
}

CalKernelSymbols *
cal_kernel_symbols_new (const char *path)
{
  CalKernelSymbols *self = g_new (CalKernelSymbols, 1);
  FILE *list = fopen (path, "re");
  char line[1024], buffer[1 << 16];

  *self = (CalKernelSymbols){ cal_symbol_table_new (), g_string_chunk_new (sizeof buffer) };
  if (!list)
    return self;
  setvbuf (list, buffer, _IOFBF, sizeof buffer);
  while (fgets (line, sizeof line, list) && add_line (self, line))
    ;
  fclose (list);
  return self;
}

void
cal_kernel_symbols_free (CalKernelSymbols *self)
{
  cal_symbol_table_free (self->table);
  g_string_chunk_free (self->names);
  g_free (self);
}

gboolean
cal_kernel_symbols_find (CalKernelSymbols *self, guint64 address, CalSymbol *symbol)
{
  *symbol = cal_symbol_table_find_gap (self->table, address);
  return symbol->name && address - symbol->start < MAX_FUNCTION_SIZE
         && !g_str_equal (symbol->name, "_etext") && !g_str_equal (symbol->name, "_einittext");
}
