#include "symbols/code.h"

#include "model/error.h"
#include "symbols/code-format.h"
#include "symbols/demangle.h"
#include "symbols/instruction-set.h"
#include "symbols/ranges.h"

#include <glib/gi18n.h>

/* Far above what is written. A small, damaged blob could otherwise ask for any amount of memory. */
#define MAX_BYTES (4 << 20)
#define MAX_CHAINED_LINES (8 << 20)
#define MAX_TARGET_LENGTH 200

/* A stretch of the disassembly's lines. */
typedef struct {
  guint32 first, length;
} Chain;

typedef struct {
  CalDisassembly *result;
  const CalInstructionSet *set;
  guint64 address;
  CalCursor code;
  const char *name;
  const CalStoredRow *rows;
  gsize n_rows;
  Chain *chains; /* one for each stored line */
  gsize n_chains;
  GArray *targets; /* ranges of target_names */
  GPtrArray *target_names;
} Reader;

static void
reader_clear (Reader *self)
{
  g_clear_pointer (&self->result, cal_disassembly_free);
  g_clear_pointer (&self->targets, g_array_unref);
  g_clear_pointer (&self->target_names, g_ptr_array_unref);
  g_free (self->chains);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Reader, reader_clear)

void
cal_disassembly_free (CalDisassembly *self)
{
  g_array_unref (self->instructions);
  g_string_chunk_free (self->strings);
  g_free (self->lines);
  g_free (self);
}

/* Borrowed from FIELDS; empty if the field is missing. */
static gconstpointer
read_array (GVariant *fields, const char *name, const char *type, gsize element_size, gsize *count)
{
  g_autoptr (GVariant) array = g_variant_lookup_value (fields, name, G_VARIANT_TYPE (type));

  *count = 0;
  return array ? g_variant_get_fixed_array (array, count, element_size) : NULL;
}

static gboolean
read_lines (Reader *self, GVariant *fields)
{
  const CalStoredLine *stored
      = read_array (fields, "lines", "a" CAL_STORED_LINE_TYPE, sizeof *stored, &self->n_chains);
  g_autofree const char **files = NULL;
  gsize n_files = 0, total = 0;

  for (g_variant_lookup (fields, "files", "^a&s", &files); files && files[n_files]; n_files++)
    files[n_files] = g_string_chunk_insert (self->result->strings, files[n_files]);

  self->chains = g_new0 (Chain, self->n_chains);
  for (gsize i = 0; i < self->n_chains; i++) {
    guint32 outer = stored[i].inlined_at;

    if ((outer != CAL_NONE && outer >= i)
        || (stored[i].file != CAL_NONE && stored[i].file >= n_files))
      return FALSE;
    self->chains[i] = (Chain){ total, outer == CAL_NONE ? 1 : self->chains[outer].length + 1 };
    if ((total += self->chains[i].length) > MAX_CHAINED_LINES)
      return FALSE;
  }

  CalCodeLine *next = self->result->lines = g_new (CalCodeLine, total);

  for (gsize i = 0; i < self->n_chains; i++)
    for (guint32 at = i; at != CAL_NONE; at = stored[at].inlined_at)
      *next++ = (CalCodeLine){ stored[at].file < n_files ? files[stored[at].file] : NULL,
                               stored[at].line };
  return TRUE;
}

/* Whole C++ names would bury the instruction. */
static char *
short_label (const char *name)
{
  g_autofree char *brief = cal_shorten_name (name);

  return g_utf8_substring (brief, 0, MIN (g_utf8_strlen (brief, -1), MAX_TARGET_LENGTH));
}

static void
read_targets (Reader *self, GVariant *fields)
{
  g_autoptr (GVariantIter) targets = NULL;
  const char *name = "";
  gint64 distance;
  guint64 size;

  self->targets = cal_ranges_new ();
  self->target_names = g_ptr_array_new_with_free_func (g_free);
  g_variant_lookup (fields, "name", "&s", &name);
  g_ptr_array_add (self->target_names, short_label (name));
  cal_ranges_add (self->targets, self->address, self->address + 1, 0);

  g_variant_lookup (fields, "targets", "a" CAL_STORED_TARGET_TYPE, &targets);
  while (targets && g_variant_iter_next (targets, "(xt&s)", &distance, &size, &name)) {
    guint64 start = self->address + distance;

    cal_ranges_add (self->targets, start, start + size, self->target_names->len);
    g_ptr_array_add (self->target_names, short_label (name));
  }
  cal_ranges_flatten (self->targets);
}

static gboolean
read_fields (Reader *self, GVariant *fields)
{
  const char *architecture = "", *producer;
  gsize size;

  self->code.at = read_array (fields, "bytes", "ay", 1, &size);
  if (size == 0 || size > MAX_BYTES
      || !g_variant_lookup (fields, "architecture", "&s", &architecture))
    return FALSE;
  self->code.end = self->code.at + size;
  self->set = cal_instruction_set_find (0, architecture);
  self->result->architecture = g_string_chunk_insert (self->result->strings, architecture);
  if (g_variant_lookup (fields, "producer", "&s", &producer))
    self->result->producer = g_string_chunk_insert (self->result->strings, producer);
  self->rows
      = read_array (fields, "rows", "a" CAL_STORED_ROW_TYPE, sizeof *self->rows, &self->n_rows);
  read_targets (self, fields);
  return read_lines (self, fields);
}

static void
name_target (Reader *self, const CalDecoded *decoded, CalInstruction *instruction, GString *text)
{
  guint64 address = decoded->target.address;
  const CalRange *target = cal_ranges_find (self->targets, address, NULL);

  if (decoded->target.kind == CAL_TARGET_JUMP
      && address - self->address < cal_cursor_left (&self->code)) {
    instruction->jump_target = address;
    return;
  }
  if (!target)
    return;
  g_string_truncate (text, decoded->target_column);
  g_string_append_printf (text, decoded->target.kind == CAL_TARGET_SLOT ? "[%s@got]" : "%s",
                          (const char *)self->target_names->pdata[target->value]);
  if (address > target->start)
    g_string_append_printf (text, "+0x%x", (guint)(address - target->start));
}

static void
decode_all (Reader *self, gpointer decoder)
{
  g_autoptr (GString) text = g_string_new (NULL);
  gsize size = cal_cursor_left (&self->code), row = 0;
  guint32 line = CAL_NONE;

  for (gsize offset = 0; offset < size;) {
    CalInstruction instruction = { self->address + offset };
    CalDecoded decoded = { 0 };

    if (!self->set->decode (decoder, cal_cursor_from (self->code, offset), instruction.address,
                            &decoded))
      decoded = (CalDecoded){ MIN (self->set->alignment, size - offset), "(bad)" };
    g_string_assign (text, decoded.text);
    if (decoded.target.kind != CAL_TARGET_NONE)
      name_target (self, &decoded, &instruction, text);
    instruction.size = decoded.size;
    instruction.text = g_string_chunk_insert (self->result->strings, text->str);

    while (row < self->n_rows && self->rows[row].offset <= offset)
      line = self->rows[row++].line;
    if (line < self->n_chains) {
      instruction.lines = &self->result->lines[self->chains[line].first];
      instruction.n_lines = self->chains[line].length;
    }
    g_array_append_val (self->result->instructions, instruction);
    offset += decoded.size;
  }
}

static void
mark_jump_targets (GArray *instructions)
{
  g_autoptr (GHashTable) targets = g_hash_table_new (NULL, NULL);
  CalInstruction *all = (CalInstruction *)instructions->data;

  for (guint i = 0; i < instructions->len; i++)
    if (all[i].jump_target)
      g_hash_table_add (targets, GSIZE_TO_POINTER (all[i].jump_target));
  for (guint i = 0; i < instructions->len; i++)
    all[i].is_jump_target = g_hash_table_contains (targets, GSIZE_TO_POINTER (all[i].address));
}

CalDisassembly *
cal_disassemble (const CalCodeSnapshot *snapshot, GError **error)
{
  g_autoptr (GBytes) bytes = cal_unpack (snapshot->code->packed, error);

  if (!bytes)
    return NULL;

  g_autoptr (GVariant) all = g_variant_ref_sink (
      g_variant_new_from_bytes (G_VARIANT_TYPE (CAL_CODE_TYPE), bytes, FALSE));
  g_autoptr (GVariant) fields = NULL;
  g_auto (Reader) self = { g_new0 (CalDisassembly, 1), .address = snapshot->address };
  guint32 version = 0;

  self.result->instructions = g_array_new (FALSE, FALSE, sizeof (CalInstruction));
  self.result->strings = g_string_chunk_new (4096);
  if (g_variant_is_normal_form (all))
    g_variant_get (all, "(u@a{sv})", &version, &fields);
  if (version == 0 || (version == CAL_CODE_VERSION && !read_fields (&self, fields))) {
    cal_fail (error, CAL_ERROR_FORMAT, _ ("the stored machine code is damaged"));
    return NULL;
  }
  if (!self.set) {
    cal_fail (error, CAL_ERROR_NEWER, _ ("the stored machine code needs a newer OpenCaliper"));
    return NULL;
  }

  gpointer decoder = self.set->open_decoder (error);

  if (!decoder)
    return NULL;
  decode_all (&self, decoder);
  self.set->close_decoder (decoder);
  mark_jump_targets (self.result->instructions);
  return g_steal_pointer (&self.result);
}
