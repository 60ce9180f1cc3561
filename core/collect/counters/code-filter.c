#include "collect/counters/code-filter.h"

#include "collect/counters/opcodes.h"
#include "model/error.h"
#include "symbols/demangle.h"
#include "symbols/instruction-set.h"
#include "symbols/symbol-table.h"

#include <glib/gi18n.h>

typedef enum {
  UNDECIDED,
  KEPT,
  DROPPED,
} Verdict;

typedef struct {
  gboolean is_read;
  CalElfFile *file; /* or NULL */
  CalSymbolTable *symbols;
} Module;

struct CalCodeFilter {
  CalRecording *recording;
  GStrv opcodes;             /* or NULL */
  const char *const *ranges; /* perhaps none */
  const CalInstructionSet *instructions;
  gpointer decoder;
  GArray *modules;
  GByteArray *verdicts; /* for each frame */
  gint64 seen, kept;
};

static void
module_clear (gpointer data)
{
  Module *module = data;

  g_clear_pointer (&module->symbols, cal_symbol_table_free);
  g_clear_pointer (&module->file, cal_elf_file_free);
}

CalCodeFilter *
cal_code_filter_new (CalRecording *recording)
{
  const char *opcodes = cal_settings_text (recording->spec->settings, CAL_OPTION_OPCODE_MATCH);
  const char *const *ranges = cal_settings_list (recording->spec->settings, CAL_OPTION_IBRP);

  if (!opcodes && !*ranges)
    return NULL;

  CalCodeFilter *self = g_new0 (CalCodeFilter, 1);
  g_autofree char *lower = opcodes ? g_ascii_strdown (opcodes, -1) : NULL;

  self->recording = recording;
  self->opcodes = lower ? g_strsplit_set (lower, ",: ", -1) : NULL;
  self->ranges = ranges;
  self->instructions = cal_instruction_set_find (EM_NONE, recording->run->info->architecture);
  self->decoder = opcodes && self->instructions ? self->instructions->open_decoder (NULL) : NULL;
  self->modules = g_array_new (FALSE, TRUE, sizeof (Module));
  self->verdicts = g_byte_array_new ();
  g_array_set_clear_func (self->modules, module_clear);
  return self;
}

void
cal_code_filter_free (CalCodeFilter *self)
{
  if (self->decoder)
    self->instructions->close_decoder (self->decoder);
  g_strfreev (self->opcodes);
  g_array_unref (self->modules);
  g_byte_array_unref (self->verdicts);
  g_free (self);
}

static const Module *
read_module (CalCodeFilter *self, CalId id)
{
  if (id >= self->modules->len)
    g_array_set_size (self->modules, id + 1);

  Module *module = CAL_AT (self->modules, Module, id);
  int fd = cal_images_origin (self->recording->images, id).fd;

  if (!module->is_read && fd >= 0 && (module->file = cal_elf_file_new (fd, NULL))
      && *self->ranges) {
    module->symbols = cal_symbol_table_new ();
    if (!cal_symbol_table_add_elf (module->symbols, module->file, ".symtab"))
      cal_symbol_table_add_elf (module->symbols, module->file, ".dynsym");
  }
  module->is_read = TRUE;
  return module;
}

static gboolean
parse_range (const char *text, guint64 *start, guint64 *end)
{
  char *rest;

  *start = g_ascii_strtoull (text, &rest, 16);
  if (!g_str_has_prefix (text, "0x") || *rest != '-')
    return FALSE;
  *end = g_ascii_strtoull (rest + 1, &rest, 16);
  return !*rest && *start < *end;
}

gboolean
cal_check_code_ranges (const char *text, GError **error)
{
  return !g_ascii_isdigit (*text) || parse_range (text, &(guint64){ 0 }, &(guint64){ 0 })
         || cal_fail (error, CAL_ERROR_USAGE,
                      _ ("“%s” is neither a function nor a range such as 0x1130-0x1190"), text);
}

static gboolean
is_in_range (const CalCodeFilter *self, const Module *module, CalFrame frame)
{
  gboolean in_program
      = CAL_AT (self->recording->run->modules, CalModule, frame.module)->kind == CAL_MODULE_PROGRAM;
  const CalSymbol *symbol = cal_symbol_table_find (module->symbols, frame.address);
  g_autofree char *name = cal_demangle (symbol && symbol->name ? symbol->name : "");
  g_autofree char *short_name = cal_shorten_name (name);

  for (const char *const *range = self->ranges; *range; range++) {
    guint64 start, end;

    if (parse_range (*range, &start, &end)
            ? in_program && frame.address >= start && frame.address < end
            : g_pattern_match_simple (*range, name) || g_pattern_match_simple (*range, short_name))
      return TRUE;
  }
  return FALSE;
}

static gboolean
has_opcode (const CalCodeFilter *self, const Module *module, guint64 address)
{
  CalDecoded decoded = { 0 };

  return self->decoder
         && self->instructions->decode (self->decoder, cal_elf_file_read_at (module->file, address),
                                        address, &decoded)
         && cal_opcode_matches (decoded.text, self->instructions->name,
                                (const char **)self->opcodes);
}

gboolean
cal_code_filter_keeps (CalCodeFilter *self, CalId frame, gint64 weight)
{
  while (self->verdicts->len <= frame)
    g_byte_array_append (self->verdicts, &(guint8){ UNDECIDED }, 1);
  if (self->verdicts->data[frame] == UNDECIDED) {
    CalFrame place = *CAL_AT (self->recording->run->frames, CalFrame, frame);
    const Module *module = read_module (self, place.module);

    self->verdicts->data[frame]
        = module->file && (!*self->ranges || is_in_range (self, module, place))
                  && (!self->opcodes || has_opcode (self, module, place.address))
              ? KEPT
              : DROPPED;
  }
  self->seen += weight;
  self->kept += self->verdicts->data[frame] == KEPT ? weight : 0;
  return self->verdicts->data[frame] == KEPT;
}

void
cal_code_filter_diagnose (const CalCodeFilter *self, gboolean is_exact)
{
  GArray *diagnostics = self->recording->run->diagnostics;
  g_autofree char *share = cal_format_share (self->kept, self->seen);
  const char *remedy
      = _ ("--ibrp takes functions that are not inlined. --opcode-match takes mnemonics as -r "
           "instruction shows them, and the classes that --help lists.");

  if (self->kept == 0)
    cal_diagnostics_add (diagnostics, "code-filter", CAL_SEVERITY_WARNING, remedy,
                         _ ("No sample was in the code that --opcode-match or --ibrp chose."));
  else
    cal_diagnostics_add (diagnostics, "code-filter", CAL_SEVERITY_NOTE, NULL,
                         _ ("Only the %s of the samples that --opcode-match or --ibrp chose are "
                            "shown. Event totals are of all the code."),
                         share);
  if (self->opcodes && !is_exact)
    cal_diagnostics_add (diagnostics, "opcode-skid", CAL_SEVERITY_WARNING, NULL,
                         _ ("These samples often land just after the instruction that caused them, "
                            "so --opcode-match can misjudge them."));
}
