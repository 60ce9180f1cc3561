#include "formats/import/perf-header.h"

#include "formats/import/bounds.h"
#include "symbols/elf-file.h"

#include <glib/gi18n.h>

enum {
  FEATURE_BUILD_ID = 2,
  FEATURE_HOST,
  FEATURE_RELEASE,
  FEATURE_ARCHITECTURE = 6,
  FEATURE_CPUS,
  FEATURE_PROCESSOR,
  FEATURE_COMMAND = 11,
  FEATURE_EVENTS,
  FEATURE_FOLDER = 24,
  FEATURE_CAPABILITIES = 28,
  FEATURE_CLOCK,
};

#define BUILD_ID_HAS_SIZE (1 << 15)
#define BUILD_ID_ROOM 20
#define UPDATE_NAME 2
#define USUAL_BRANCH_DEPTH 32

static void
event_free (gpointer event)
{
  g_free (((CalPerfEvent *)event)->name);
  g_free (event);
}

void
cal_perf_header_init (CalPerfHeader *self, CalInput *input, CalRunInfo *info)
{
  *self = (CalPerfHeader){
    input,
    info,
    g_ptr_array_new_with_free_func (event_free),
    .build_ids = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
    .branch_depth = USUAL_BRANCH_DEPTH,
  };
}

void
cal_perf_header_clear (CalPerfHeader *self)
{
  g_ptr_array_unref (self->events);
  g_hash_table_unref (self->build_ids);
  cal_index_map_clear (&self->event_ids);
}

gboolean
cal_perf_header_add_event (CalPerfHeader *self, CalCursor attributes, CalCursor ids, guint64 offset)
{
  if (attributes.failed || ids.failed || cal_cursor_left (&attributes) < PERF_ATTR_SIZE_VER0)
    return cal_input_fail (self->input, offset,
                           _ ("the description of an event is damaged or cut off"));
  if (self->events->len == CAL_MAX_EVENTS)
    return cal_input_fail (self->input, offset, _ ("it has more events than the limit of 1,024"));

  CalPerfEvent *event = g_new0 (CalPerfEvent, 1);
  memcpy (&event->attr, attributes.at, MIN (cal_cursor_left (&attributes), sizeof event->attr));
  event->metric = CAL_NONE;
  while (cal_cursor_left (&ids) >= sizeof (guint64))
    cal_index_map_intern (&self->event_ids, cal_cursor_unsigned (&ids, 8), 0, self->events->len);
  g_ptr_array_add (self->events, event);
  return TRUE;
}

CalPerfEvent *
cal_perf_header_find_event (const CalPerfHeader *self, guint64 id)
{
  CalId index = cal_index_map_find (&self->event_ids, id, 0);

  return index == CAL_NONE ? NULL : self->events->pdata[index];
}

/* A text in a field that may be full or padded. NULL if it is empty. */
static char *
field_text (CalCursor field)
{
  return cal_cursor_left (&field) > 0 && *field.at
             ? g_strndup ((const char *)field.at, cal_cursor_left (&field))
             : NULL;
}

static char *
read_text (CalCursor *data)
{
  return field_text (cal_cursor_take (data, cal_cursor_unsigned (data, 4)));
}

static void
read_fact (CalCursor data, char **fact)
{
  g_autofree char *text = read_text (&data);

  cal_set_text (fact, text);
}

static void
set_name (CalPerfEvent *event, char *name)
{
  if (event && name) {
    g_free (event->name);
    event->name = name;
  } else {
    g_free (name);
  }
}

static void
read_event_names (CalPerfHeader *self, CalCursor data)
{
  guint count = cal_cursor_unsigned (&data, 4), attribute_size = cal_cursor_unsigned (&data, 4);

  for (guint i = 0; i < MIN (count, self->events->len) && !data.failed; i++) {
    cal_cursor_take (&data, attribute_size);

    guint64 n_ids = cal_cursor_unsigned (&data, 4);
    char *name = read_text (&data);
    CalCursor ids = cal_cursor_take (&data, n_ids * 8);
    CalPerfEvent *event = cal_perf_header_find_event (self, cal_cursor_unsigned (&ids, 8));

    set_name (event ? event : self->events->pdata[i], name);
  }
}

static void
read_command (CalPerfHeader *self, CalCursor data)
{
  g_autoptr (GPtrArray) words = g_ptr_array_new_with_free_func (g_free);

  for (guint count = cal_cursor_unsigned (&data, 4); count > 0 && !data.failed; count--) {
    char *word = read_text (&data);

    g_ptr_array_add (words, word ? word : g_strdup (""));
  }
  g_ptr_array_add (words, NULL);

  g_autofree char *command = cal_format_command ((const char *const *)words->pdata);
  cal_set_text (&self->info->command, *command && !data.failed ? command : NULL);
}

static void
read_capabilities (CalPerfHeader *self, CalCursor data)
{
  for (guint count = cal_cursor_unsigned (&data, 4); count > 0 && !data.failed; count--) {
    g_autofree char *name = read_text (&data), *value = read_text (&data);
    guint64 depth;

    if (value && g_strcmp0 (name, "branches") == 0
        && g_ascii_string_to_unsigned (value, 10, 1, G_MAXINT, &depth, NULL))
      self->branch_depth = depth;
  }
}

void
cal_perf_header_take_build_ids (CalPerfHeader *self, CalCursor records)
{
  while (cal_cursor_left (&records) > 0) {
    cal_cursor_take (&records, 4);

    guint misc = cal_cursor_unsigned (&records, 2);
    CalCursor record = cal_cursor_take (&records, cal_cursor_unsigned (&records, 2)
                                                      - sizeof (struct perf_event_header));
    CalCursor id = cal_cursor_from (record, 4);
    CalCursor rest = cal_cursor_from (id, BUILD_ID_ROOM);
    guint size = cal_cursor_unsigned (&rest, 4) & 0xff;
    char *path = field_text (rest);

    /* Old files pad the 16 and 8 bytes of shorter ids with zeros. */
    if (path && !(misc & BUILD_ID_HAS_SIZE))
      for (size = BUILD_ID_ROOM; size > 8 && memcmp (id.at + size - 4, "\0\0\0", 4) == 0;)
        size -= 4;
    if (path)
      g_hash_table_insert (self->build_ids, path,
                           cal_build_id_text (cal_cursor_take (&id, MIN (size, BUILD_ID_ROOM))));
  }
}

gboolean
cal_perf_feature_is_wanted (guint feature)
{
  return (feature >= FEATURE_BUILD_ID && feature <= FEATURE_EVENTS) || feature == FEATURE_FOLDER
         || feature == FEATURE_CAPABILITIES || feature == FEATURE_CLOCK;
}

void
cal_perf_header_take_feature (CalPerfHeader *self, guint64 feature, CalCursor data)
{
  switch (feature) {
  case FEATURE_BUILD_ID:
    cal_perf_header_take_build_ids (self, data);
    break;
  case FEATURE_HOST:
    read_fact (data, &self->info->host);
    break;
  case FEATURE_RELEASE:
    read_fact (data, &self->info->kernel);
    break;
  case FEATURE_ARCHITECTURE:
    read_fact (data, &self->info->architecture);
    break;
  case FEATURE_PROCESSOR:
    read_fact (data, &self->info->processor);
    break;
  case FEATURE_CPUS:
    data = cal_cursor_from (data, 4);
    self->info->cpus
        = cal_cursor_left (&data) >= 4 ? (gint64)cal_cursor_unsigned (&data, 4) : CAL_ABSENT;
    break;
  case FEATURE_COMMAND:
    read_command (self, data);
    break;
  case FEATURE_EVENTS:
    read_event_names (self, data);
    break;
  case FEATURE_FOLDER:
    self->is_one_of_several_files = TRUE;
    break;
  case FEATURE_CAPABILITIES:
    read_capabilities (self, data);
    break;
  case FEATURE_CLOCK:
    data = cal_cursor_from (data, 8);
    self->day_time = cal_cursor_unsigned (&data, 8) % CAL_MAX_TOTAL;
    self->clock_time = cal_cursor_unsigned (&data, 8) % CAL_MAX_TOTAL;
    break;
  default:
    break;
  }
}

void
cal_perf_header_take_update (CalPerfHeader *self, CalCursor body)
{
  guint64 kind = cal_cursor_unsigned (&body, 8), id = cal_cursor_unsigned (&body, 8);

  if (kind == UPDATE_NAME)
    set_name (cal_perf_header_find_event (self, id), field_text (body));
}

void
cal_perf_header_take_event_type (CalPerfHeader *self, CalCursor body)
{
  guint64 config = cal_cursor_unsigned (&body, 8);

  /* It does not say of which PMU, so only an event that has no name of its own takes it. */
  for (guint i = 0; i < self->events->len; i++) {
    CalPerfEvent *event = self->events->pdata[i];

    if (!event->name && event->attr.config == config && event->attr.type > PERF_TYPE_SOFTWARE)
      set_name (event, field_text (body));
  }
}

static char *
generic_name (const struct perf_event_attr *attr)
{
  static const char *const hardware[] = {
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches",
    "branch-misses",
    "bus-cycles",
    "stalled-cycles-frontend",
    "stalled-cycles-backend",
    "ref-cycles",
  };
  static const char *const software[] = {
    "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
    "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy",
  };
  guint32 low = attr->config; /* the upper half tells a hybrid processor's kinds of core apart */

  if (attr->type == PERF_TYPE_HARDWARE && low < G_N_ELEMENTS (hardware))
    return g_strdup (hardware[low]);
  if (attr->type == PERF_TYPE_SOFTWARE && attr->config < G_N_ELEMENTS (software))
    return g_strdup (software[attr->config]);
  if (attr->type == PERF_TYPE_RAW)
    return g_strdup_printf ("r%llx", attr->config);
  return g_strdup_printf ("pmu%u/config=0x%llx/", attr->type, attr->config);
}

char *
cal_perf_event_name (const CalPerfEvent *event)
{
  const struct perf_event_attr *attr = &event->attr;

  if (event->name)
    return g_strdup (event->name);

  g_autofree char *name = generic_name (attr);
  const char *scope = attr->exclude_kernel ? "u" : attr->exclude_user ? "k" : "";
  return g_strdup_printf ("%s%s%s%.*s", name, *scope || attr->precise_ip ? ":" : "", scope,
                          (int)attr->precise_ip, "ppp");
}
