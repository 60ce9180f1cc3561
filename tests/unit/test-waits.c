#include "analyze/group.h"
#include "analyze/timeline.h"
#include "analyze/usage.h"
#include "analyze/waits.h"
#include "sample-run.h"

enum {
  CPU,
  BLOCKED = 2,
  WALL,
};

static CalId
last_stack (const CalRun *run)
{
  return cal_run_sample (run, run->samples.time->len - 1).stack;
}

static void
add_wait (CalRun *run, const char *stack, CalId thread, gint64 start, gint64 end,
          CalSubject subject)
{
  sample_run_add (run, stack, end, thread, BLOCKED, end - start);
  g_array_index (run->samples.subject, CalId, run->samples.time->len - 1)
      = cal_run_add_subject (run, subject);
}

/* The worker holds a lock that the main thread wants, and is idle for much longer. */
static CalRun *
contended_run (void)
{
  CalRun *run = sample_run_new ();
  CalId lock = cal_run_add_object (run, CAL_OBJECT_MUTEX, "queue_lock");
  CalId work = cal_run_add_object (run, CAL_OBJECT_CONDITION, "has_work");

  cal_run_add_metric (run, "blocked", CAL_UNIT_NANOSECONDS, CAL_METRIC_KERNEL, CAL_ABSENT);
  cal_run_add_metric (run, "wall", CAL_UNIT_NANOSECONDS, CAL_METRIC_KERNEL, CAL_ABSENT);
  CAL_AT (run->metrics, CalMetric, CPU)->part_of
      = CAL_AT (run->metrics, CalMetric, BLOCKED)->part_of = WALL;
  sample_run_add (run, "worker:5;crunch:9;libmath", 50, 1, CPU, 100);

  CalSubject held = { lock, 1, last_stack (run) };
  add_wait (run, "main:3;push:7;liblock", 0, 0, 60, held);
  add_wait (run, "main:4;push:7;liblock", 0, 60, 100, held);
  add_wait (run, "worker:6;libwait", 1, 100, 1000, (CalSubject){ work, CAL_NONE, CAL_NONE });
  cal_run_add_figure (run, (CalFigure){ (char *)"memory", (char *)"peak", (char *)"Peak",
                                        .value = 70, .count = CAL_ABSENT, .is_level = TRUE });
  cal_run_add_figure (run, (CalFigure){ (char *)"system", (char *)"reads", (char *)"Reads",
                                        .value = 5, .count = CAL_ABSENT });
  return run;
}

/* The cells that scripts get, with a bar after each row. */
static void
assert_rows (CalTable *owned, const char *expected)
{
  g_autoptr (CalTable) table = owned;
  g_autoptr (GString) rows = g_string_new (NULL);

  for (guint row = 0; row < table->n_rows; row++) {
    for (guint column = 0; column < table->n_columns; column++)
      if (cal_column_is_for_scripts (&table->columns[column])
          && table->columns[column].type != CAL_COLUMN_PATH
          && !cal_table_is_absent (table, row, column)) {
        g_autofree char *text = cal_table_format (table, row, column);

        g_string_append_printf (rows, "%s ", text);
      }
    g_string_append_c (rows, '|');
  }
  g_assert_cmpstr (rows->str, ==, expected);
}

static void
test_idle_waits_come_last (void)
{
  g_autoptr (CalRun) run = contended_run ();
  g_autoptr (CalView) view = cal_view_new (run, NULL);

  assert_rows (cal_view_waits (view),
               "mutex@queue_lock mutex 100 ns 1 0 push 7 |"
               "condition-variable@has_work condition-variable 900 ns 1 1 worker 6 |");
  assert_rows (cal_view_wait_places (view, CAL_NONE),
               "mutex@queue_lock mutex 100 ns push 7 worker (101) crunch 9 |");
  assert_rows (cal_run_stack (run, last_stack (run)), "libwait 1 libx.so.1 |worker 6 app |");
  g_assert_cmpint (cal_view_total (view, WALL), ==, 1100);
}

static gint64
filtered_total (CalRun *run, CalTerm term, CalId metric)
{
  g_autoptr (GArray) filter = cal_filter_new ();

  cal_filter_add (filter, term);

  g_autoptr (CalView) view = cal_view_new (run, filter);
  return cal_view_total (view, metric);
}

static void
test_filters (void)
{
  g_autoptr (CalRun) run = contended_run ();

  g_assert_cmpint (filtered_total (run, (CalTerm){ CAL_TERM_NO_IDLE }, WALL), ==, 200);
  g_assert_cmpint (filtered_total (run, (CalTerm){ CAL_TERM_OBJECT, 1 }, WALL), ==, 900);
  g_assert_cmpint (
      filtered_total (run, (CalTerm){ CAL_TERM_TIME, .start = 90, .end = 300 }, BLOCKED), ==, 210);
}

static void
test_states (void)
{
  g_autoptr (CalRun) run = contended_run ();

  /* The main thread runs in a bin that a wait fills as well. */
  add_wait (run, "main:3;push:7;liblock", 0, 300, 400, (CalSubject){ 0, CAL_NONE, CAL_NONE });
  sample_run_add (run, "main:5", 400, 0, CPU, 25);

  g_autoptr (CalView) view = cal_view_new (run, NULL);
  g_autoptr (CalTimeline) timeline = cal_timeline_new (view, WALL, 0, 1000, 10);
  const CalLane *sum = CAL_AT (timeline->lanes, CalLane, 0), *first = sum + 1, *worker = sum + 2;
  gint64 times[CAL_N_STATES];

  cal_view_state_times (view, times);
  g_assert_cmpmem (times, sizeof times, ((gint64[]){ 125, 0, 200, 900 }), sizeof times);
  g_assert_cmpint (first->totals[CAL_STATE_BLOCKED], ==, 200);
  g_assert_cmpfloat (cal_lane_weight (first, 3, CAL_STATE_RUNNING), ==, 25);
  g_assert_cmpfloat (cal_lane_weight (first, 3, CAL_STATE_BLOCKED), ==, 75);
  g_assert_cmpfloat (cal_lane_weight (first, 2, CAL_STATE_BLOCKED), ==, 25);
  g_assert_cmpfloat (cal_lane_weight (worker, 5, CAL_STATE_IDLE), ==, 100);
  g_assert_cmpfloat (cal_lane_weight (sum, 5, CAL_STATE_IDLE), ==, 0);
}

static double
running_late (CalRun *run)
{
  g_autoptr (CalView) view = cal_view_new (run, NULL);
  g_autoptr (CalTimeline) timeline = cal_timeline_new (view, CPU, 0, 1000, 10);

  return cal_lane_weight (CAL_AT (timeline->lanes, CalLane, 1), 4, CAL_STATE_RUNNING);
}

static void
test_unsampled_running (void)
{
  g_autoptr (CalRun) run = contended_run ();

  CAL_AT (run->threads, CalThread, 0)->start = 0;
  CAL_AT (run->threads, CalThread, 0)->end = 500;
  g_assert_cmpfloat (running_late (run), ==, 0); /* nothing accounts for that time */
  sample_run_add (run, "main:5", CAL_ABSENT, 0, CPU, 400);
  g_assert_cmpfloat (running_late (run), ==, 100);
}

static void
test_merging (void)
{
  g_autoptr (GPtrArray) runs = g_ptr_array_new_with_free_func ((GDestroyNotify)cal_run_unref);
  g_autoptr (CalMerger) merger = cal_merger_new (CAL_MERGE_SUM, CAL_POOL_EXECUTABLE);

  for (guint i = 0; i < 2; i++) {
    g_ptr_array_add (runs, contended_run ());
    cal_merger_add (merger, runs->pdata[i], NULL);
  }

  g_autoptr (CalRun) sum = cal_merger_finish (merger);
  g_autoptr (CalRun) mean = cal_mean_run (runs, NULL);
  g_autoptr (CalView) view = cal_view_new (sum, NULL);
  g_assert_true (cal_run_is_consistent (sum));
  g_assert_cmpint (cal_view_total (view, WALL), ==, 2200);
  assert_rows (cal_view_wait_places (view, 0),
               "mutex@queue_lock mutex 200 ns push 7 worker crunch 9 |");
  assert_rows (cal_run_figures (sum, NULL),
               "memory peak count 70 hardware 100 |system reads count 10 hardware 100 |");
  g_assert_cmpint (
      filtered_total (mean, (CalTerm){ CAL_TERM_TIME, .start = 90, .end = 300 }, BLOCKED), ==, 210);
  assert_rows (cal_run_figures (mean, "system"), "system reads count 5 hardware 100 |");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/waits/idle-waits-come-last", test_idle_waits_come_last);
  g_test_add_func ("/waits/filters", test_filters);
  g_test_add_func ("/waits/states", test_states);
  g_test_add_func ("/waits/unsampled-running", test_unsampled_running);
  g_test_add_func ("/waits/merging", test_merging);
  return g_test_run ();
}
