#include "model/names.h"

const char *const cal_source_state_names[] = { "kept", "newer", "unreadable", "too-large", NULL };

static void
source_clear (gpointer source)
{
  g_clear_pointer (&((CalSourceSnapshot *)source)->text, cal_blob_unref);
}

static void
code_clear (gpointer code)
{
  g_clear_pointer (&((CalCodeSnapshot *)code)->code, cal_blob_unref);
}

CalNames *
cal_names_new (void)
{
  CalNames *self = g_new0 (CalNames, 1);

  self->files = g_array_new (FALSE, FALSE, sizeof (const char *));
  self->functions = g_array_new (FALSE, FALSE, sizeof (CalFunction));
  self->locations = g_array_new (FALSE, FALSE, sizeof (CalLocation));
  self->frame_locations = g_array_new (FALSE, FALSE, sizeof (CalId));
  self->sources = g_array_new (FALSE, TRUE, sizeof (CalSourceSnapshot));
  self->code = g_array_new (FALSE, TRUE, sizeof (CalCodeSnapshot));
  g_array_set_clear_func (self->sources, source_clear);
  g_array_set_clear_func (self->code, code_clear);
  self->strings = g_string_chunk_new (64 * 1024);
  return self;
}

void
cal_names_free (CalNames *self)
{
  g_array_unref (self->files);
  g_array_unref (self->functions);
  g_array_unref (self->locations);
  g_array_unref (self->frame_locations);
  g_array_unref (self->sources);
  g_array_unref (self->code);
  g_free (self->line_locations);
  g_string_chunk_free (self->strings);
  cal_index_map_clear (&self->file_ids);
  cal_index_map_clear (&self->function_ids);
  cal_index_map_clear (&self->location_ids);
  cal_index_map_clear (&self->pair_ids);
  g_free (self);
}

/* Equal texts give the same pointer, which then serves as their key. */
static const char *
intern_text (CalNames *self, const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);

  return g_string_chunk_insert_const (self->strings, valid);
}

CalId
cal_names_add_file (CalNames *self, const char *path)
{
  const char *text = intern_text (self, path);
  CalId id = cal_index_map_intern (&self->file_ids, GPOINTER_TO_SIZE (text), 0, self->files->len);

  if (id == self->files->len)
    g_array_append_val (self->files, text);
  return id;
}

void
cal_names_move_file (CalNames *self, CalId file, const char *path)
{
  const char *text = g_array_index (self->files, const char *, file) = intern_text (self, path);

  cal_index_map_intern (&self->file_ids, GPOINTER_TO_SIZE (text), 0, file);
}

void
cal_names_reopen (CalNames *self)
{
  g_clear_pointer (&self->line_locations, g_free);
  for (CalId file = 0; file < self->files->len; file++)
    cal_names_move_file (self, file, cal_names_file (self, file));
}

/* Keys of more than two numbers take two steps: this one gives a pair a short id. */
static CalId
intern_pair (CalNames *self, guint64 wide, guint32 narrow)
{
  return cal_index_map_intern (&self->pair_ids, wide, narrow, self->pair_ids.used);
}

CalId
cal_names_add_function (CalNames *self, CalId module, const char *name, CalId file, guint32 line)
{
  CalFunction function = { intern_text (self, name), module, file, line };
  CalId id = cal_index_map_intern (&self->function_ids, GPOINTER_TO_SIZE (function.name),
                                   intern_pair (self, module, file), self->functions->len);

  if (id == self->functions->len)
    g_array_append_val (self->functions, function);
  return id;
}

CalId
cal_names_add_location (CalNames *self, CalLocation location)
{
  CalId id = cal_index_map_intern (
      &self->location_ids, cal_id_pair (location.function, location.inlined_into),
      intern_pair (self, location.line, location.file), self->locations->len);

  if (id == self->locations->len)
    g_array_append_val (self->locations, location);
  return id;
}

const char *
cal_names_file (const CalNames *self, CalId file)
{
  return file == CAL_NONE ? NULL : g_array_index (self->files, const char *, file);
}

const CalId *
cal_names_line_locations (CalNames *self)
{
  if (g_once_init_enter (&self->line_locations)) {
    CalId *firsts = g_new (CalId, self->locations->len);
    g_auto (CalIndexMap) lines = { 0 };

    for (CalId id = 0; id < self->locations->len; id++) {
      const CalLocation *location = cal_names_location (self, id);

      firsts[id] = cal_index_map_intern (&lines, cal_id_pair (location->function, location->file),
                                         location->line, id);
    }
    g_once_init_leave (&self->line_locations, firsts);
  }
  return self->line_locations;
}

const CalSourceSnapshot *
cal_names_find_source (const CalNames *self, CalId file)
{
  for (guint i = 0; i < self->sources->len; i++)
    if (CAL_AT (self->sources, CalSourceSnapshot, i)->file == file)
      return CAL_AT (self->sources, CalSourceSnapshot, i);
  return NULL;
}
