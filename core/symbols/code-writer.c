#include "symbols/code-writer.h"

#include "model/index-map.h"
#include "symbols/code-format.h"

typedef struct {
  GPtrArray *files;
  GArray *lines, *rows;
  CalIndexMap file_ids, line_ids;
} Lines;

static void
add_field (GVariantBuilder *fields, const char *name, GVariant *value)
{
  g_variant_builder_add (fields, "{sv}", name, value);
}

static GVariant *
text_variant (const char *text)
{
  return g_variant_new_take_string (g_utf8_make_valid (text, -1));
}

static GVariant *
array_variant (const char *type, GArray *array)
{
  return g_variant_new_fixed_array (G_VARIANT_TYPE (type), array->data, array->len,
                                    g_array_get_element_size (array));
}

static guint32
intern_line (Lines *self, const CalDebugLine *source, guint32 inlined_at)
{
  CalStoredLine line = { CAL_NONE, source->line, inlined_at };

  if (source->file)
    line.file = cal_index_map_intern (&self->file_ids, GPOINTER_TO_SIZE (source->file), 0,
                                      self->files->len);
  if (line.file == self->files->len)
    g_ptr_array_add (self->files, (gpointer)source->file);

  guint32 id = cal_index_map_intern (&self->line_ids, cal_id_pair (line.file, line.line),
                                     inlined_at, self->lines->len);

  if (id == self->lines->len)
    g_array_append_val (self->lines, line);
  return id;
}

static void
add_lines (GVariantBuilder *fields, CalDebugInfo *debug, const CalPiece *piece)
{
  g_autoptr (GArray) chain = g_array_new (FALSE, FALSE, sizeof (CalDebugLine));
  g_autoptr (GArray) lines = g_array_new (FALSE, FALSE, sizeof (CalStoredLine));
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (CalStoredRow));
  g_autoptr (GPtrArray) files = g_ptr_array_new ();
  Lines self = { files, lines, rows };
  const char *producer = NULL;
  guint32 last = CAL_NONE;

  for (guint64 address = piece->start, limit; address < piece->end;
       address = MAX (limit, address + 1)) {
    CalStoredRow row = { address - piece->start, CAL_NONE };

    limit = piece->end;

    const CalCompilationUnit *unit = cal_debug_info_find (debug, address, chain, &limit);

    if (unit && !producer)
      producer = unit->producer;
    for (guint i = chain->len; i-- > 0;)
      row.line = intern_line (&self, CAL_AT (chain, CalDebugLine, i), row.line);
    if (row.line != last)
      g_array_append_val (rows, row);
    last = row.line;
  }
  add_field (fields, "files", g_variant_new_strv ((const char *const *)files->pdata, files->len));
  add_field (fields, "lines", array_variant (CAL_STORED_LINE_TYPE, lines));
  add_field (fields, "rows", array_variant (CAL_STORED_ROW_TYPE, rows));
  if (producer)
    add_field (fields, "producer", text_variant (producer));
  cal_index_map_clear (&self.file_ids);
  cal_index_map_clear (&self.line_ids);
}

/* FALSE if TARGET cannot be a real one, or has no name. */
static gboolean
find_target (CalImage *image, CalTarget target, CalPiece *found)
{
  if (target.kind == CAL_TARGET_SLOT) {
    *found = (CalPiece){ target.address, target.address + 1,
                         cal_imports_find_slot (image->imports, target.address) };
    return found->symbol != NULL;
  }

  CalCursor code = cal_elf_file_read_at (image->binary, target.address);

  if (cal_cursor_left (&code) == 0)
    return FALSE;
  *found = cal_image_find_piece (image, target.address);
  return TRUE;
}

static void
add_targets (GVariantBuilder *fields, CalImage *image, const CalPiece *piece, CalCursor code)
{
  g_auto (CalIndexMap) tried = { 0 };
  g_auto (CalIndexMap) listed = { 0 };
  g_autoptr (GPtrArray) targets = g_ptr_array_new ();
  g_autoptr (GArray) candidates = g_array_new (FALSE, FALSE, sizeof (CalTarget));

  image->set->list_targets (code, piece->start, candidates);
  for (guint i = 0; i < candidates->len; i++) {
    CalTarget target = *CAL_AT (candidates, CalTarget, i);
    CalPiece found;

    if (cal_index_map_intern (&tried, target.address, 0, i) != i
        || !find_target (image, target, &found)
        || cal_index_map_intern (&listed, found.start, 0, i) != i)
      continue;

    g_autofree char *name = cal_image_name_piece (image, &found);
    /* The cold part has the function's own name. */
    g_autofree char *label
        = found.symbol && strstr (found.symbol, ".cold") ? g_strconcat (name, ".cold", NULL) : NULL;
    GVariant *members[] = {
      g_variant_new_int64 (found.start - piece->start),
      g_variant_new_uint64 (found.end - found.start),
      text_variant (label ? label : name),
    };

    g_ptr_array_add (targets, g_variant_new_tuple (members, G_N_ELEMENTS (members)));
  }
  add_field (fields, "targets",
             g_variant_new_array (G_VARIANT_TYPE (CAL_STORED_TARGET_TYPE),
                                  (GVariant **)targets->pdata, targets->len));
}

CalBlob *
cal_write_code (CalImage *image, const CalPiece *piece)
{
  CalCursor rest = cal_elf_file_read_at (image->binary, piece->start);
  CalCursor code = cal_cursor_take (&rest, piece->end - piece->start);
  GVariantBuilder fields;

  if (cal_cursor_left (&code) == 0 || !image->set)
    return NULL;

  g_autofree char *name = cal_image_name_piece (image, piece);

  g_variant_builder_init (&fields, G_VARIANT_TYPE_VARDICT);
  add_field (&fields, "architecture", g_variant_new_string (image->set->name));
  add_field (&fields, "name", text_variant (name));
  add_field (&fields, "bytes",
             g_variant_new_fixed_array (G_VARIANT_TYPE_BYTE, code.at, cal_cursor_left (&code), 1));
  add_targets (&fields, image, piece, code);
  if (image->debug)
    add_lines (&fields, image->debug, piece);

  g_autoptr (GVariant) all
      = g_variant_ref_sink (g_variant_new (CAL_CODE_TYPE, CAL_CODE_VERSION, &fields));

  return cal_blob_new (g_variant_get_data (all), g_variant_get_size (all));
}
