#include "formats/import/bounds.h"
#include "formats/import/entry.h"
#include "formats/import/parsers.h"
#include "formats/profile.pb-c.h"
#include "symbols/demangle.h"
#include "symbols/elf-file.h"
#include "symbols/rename.h"

#include <glib/gi18n.h>

/* pprof's protocol buffers. The outer message is walked here, a kind of field at a time, so that an
 * error has its byte and only one inner message is unpacked at once. */

typedef enum {
  SAMPLE_TYPE = 1,
  SAMPLE,
  MAPPING,
  LOCATION,
  FUNCTION,
  STRING,
  TIME = 9,
  DURATION,
  DEFAULT_TYPE = 14,
  LAST_FIELD = 31,
} FieldNumber;

enum {
  WIRE_NUMBER,
  WIRE_64,
  WIRE_BYTES,
  WIRE_32 = 5,
};

typedef struct {
  guint64 number, wire, value;
  CalCursor bytes;
} Field;

typedef struct {
  CalId module;
  guint64 bias; /* an address less this is an offset in the file */
} Mapping;

typedef struct {
  const char *name;
  CalId file;
  guint32 line;
} Function;

typedef struct {
  const char *name;
  gint64 scale;
  CalUnit unit;
  CalId metric;
} Type;

typedef struct {
  CalEntry entry;
  CalCursor all;
  GStringChunk *texts;
  GPtrArray *strings;
  GArray *types, *mappings, *functions;
  CalIndexMap ids; /* by id and field: an index into the above, or a location's frame */
  guint64 default_type;
  CalId thread;
  gboolean lacks_names;
} Pprof;

static gboolean
next_field (CalCursor *cursor, Field *field)
{
  guint64 tag = cal_cursor_leb (cursor, FALSE);

  *field = (Field){ tag >> 3, tag & 7 };
  if (field->wire == WIRE_NUMBER)
    field->value = cal_cursor_leb (cursor, FALSE);
  else if (field->wire == WIRE_BYTES)
    field->bytes = cal_cursor_take (cursor, cal_cursor_leb (cursor, FALSE));
  else if (field->wire == WIRE_64 || field->wire == WIRE_32)
    cal_cursor_take (cursor, field->wire == WIRE_64 ? 8 : 4);
  else
    return FALSE;
  return !cursor->failed && field->number > 0
         && (field->number > STRING || field->wire == WIRE_BYTES);
}

gboolean
cal_looks_like_pprof (CalCursor start)
{
  Field field;

  for (guint i = 0; i < 3; i++)
    if (!next_field (&start, &field) || field.number > LAST_FIELD)
      return start.failed && i > 0;
  return TRUE;
}

static gboolean
damaged (Pprof *self, const char *cause)
{
  return cal_input_fail (self->entry.input, self->entry.offset,
                         _ ("the pprof profile is damaged: %s"), cause);
}

static const char *
text (Pprof *self, guint64 index)
{
  if (index < self->strings->len)
    return self->strings->pdata[index];
  damaged (self, _ ("a text is missing"));
  return "";
}

static void
read_outline (Pprof *self)
{
  CalRunInfo *info = self->entry.run->info;
  Field field;

  for (CalCursor rest = self->all; cal_cursor_left (&rest) > 0 && !self->entry.input->error;) {
    self->entry.offset = rest.at - self->all.at;
    if (!next_field (&rest, &field))
      damaged (self, rest.failed ? _ ("it ends in the middle of a field")
                                 : _ ("a field is of no known form"));
    else if (cal_cursor_left (&field.bytes) > CAL_MAX_LINE_SIZE)
      cal_input_fail (self->entry.input, self->entry.offset,
                      _ ("a record is larger than the limit of 16 MiB"));
    else if (field.number == STRING)
      g_ptr_array_add (self->strings,
                       g_string_chunk_insert_len (self->texts, (const char *)field.bytes.at,
                                                  cal_cursor_left (&field.bytes)));
    else if (field.number == TIME && field.value > 0 && field.value < CAL_MAX_TOTAL)
      info->started = field.value;
    else if (field.number == DURATION && field.value > 0 && field.value < CAL_MAX_TOTAL)
      info->wall = field.value;
    else if (field.number == DEFAULT_TYPE)
      self->default_type = field.value;
  }
}

static void
read_messages (Pprof *self, FieldNumber number, const ProtobufCMessageDescriptor *descriptor,
               void (*take) (Pprof *self, gconstpointer message))
{
  CalCursor rest = self->all;
  Field field;

  for (const guint8 *at = rest.at;
       cal_input_check (self->entry.input) && next_field (&rest, &field); at = rest.at) {
    if (field.number != number)
      continue;

    ProtobufCMessage *message = protobuf_c_message_unpack (
        descriptor, NULL, cal_cursor_left (&field.bytes), field.bytes.at);
    self->entry.offset = at - self->all.at;
    if (message)
      take (self, message);
    else
      damaged (self, _ ("a record cannot be read"));
    protobuf_c_message_free_unpacked (message, NULL);
  }
}

static void
take_type (Pprof *self, gconstpointer message)
{
  static const Type units[] = {
    { "nanoseconds", 1, CAL_UNIT_NANOSECONDS },
    { "microseconds", CAL_MICROSECOND, CAL_UNIT_NANOSECONDS },
    { "milliseconds", CAL_MILLISECOND, CAL_UNIT_NANOSECONDS },
    { "seconds", CAL_SECOND, CAL_UNIT_NANOSECONDS },
    { "bytes", 1, CAL_UNIT_BYTES },
    { "kilobytes", 1024, CAL_UNIT_BYTES },
  };
  const CalPprof__ValueType *given = message;
  Type type = { .unit = CAL_UNIT_COUNT, .scale = 1 };

  for (guint i = 0; i < G_N_ELEMENTS (units); i++)
    if (g_str_equal (text (self, given->unit), units[i].name))
      type = units[i];
  type.name = text (self, given->type);
  if (self->types->len <= CAL_MAX_EVENTS)
    g_array_append_val (self->types, type);
}

/* The type that pprof itself would show comes first: the one named, or else the last. */
static void
add_metrics (Pprof *self)
{
  Type *types = (Type *)self->types->data;
  guint first = self->types->len - 1;

  if (self->types->len == 0) {
    cal_input_fail (self->entry.input, 0,
                    _ ("it is no pprof profile, or one that names no sample type"));
    return;
  }
  for (guint i = 0; self->default_type && i < self->types->len; i++)
    if (g_str_equal (types[i].name, text (self, self->default_type)))
      first = i;
  types[first].metric = cal_entry_add_metric (&self->entry, types[first].name, types[first].unit);
  for (guint i = 0; i < self->types->len; i++)
    if (i != first)
      types[i].metric = cal_entry_add_metric (&self->entry, types[i].name, types[i].unit);
}

static void
take_mapping (Pprof *self, gconstpointer message)
{
  const CalPprof__Mapping *given = message;
  Mapping mapping = { cal_entry_module (&self->entry, text (self, given->filename)),
                      given->memory_start - given->file_offset };
  const char *id = text (self, given->build_id);

  /* A build ID lets the code be named later, which only code without names needs. */
  if (!given->has_functions && mapping.module > CAL_KERNEL_MODULE && cal_is_build_id (id))
    cal_set_text (&CAL_AT (self->entry.run->modules, CalModule, mapping.module)->build_id, id);
  cal_index_map_intern (&self->ids, given->id, MAPPING, self->mappings->len);
  g_array_append_val (self->mappings, mapping);
}

static guint32
line_number (gint64 line)
{
  return line > 0 && line <= G_MAXINT32 ? line : 0;
}

static void
take_function (Pprof *self, gconstpointer message)
{
  const CalPprof__Function *given = message;
  const char *name = text (self, given->name ? given->name : given->system_name);
  g_autofree char *demangled = g_str_has_prefix (name, "_Z") ? cal_demangle (name) : NULL;
  Function function = { demangled ? g_string_chunk_insert (self->texts, demangled) : name,
                        cal_entry_file (&self->entry, text (self, given->filename)),
                        line_number (given->start_line) };

  cal_index_map_intern (&self->ids, given->id, FUNCTION, self->functions->len);
  g_array_append_val (self->functions, function);
}

static CalId
add_unnamed (Pprof *self, CalId module)
{
  CalRun *run = self->entry.run;
  g_autofree char *name
      = g_strdup_printf ("[unnamed code in %s]", CAL_AT (run->modules, CalModule, module)->name);

  self->lacks_names = TRUE;
  return cal_names_add_location (
      run->names, (CalLocation){ cal_entry_function (&self->entry, module, name, CAL_NONE, 0),
                                 CAL_NONE, 0, CAL_NONE });
}

static void
take_location (Pprof *self, gconstpointer message)
{
  const CalPprof__Location *given = message;
  CalId index = cal_index_map_find (&self->ids, given->mapping_id, MAPPING);
  Mapping mapping = index == CAL_NONE ? (Mapping){ cal_entry_module (&self->entry, NULL) }
                                      : *CAL_AT (self->mappings, Mapping, index);
  CalId location = CAL_NONE;

  for (gsize i = given->n_line; i-- > 0 && cal_entry_allow_depth (&self->entry, given->n_line);) {
    index = cal_index_map_find (&self->ids, given->line[i]->function_id, FUNCTION);
    if (index == CAL_NONE) {
      damaged (self, _ ("a function is missing"));
      return;
    }

    const Function *function = CAL_AT (self->functions, Function, index);
    location = cal_names_add_location (
        self->entry.run->names,
        (CalLocation){ cal_entry_function (&self->entry, mapping.module, function->name,
                                           function->file, function->line),
                       function->file, line_number (given->line[i]->line), location });
  }
  if (location == CAL_NONE)
    location = add_unnamed (self, mapping.module);
  cal_index_map_intern (
      &self->ids, given->id, LOCATION,
      cal_entry_frame (&self->entry, given->address ? given->address - mapping.bias : 0, location));
}

static CalId
add_stack (Pprof *self, const CalPprof__Sample *given)
{
  CalRun *run = self->entry.run;
  CalId node
      = given->n_location_id ? CAL_NONE : cal_run_add_node (run, CAL_NONE, CAL_FRAME_NO_STACK);

  if (!cal_entry_allow_depth (&self->entry, given->n_location_id))
    return CAL_NONE;
  for (gsize i = given->n_location_id; i-- > 0;) {
    CalId frame = cal_index_map_find (&self->ids, given->location_id[i], LOCATION);

    if (frame == CAL_NONE) {
      damaged (self, _ ("a location is missing"));
      return CAL_NONE;
    }
    node = cal_run_add_node (run, node, frame);
  }
  return node;
}

static void
take_sample (Pprof *self, gconstpointer message)
{
  const CalPprof__Sample *given = message;
  CalId stack = add_stack (self, given);

  if (given->n_value != self->types->len)
    damaged (self, _ ("a sample has not one value for each type"));
  for (gsize i = 0; i < given->n_value && !self->entry.input->error; i++) {
    const Type *type = CAL_AT (self->types, Type, i);
    gint64 weight;

    if (given->value[i] < 0)
      cal_input_fail (self->entry.input, self->entry.offset,
                      _ ("a sample is negative, as in a difference of two profiles; import the two "
                         "and compare them"));
    else
      cal_entry_add_sample (
          &self->entry,
          (CalSample){ CAL_ABSENT,
                       __builtin_mul_overflow (given->value[i], type->scale, &weight) ? G_MAXINT64
                                                                                      : weight,
                       stack, self->thread, CAL_NO_CPU, type->metric });
  }
  self->entry.run->info->samples++;
}

void
cal_read_pprof (CalInput *input, CalRun *run)
{
  g_autoptr (GStringChunk) texts = g_string_chunk_new (1 << 16);
  g_autoptr (GPtrArray) strings = g_ptr_array_new ();
  g_autoptr (GArray) types = g_array_new (FALSE, FALSE, sizeof (Type));
  g_autoptr (GArray) mappings = g_array_new (FALSE, FALSE, sizeof (Mapping));
  g_autoptr (GArray) functions = g_array_new (FALSE, FALSE, sizeof (Function));
  Pprof self
      = { { run, input }, cal_input_peek_all (input), texts, strings, types, mappings, functions };

  read_outline (&self);
  read_messages (&self, SAMPLE_TYPE, &cal_pprof__value_type__descriptor, take_type);
  add_metrics (&self);
  read_messages (&self, MAPPING, &cal_pprof__mapping__descriptor, take_mapping);

  /* The first mapping is the program's. */
  CalId program = mappings->len ? CAL_AT (mappings, Mapping, 0)->module
                                : cal_entry_module (&self.entry, NULL);
  self.thread = cal_entry_add_task (&self.entry, CAL_ABSENT,
                                    CAL_AT (run->modules, CalModule, program)->name);
  read_messages (&self, FUNCTION, &cal_pprof__function__descriptor, take_function);
  read_messages (&self, LOCATION, &cal_pprof__location__descriptor, take_location);
  read_messages (&self, SAMPLE, &cal_pprof__sample__descriptor, take_sample);
  if (self.lacks_names && cal_input_check (input))
    g_ptr_array_unref (
        cal_run_rename (run, cal_import_search (input->options), input->options->keep_source));
  cal_index_map_clear (&self.ids);
  cal_entry_clear (&self.entry);
}
