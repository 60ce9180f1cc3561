#include "formats/export/exporters.h"
#include "formats/profile.pb-c.h"

#include <libdeflate.h>

/* Protocol buffers that follow each other are one message with all their fields, so each part is
 * packed as a profile of its own, and none is kept. */

#define COMPRESSION_LEVEL 4

typedef struct {
  GString *out;
  const CalRun *run;
  const CalStacks *stacks;
  GPtrArray *strings; /* borrowed */
  GHashTable *string_ids;
  guint8 *has_step, *has_function, *has_module;
} Writer;

static gint64
text (Writer *self, const char *string)
{
  gpointer id = string && *string ? g_hash_table_lookup (self->string_ids, string) : NULL;

  if (id || !string || !*string)
    return GPOINTER_TO_UINT (id);
  g_hash_table_insert (self->string_ids, (gpointer)string, GUINT_TO_POINTER (self->strings->len));
  g_ptr_array_add (self->strings, (gpointer)string);
  return self->strings->len - 1;
}

static void
put (Writer *self, CalPprof__Profile part)
{
  gsize start = self->out->len;

  part.base.descriptor = &cal_pprof__profile__descriptor;
  g_string_set_size (self->out, start + cal_pprof__profile__get_packed_size (&part));
  cal_pprof__profile__pack (&part, (guint8 *)self->out->str + start);
}

static void
write_type (Writer *self, const CalMetric *metric)
{
  CalPprof__ValueType type = CAL_PPROF__VALUE_TYPE__INIT, *one = &type;

  type.type = text (self, metric->name);
  type.unit = text (self, metric->unit == CAL_UNIT_NANOSECONDS ? "nanoseconds"
                          : metric->unit == CAL_UNIT_BYTES     ? "bytes"
                                                               : "count");
  put (self, (CalPprof__Profile){ .n_sample_type = 1, .sample_type = &one });
}

/* The flags keep pprof from looking for names of its own. */
static void
write_mapping (Writer *self, CalId module)
{
  CalPprof__Mapping mapping = CAL_PPROF__MAPPING__INIT, *one = &mapping;

  mapping.id = module + 1;
  mapping.memory_limit = G_MAXUINT64;
  mapping.filename = text (self, cal_module_path (self->run, module));
  mapping.build_id = text (self, CAL_AT (self->run->modules, CalModule, module)->build_id);
  mapping.has_functions = mapping.has_filenames = mapping.has_line_numbers
      = mapping.has_inline_frames = TRUE;
  put (self, (CalPprof__Profile){ .n_mapping = 1, .mapping = &one });
}

/* pprof shortens a name that is the same as its system name, which would join overloads. */
static void
write_function (Writer *self, CalId id)
{
  const CalFunction *given = cal_names_function (self->run->names, id);
  CalPprof__Function function = CAL_PPROF__FUNCTION__INIT, *one = &function;

  function.id = id + 1;
  function.name = text (self, given->name);
  function.filename = text (self, cal_names_file (self->run->names, given->file));
  function.start_line = given->line;
  put (self, (CalPprof__Profile){ .n_function = 1, .function = &one });
}

static void
write_location (Writer *self, CalId first)
{
  const CalStep *outer = cal_stacks_step (self->stacks, first);
  CalPprof__Location location = CAL_PPROF__LOCATION__INIT, *one = &location;
  guint count = outer->last - first + 1;
  g_autofree CalPprof__Line *lines = g_new (CalPprof__Line, count);
  g_autofree CalPprof__Line **pointers = g_new (CalPprof__Line *, count);
  CalId module = cal_names_function (self->run->names, outer->function)->module;

  for (guint i = 0; i < count; i++) {
    const CalStep *step = cal_stacks_step (self->stacks, outer->last - i);
    const CalLocation *place = cal_names_location (self->run->names, step->location);
    CalId file = cal_names_function (self->run->names, step->function)->file;

    cal_pprof__line__init (pointers[i] = &lines[i]);
    lines[i].function_id = step->function + 1;

    /* A line belongs to its function's file, so one of another file cannot be told. */
    lines[i].line = g_strcmp0 (cal_names_file (self->run->names, place->file),
                               cal_names_file (self->run->names, file))
                            == 0
                        ? place->line
                        : 0;
    self->has_function[step->function] = TRUE;
  }
  self->has_module[module] = TRUE;
  location.id = first + 1;
  location.mapping_id = module + 1;
  location.address = CAL_AT (self->run->frames, CalFrame, outer->frame)->address;
  location.n_line = count;
  location.line = pointers;
  put (self, (CalPprof__Profile){ .n_location = 1, .location = &one });
}

static void
write_samples (Writer *self, CalMetricRange metrics)
{
  const CalStacks *stacks = self->stacks;
  g_autoptr (GArray) path = g_array_new (FALSE, FALSE, sizeof (guint64));
  g_autofree gint64 *values = g_new (gint64, metrics.end - metrics.first);
  CalPprof__Sample sample = CAL_PPROF__SAMPLE__INIT, *one = &sample;

  for (CalId leaf = 0; leaf < stacks->n_nodes; leaf++) {
    gboolean has_value = FALSE;

    for (CalId metric = metrics.first; metric < metrics.end; metric++) {
      values[metric - metrics.first] = cal_stacks_self (stacks, metric, leaf);
      has_value |= values[metric - metrics.first] != 0;
    }
    if (!has_value)
      continue;
    g_array_set_size (path, 0);
    for (CalId node = leaf; node != CAL_NONE; node = stacks->nodes[node].parent) {
      g_array_append_vals (path, &(guint64){ stacks->nodes[node].step + 1 }, 1);
      self->has_step[stacks->nodes[node].step] = TRUE;
    }
    sample.n_location_id = path->len;
    sample.location_id = (guint64 *)path->data;
    sample.n_value = metrics.end - metrics.first;
    sample.value = values;
    put (self, (CalPprof__Profile){ .n_sample = 1, .sample = &one });
  }
}

static void
write_code (Writer *self)
{
  const CalRun *run = self->run;

  for (CalId step = 0; step < self->stacks->steps->len; step++)
    if (self->has_step[step])
      write_location (self, step);
  for (CalId id = 0; id < run->names->functions->len; id++)
    if (self->has_function[id])
      write_function (self, id);

  /* The first mapping is taken for the program. */
  for (int wants_program = TRUE; wants_program >= FALSE; wants_program--)
    for (CalId id = 0; id < run->modules->len; id++)
      if (self->has_module[id]
          && (CAL_AT (run->modules, CalModule, id)->kind == CAL_MODULE_PROGRAM) == wants_program)
        write_mapping (self, id);
}

static void
compress (GString *out, const GString *plain)
{
  struct libdeflate_compressor *compressor = libdeflate_alloc_compressor (COMPRESSION_LEVEL);

  g_string_set_size (out, libdeflate_gzip_compress_bound (compressor, plain->len));
  g_string_set_size (
      out, libdeflate_gzip_compress (compressor, plain->str, plain->len, out->str, out->len));
  libdeflate_free_compressor (compressor);
}

void
cal_write_pprof (GString *out, CalView *view, CalMetricRange metrics)
{
  const CalRun *run = view->run;
  g_autoptr (GString) plain = g_string_new (NULL);
  g_autoptr (GPtrArray) strings = g_ptr_array_new ();
  g_autoptr (GHashTable) string_ids = g_hash_table_new (g_str_hash, g_str_equal);
  g_autofree guint8 *has_step = g_new0 (guint8, view->stacks->steps->len);
  g_autofree guint8 *has_function = g_new0 (guint8, run->names->functions->len);
  g_autofree guint8 *has_module = g_new0 (guint8, run->modules->len);
  Writer self
      = { plain, run, view->stacks, strings, string_ids, has_step, has_function, has_module };

  g_ptr_array_add (strings, (gpointer) "");
  for (CalId metric = metrics.first; metric < metrics.end; metric++)
    write_type (&self, CAL_AT (run->metrics, CalMetric, metric));
  write_samples (&self, metrics);
  write_code (&self);

  gint64 first_type = text (&self, CAL_AT (run->metrics, CalMetric, metrics.first)->name);
  put (&self, (CalPprof__Profile){ .n_string_table = strings->len,
                                   .string_table = (char **)strings->pdata,
                                   .time_nanos = MAX (run->info->started, 0),
                                   .duration_nanos = MAX (run->info->wall, 0),
                                   .default_sample_type = first_type });
  compress (out, plain);
}
