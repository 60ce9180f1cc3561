#include "analyze/waits.h"

#include "analyze/columns.h"

#include <glib/gi18n.h>

gboolean
cal_run_has_waits (const CalRun *run)
{
  return cal_run_find_metric (run, "blocked") != CAL_NONE;
}

gboolean
cal_run_has_data_objects (const CalRun *run)
{
  for (CalId id = 0; id < run->objects->len; id++)
    if (CAL_AT (run->objects, CalObject, id)->kind >= CAL_FIRST_DATA_KIND)
      return TRUE;
  return FALSE;
}

char *
cal_object_title (const CalObject *object)
{
  return g_strjoin ("@", cal_object_kind_names[object->kind], object->name, NULL);
}

char *
cal_thread_title (const CalThread *thread)
{
  return thread->tid == CAL_ABSENT ? g_strdup (thread->name)
                                   : g_strdup_printf ("%s (%ld)", thread->name, (long)thread->tid);
}

static CalId
frame_location (const CalRun *run, CalId node)
{
  return g_array_index (run->names->frame_locations, CalId,
                        CAL_AT (run->nodes, CalNode, node)->frame);
}

static CalId
find_own_place (const CalRun *run, CalId stack, gboolean needs_line)
{
  for (CalId node = stack; node != CAL_NONE; node = CAL_AT (run->nodes, CalNode, node)->parent)
    for (CalId id = frame_location (run, node); id != CAL_NONE;
         id = cal_names_location (run->names, id)->inlined_into) {
      const CalLocation *location = cal_names_location (run->names, id);

      if ((location->line || !needs_line) && cal_function_is_mine (run, location->function))
        return cal_names_line_locations (run->names)[id];
    }
  return CAL_NONE;
}

/* Only its lack of lines tells a statically linked C library from the program. */
static CalId
find_place (const CalRun *run, CalId stack)
{
  CalId place = find_own_place (run, stack, TRUE);

  if (place == CAL_NONE)
    place = find_own_place (run, stack, FALSE);
  return place != CAL_NONE || stack == CAL_NONE
             ? place
             : cal_names_line_locations (run->names)[frame_location (run, stack)];
}

/* The blocked time of one stack and thread, waiting on one subject. */
typedef struct {
  CalId subject, stack, thread;
  gint64 blocked;
} Wait;

static int
longest_first (gconstpointer a, gconstpointer b)
{
  gint64 left = ((const Wait *)a)->blocked, right = ((const Wait *)b)->blocked;

  return (left < right) - (left > right);
}

static GArray *
gather_waits (const CalView *view, CalId metric)
{
  const CalSamples *samples = &view->run->samples;
  GArray *waits = g_array_new (FALSE, FALSE, sizeof (Wait));
  g_auto (CalIndexMap) ids = { 0 };

  for (guint i = 0; i < samples->time->len; i++) {
    if (g_array_index (samples->metric, guint16, i) != metric)
      continue;

    CalSample sample = cal_run_sample (view->run, i);
    if (sample.subject == CAL_NO_SUBJECT || !cal_view_admits (view, &sample))
      continue;

    CalId id = cal_index_map_intern (&ids, cal_id_pair (sample.subject, sample.stack),
                                     sample.thread, waits->len);
    if (id == waits->len)
      g_array_append_vals (waits, &(Wait){ sample.subject, sample.stack, sample.thread }, 1);
    CAL_AT (waits, Wait, id)->blocked += sample.weight;
  }
  g_array_sort (waits, longest_first);
  return waits;
}

static guint
add_blocked_column (CalTable *table, const CalView *view, CalId metric)
{
  return cal_table_add_column (
      table, (CalColumn){ "blocked", _ ("Blocked"), CAL_COLUMN_QUANTITY,
                          _ ("The time that threads spent waiting, added up over the threads"),
                          .unit = CAL_UNIT_NANOSECONDS,
                          .whole = metric == CAL_NONE ? 0 : cal_view_total (view, metric) });
}

static guint
add_object_columns (CalTable *table, const char *title)
{
  cal_table_add_column (table, (CalColumn){ "object", title });
  return cal_table_add_column (table, (CalColumn){ "kind", "", .audience = CAL_AUDIENCE_SCRIPTS })
         - 1;
}

static guint
add_object_row (CalTable *table, CalId id)
{
  const CalObject *object = CAL_AT (table->run->objects, CalObject, id);
  guint row = cal_table_add_row (table, CAL_KEY (CAL_LEVEL_OBJECT, id));

  cal_table_cell (table, row, 0)->text = cal_table_take (table, cal_object_title (object));
  cal_table_cell (table, row, 1)->text = cal_object_kind_names[object->kind];
  return row;
}

static guint
add_place_columns (CalTable *table, const char *title)
{
  guint first = cal_add_column (table, CAL_SHOW_FUNCTION);

  table->columns[first].title = title;
  cal_add_column (table, CAL_SHOW_FILE);
  cal_add_column (table, CAL_SHOW_LINE);
  cal_add_internal_column (table, "place");
  return first;
}

static void
set_place (CalTable *table, guint row, guint first_column, CalId place)
{
  const CalNames *names = table->run->names;

  if (place != CAL_NONE) {
    const CalLocation *location = cal_names_location (names, place);

    cal_table_cell (table, row, first_column)->text
        = cal_names_function (names, location->function)->name;
    cal_table_cell (table, row, first_column + 1)->text = cal_names_file (names, location->file);
    cal_table_cell (table, row, first_column + 2)->number = cal_line_cell (location->line);
    cal_table_cell (table, row, first_column + 3)->number = place;
  }
}

typedef struct {
  gint64 blocked, idle, n_threads;
  CalId place;
  gint64 at_place;
} ObjectSum;

/* Adds to the sum that a pair of numbers stands for, and returns it. */
static gint64
add_up (CalIndexMap *ids, GArray *sums, guint64 wide, guint32 narrow, gint64 amount)
{
  CalId id = cal_index_map_intern (ids, wide, narrow, sums->len);

  g_array_set_size (sums, MAX (sums->len, id + 1));
  return g_array_index (sums, gint64, id) += amount;
}

static ObjectSum *
sum_objects (const CalView *view, const GArray *waits)
{
  const CalRun *run = view->run;
  ObjectSum *objects = g_new0 (ObjectSum, run->objects->len);
  g_autoptr (GArray) sums = g_array_new (FALSE, TRUE, sizeof (gint64));
  g_auto (CalIndexMap) threads = { 0 };
  g_auto (CalIndexMap) places = { 0 };

  for (guint i = 0; i < waits->len; i++) {
    const Wait *wait = CAL_AT (waits, Wait, i);
    CalId id = CAL_AT (run->subjects, CalSubject, wait->subject)->object;
    CalId place = find_place (run, wait->stack);
    ObjectSum *object = &objects[id];
    gint64 at_place = add_up (&places, sums, id, place, wait->blocked);

    object->blocked += wait->blocked;
    object->idle += cal_view_is_idle (view, id, wait->thread) ? wait->blocked : 0;
    object->n_threads += add_up (&threads, sums, id, wait->thread, 1) == 1;
    if (at_place > object->at_place) {
      object->at_place = at_place;
      object->place = place;
    }
  }
  return objects;
}

CalTable *
cal_view_waits (CalView *view)
{
  CalId metric = cal_run_find_metric (view->run, "blocked");
  g_autoptr (GArray) waits = gather_waits (view, metric);
  g_autofree ObjectSum *objects = sum_objects (view, waits);
  CalTable *table = cal_table_new (view->run, "waits", _ ("Waits"));

  add_object_columns (table, _ ("Waiting for"));

  guint blocked = add_blocked_column (table, view, metric);
  guint threads
      = cal_table_add_column (table, (CalColumn){ "threads", _ ("Threads"), CAL_COLUMN_QUANTITY,
                                                  _ ("How many threads waited for it") });
  guint idle = cal_table_add_column (
      table, (CalColumn){ "idle", "", CAL_COLUMN_INTEGER, .audience = CAL_AUDIENCE_SCRIPTS });
  guint shown_idle = cal_table_add_column (
      table,
      (CalColumn){ "idle", _ ("Idle"), CAL_COLUMN_TEXT,
                   _ ("A worker with nothing to do, or a thread that waits for the work of others"),
                   CAL_AUDIENCE_PEOPLE });
  guint place = add_place_columns (table, _ ("Waiter in"));

  for (CalId id = 0; id < view->run->objects->len; id++) {
    if (objects[id].blocked == 0)
      continue;

    guint row = add_object_row (table, id);
    gboolean is_idle = objects[id].idle > objects[id].blocked / 2;

    cal_table_cell (table, row, blocked)->number = objects[id].blocked;
    cal_table_cell (table, row, threads)->number = objects[id].n_threads;
    cal_table_cell (table, row, idle)->number = is_idle;
    cal_table_cell (table, row, shown_idle)->text = is_idle ? _ ("idle") : NULL;
    set_place (table, row, place, objects[id].place);
  }

  g_autoptr (GArray) order = cal_table_order (cal_heaviest_first (table, blocked), idle, FALSE);
  cal_table_reorder (table, (const guint *)order->data);
  if (table->n_rows == 0 && metric != CAL_NONE)
    table->note = _ ("No thread was blocked.");
  return table;
}

CalTable *
cal_waits_select (CalTable *waits, gboolean idle, guint limit, gint64 *blocked)
{
  guint idle_column = cal_table_find_column (waits, "idle", NULL);
  guint blocked_column = cal_table_find_column (waits, "blocked", NULL);
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (guint));
  gint64 sum = 0;

  for (guint row = 0; row < waits->n_rows; row++)
    if (cal_table_cell (waits, row, idle_column)->number == idle) {
      g_array_append_val (rows, row);
      sum += cal_table_cell (waits, row, blocked_column)->number;
    }
  if (blocked)
    *blocked = sum;
  return cal_table_select (waits, (const guint *)rows->data, MIN (rows->len, limit));
}

static guint
add_holder_columns (CalTable *table)
{
  guint holder = cal_table_add_column (table, (CalColumn){ "holder", _ ("Held by"), CAL_COLUMN_TEXT,
                                                           _ ("The thread that had the lock") });

  cal_table_add_column (table, (CalColumn){ "holder_function", _ ("Holder in"), CAL_COLUMN_FUNCTION,
                                            _ ("What the holder was doing meanwhile") });
  cal_table_add_column (table, (CalColumn){ "holder_file", _ ("File"), CAL_COLUMN_PATH });
  cal_table_add_column (table, (CalColumn){ "holder_line", _ ("Line"), CAL_COLUMN_INTEGER });
  cal_add_internal_column (table, "holder_place");
  cal_add_internal_column (table, "stack");
  cal_add_internal_column (table, "holder_stack");
  return holder;
}

static void
set_holder (CalTable *table, guint row, guint first_column, const Wait *wait)
{
  const CalRun *run = table->run;
  const CalSubject *subject = CAL_AT (run->subjects, CalSubject, wait->subject);

  if (subject->holder != CAL_NONE) {
    const CalThread *thread = CAL_AT (run->threads, CalThread, subject->holder);

    cal_table_cell (table, row, first_column)->text
        = cal_table_take (table, cal_thread_title (thread));
  }
  set_place (table, row, first_column + 1, find_place (run, subject->holder_stack));
  cal_table_cell (table, row, first_column + 5)->number = wait->stack;
  if (subject->holder_stack != CAL_NONE)
    cal_table_cell (table, row, first_column + 6)->number = subject->holder_stack;
}

CalTable *
cal_view_wait_places (CalView *view, CalId object)
{
  const CalRun *run = view->run;
  CalId metric = cal_run_find_metric (run, "blocked");
  g_autoptr (GArray) waits = gather_waits (view, metric);
  CalTable *table = cal_table_new (view->run, "holders", _ ("Locks and their holders"));
  g_auto (CalIndexMap) holdings = { 0 };
  g_auto (CalIndexMap) rows = { 0 };

  add_object_columns (table, _ ("Waiting for"));

  guint blocked = add_blocked_column (table, view, metric);
  guint place_column = add_place_columns (table, _ ("Waiter in"));
  guint holder = add_holder_columns (table);

  for (guint i = 0; i < waits->len; i++) {
    const Wait *wait = CAL_AT (waits, Wait, i);
    const CalSubject *subject = CAL_AT (run->subjects, CalSubject, wait->subject);

    if (object == CAL_NONE ? subject->holder == CAL_NONE : subject->object != object)
      continue;

    CalId place = find_place (run, wait->stack);
    CalId holding = cal_index_map_intern (&holdings, subject->holder,
                                          find_place (run, subject->holder_stack), holdings.used);
    guint row = cal_index_map_intern (&rows, cal_id_pair (subject->object, place), holding,
                                      table->n_rows);

    if (row == table->n_rows) {
      add_object_row (table, subject->object);
      cal_table_cell (table, row, blocked)->number = 0;
      set_place (table, row, place_column, place);
      set_holder (table, row, holder, wait);
    }
    cal_table_cell (table, row, blocked)->number += wait->blocked;
  }
  return cal_heaviest_first (table, blocked);
}

CalTable *
cal_view_data_objects (CalView *view)
{
  const CalRun *run = view->run;
  CalTable *table = cal_table_new (view->run, "data_objects", _ ("Data"));
  g_auto (CalIndexMap) rows = { 0 };
  guint first = add_object_columns (table, _ ("Variable or region")) + 2;
  CalId first_metric = CAL_NONE;

  for (CalId metric = 0; metric < run->metrics->len; metric++)
    cal_add_metric_column (table, CAL_SHOW_SELF, view, metric);
  for (guint i = 0; i < run->samples.time->len; i++) {
    CalId subject = g_array_index (run->samples.subject, CalId, i);
    CalId object = CAL_AT (run->subjects, CalSubject, subject)->object;

    if (subject == CAL_NO_SUBJECT
        || CAL_AT (run->objects, CalObject, object)->kind < CAL_FIRST_DATA_KIND)
      continue;

    CalSample sample = cal_run_sample (run, i);
    if (!cal_view_admits (view, &sample))
      continue;

    guint row = cal_index_map_intern (&rows, object, 0, table->n_rows);
    if (row == table->n_rows)
      add_object_row (table, object);

    CalCell *cell = cal_table_cell (table, row, first + sample.metric);
    cell->number = MAX (cell->number, 0) + sample.weight;
    first_metric = MIN (first_metric, sample.metric);
  }
  return first_metric == CAL_NONE ? table : cal_heaviest_first (table, first + first_metric);
}

CalTable *
cal_run_stack (CalRun *run, CalId stack)
{
  CalTable *table = cal_table_new (run, "stack", _ ("Stack"));
  guint place = add_place_columns (table, _ ("Function"));
  guint module = cal_add_column (table, CAL_SHOW_MODULE);
  guint mine = cal_add_internal_column (table, "emphasis");

  for (CalId node = stack; node != CAL_NONE; node = CAL_AT (run->nodes, CalNode, node)->parent)
    for (CalId id = frame_location (run, node); id != CAL_NONE;
         id = cal_names_location (run->names, id)->inlined_into) {
      CalId function = cal_names_location (run->names, id)->function;
      guint row = cal_table_add_row (
          table, CAL_KEY (CAL_LEVEL_LINE, cal_names_line_locations (run->names)[id]));

      set_place (table, row, place, id);
      cal_set_function (table, row, place, module, function);
      cal_table_cell (table, row, mine)->number = cal_function_is_mine (run, function);
    }
  return table;
}
