#include "analyze/latency.h"

#include "analyze/columns.h"
#include "analyze/waits.h"

#include <glib/gi18n.h>
#include <math.h>

#define N_BUCKETS 9
#define FIRST_LIMIT 8u

enum {
  LOADS,
  LATENCY,
  MEAN,
  LONGEST,
  FIRST_BUCKET,
  FIRST_LEVEL = FIRST_BUCKET + N_BUCKETS,
};

typedef struct {
  CalKey key;
  CalId frame; /* of the first sample */
  gint64 loads, timed, latency, longest;
  gint64 buckets[N_BUCKETS], levels[CAL_N_MEMORY_LEVELS];
} Row;

static gboolean
is_load (const CalSubject *subject)
{
  return subject->latency > 0 || subject->level != CAL_MEMORY_UNKNOWN;
}

gboolean
cal_run_has_latency (const CalRun *run)
{
  for (CalId id = 0; id < run->subjects->len; id++)
    if (is_load (CAL_AT (run->subjects, CalSubject, id)))
      return TRUE;
  return FALSE;
}

/* At CAL_LEVEL_NONE, the id is the level of memory. */
static CalId
row_id (const CalRun *run, CalLevel level, CalId frame, const CalSubject *subject)
{
  CalId location = g_array_index (run->names->frame_locations, CalId, frame);

  switch (level) {
  case CAL_LEVEL_NONE:
    return subject->level;
  case CAL_LEVEL_OBJECT:
    return subject->object;
  case CAL_LEVEL_INSTRUCTION:
    return frame;
  case CAL_LEVEL_LINE:
    return cal_names_line_locations (run->names)[location];
  default:
    return cal_names_location (run->names, location)->function;
  }
}

static void
count_load (Row *row, const CalSubject *subject)
{
  row->loads++;
  row->levels[subject->level]++;
  if (subject->latency > 0) {
    row->timed++;
    row->latency += subject->latency;
    row->longest = MAX (row->longest, subject->latency);
    row->buckets[subject->latency < FIRST_LIMIT
                     ? 0
                     : MIN (g_bit_storage (subject->latency / FIRST_LIMIT), N_BUCKETS - 1)]++;
  }
}

static GArray *
gather (CalView *view, CalLevel level, Row *all)
{
  const CalRun *run = view->run;
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (Row));
  g_auto (CalIndexMap) ids = { 0 };

  for (guint i = 0; i < run->samples.subject->len; i++) {
    const CalSubject *subject
        = CAL_AT (run->subjects, CalSubject, g_array_index (run->samples.subject, CalId, i));

    if (!is_load (subject))
      continue;

    CalSample sample = cal_run_sample (run, i);
    if (!cal_view_admits (view, &sample))
      continue;

    CalId frame = CAL_AT (run->nodes, CalNode, sample.stack)->frame;
    CalKey key = CAL_KEY (level, row_id (run, level, frame, subject));
    CalId id = cal_index_map_intern (&ids, key, 0, rows->len);

    if (id == rows->len)
      g_array_append_vals (rows, &(Row){ key, frame }, 1);
    count_load (CAL_AT (rows, Row, id), subject);
    count_load (all, subject);
  }
  return rows;
}

static gint64
per_run (const CalTable *table, gint64 sum)
{
  return (sum + table->run->mean_of / 2) / table->run->mean_of;
}

static void
add_figure_columns (CalTable *table, const Row *all, gboolean with_levels)
{
  const CalColumn figures[] = {
    { "loads", _ ("Loads"), CAL_COLUMN_QUANTITY, _ ("Sampled loads") },
    { "latency", _ ("Latency"), CAL_COLUMN_QUANTITY, _ ("The cycles that they took in all"),
      .whole = per_run (table, all->latency) },
    { "mean", _ ("Mean"), CAL_COLUMN_REAL, _ ("Cycles for each load") },
    { "longest", _ ("Longest"), CAL_COLUMN_QUANTITY },
  };

  cal_table_add_columns (table, figures, G_N_ELEMENTS (figures));
  for (guint i = 0; i < N_BUCKETS; i++) {
    gboolean is_last = i == N_BUCKETS - 1;
    guint limit = FIRST_LIMIT << (i - is_last);

    cal_table_add_column (
        table,
        (CalColumn){
            cal_table_take (table, g_strdup_printf ("%s_%u", is_last ? "from" : "under", limit)),
            cal_table_take (table, g_strdup_printf ("%s%u", is_last ? "≥" : "<", limit)),
            CAL_COLUMN_QUANTITY,
            _ ("Loads that took this many cycles, and more than those to the left"),
            all->buckets[i] ? CAL_AUDIENCE_ALL : CAL_AUDIENCE_SCRIPTS,
        });
  }
  for (guint i = 1; with_levels && i < CAL_N_MEMORY_LEVELS; i++)
    cal_table_add_column (table,
                          (CalColumn){ cal_memory_level_names[i], cal_memory_level_title (i),
                                       CAL_COLUMN_QUANTITY, _ ("Loads that this level served"),
                                       all->levels[i] ? CAL_AUDIENCE_ALL : CAL_AUDIENCE_SCRIPTS });
}

static void
set_figures (CalTable *table, guint row, guint first, const Row *sums, gboolean with_levels)
{
  cal_table_cell (table, row, first + LOADS)->number = per_run (table, sums->loads);
  if (sums->timed > 0) {
    cal_table_cell (table, row, first + LATENCY)->number = per_run (table, sums->latency);
    cal_table_cell (table, row, first + MEAN)->real
        = round (10.0 * sums->latency / sums->timed) / 10;
    cal_table_cell (table, row, first + LONGEST)->number = sums->longest;
    for (guint i = 0; i < N_BUCKETS; i++)
      cal_table_cell (table, row, first + FIRST_BUCKET + i)->number
          = per_run (table, sums->buckets[i]);
  }
  if (with_levels && sums->levels[CAL_MEMORY_UNKNOWN] < sums->loads)
    for (guint i = 1; i < CAL_N_MEMORY_LEVELS; i++)
      cal_table_cell (table, row, first + FIRST_LEVEL + i - 1)->number
          = per_run (table, sums->levels[i]);
}

static void
set_code (CalTable *table, guint row, CalLevel level, CalId frame_id, guint module)
{
  const CalNames *names = table->run->names;
  const CalLocation *location
      = cal_names_location (names, g_array_index (names->frame_locations, CalId, frame_id));

  cal_set_function (table, row, 0, module, location->function);
  if (level >= CAL_LEVEL_LINE) {
    cal_table_cell (table, row, module + 1)->text = cal_names_file (names, location->file);
    cal_table_cell (table, row, module + 2)->number = cal_line_cell (location->line);
  }
  if (level == CAL_LEVEL_INSTRUCTION)
    cal_table_cell (table, row, module + 3)->number
        = CAL_AT (table->run->frames, CalFrame, frame_id)->address;
}

static CalTable *
new_table (CalRun *run, CalLevel level)
{
  CalTable *table;

  switch (level) {
  case CAL_LEVEL_NONE:
    table = cal_table_new (run, "memory_levels", _ ("Load latency by level"));
    cal_table_add_column (table, (CalColumn){ "level", "", .audience = CAL_AUDIENCE_SCRIPTS });
    cal_table_add_column (table,
                          (CalColumn){ "level", _ ("Served by"), .audience = CAL_AUDIENCE_PEOPLE });
    return table;
  case CAL_LEVEL_OBJECT:
    table = cal_table_new (run, "data_latency", _ ("Load latency by data"));
    cal_table_add_column (table, (CalColumn){ "object", _ ("Variable or region") });
    return table;
  case CAL_LEVEL_INSTRUCTION:
    table = cal_table_new (run, "instruction_latency", _ ("Load latency by instruction"));
    break;
  case CAL_LEVEL_LINE:
    table = cal_table_new (run, "line_latency", _ ("Load latency by line"));
    break;
  default:
    table = cal_table_new (run, "latency", _ ("Load latency by function"));
  }
  cal_add_column (table, CAL_SHOW_FUNCTION);
  return table;
}

CalTable *
cal_view_latency (CalView *view, CalLevel level)
{
  CalTable *table = new_table (view->run, level);
  Row all = { 0 };
  g_autoptr (GArray) rows = gather (view, level, &all);
  gboolean is_code = level != CAL_LEVEL_NONE && level != CAL_LEVEL_OBJECT;
  guint first = table->n_columns;

  add_figure_columns (table, &all, level != CAL_LEVEL_NONE);

  guint module = is_code ? cal_add_column (table, CAL_SHOW_MODULE) : CAL_NONE;
  if (is_code && level >= CAL_LEVEL_LINE) {
    cal_add_column (table, CAL_SHOW_FILE);
    cal_add_column (table, CAL_SHOW_LINE);
  }
  if (level == CAL_LEVEL_INSTRUCTION)
    cal_table_add_column (table, (CalColumn){ "address", _ ("Address"), CAL_COLUMN_ADDRESS });

  for (guint i = 0; i < rows->len; i++) {
    const Row *sums = CAL_AT (rows, Row, i);
    CalId id = CAL_KEY_ID (sums->key);
    guint row = cal_table_add_row (table, level == CAL_LEVEL_NONE ? 0 : sums->key);

    set_figures (table, row, first, sums, level != CAL_LEVEL_NONE);
    if (is_code) {
      set_code (table, row, level, sums->frame, module);
    } else if (level == CAL_LEVEL_OBJECT) {
      cal_table_cell (table, row, 0)->text
          = cal_table_take (table, cal_object_title (CAL_AT (view->run->objects, CalObject, id)));
    } else {
      cal_table_cell (table, row, 0)->text = cal_memory_level_names[id];
      cal_table_cell (table, row, 1)->text = cal_memory_level_title (id);
    }
  }
  if (rows->len == 0)
    table->note = _ ("No sample has a load's latency or level.");
  return cal_heaviest_first (cal_heaviest_first (table, first + LOADS), first + LATENCY);
}

CalTable *
cal_view_memory_levels (CalView *view)
{
  return cal_view_latency (view, CAL_LEVEL_NONE);
}
