#include "model/table.h"

static void
assert_quantity (CalUnit unit, gint64 value, const char *expected)
{
  g_autofree char *text = cal_format_quantity (unit, value);

  g_assert_cmpstr (text, ==, expected);
}

static void
test_quantities (void)
{
  assert_quantity (CAL_UNIT_NANOSECONDS, 2460000000, "2.46 s");
  assert_quantity (CAL_UNIT_NANOSECONDS, 999700000, "1.00 s");
  assert_quantity (CAL_UNIT_NANOSECONDS, -12340000, "-12.3 ms");
  assert_quantity (CAL_UNIT_NANOSECONDS, 250000, "250 µs");
  assert_quantity (CAL_UNIT_COUNT, CAL_ABSENT, "–");
}

static void
test_durations (void)
{
  static const char *const bad[] = { "", "5", "-1s", "fast", "1e30s", "nans", "3 weeks" };
  gint64 duration;

  g_assert_true (cal_parse_duration ("250us", 0, &duration, NULL));
  g_assert_cmpint (duration, ==, 250000);
  g_assert_true (cal_parse_duration (" 1.5 MS ", 0, &duration, NULL));
  g_assert_cmpint (duration, ==, 1500000);
  g_assert_true (cal_parse_duration ("2", CAL_SECOND, &duration, NULL));
  g_assert_cmpint (duration, ==, 2000000000);
  for (guint i = 0; i < G_N_ELEMENTS (bad); i++)
    g_assert_false (cal_parse_duration (bad[i], 0, &duration, NULL));
}

static void
test_command_reads_back (void)
{
  const char *argv[] = { "./a.out", "two words", "", "it's", "$HOME", "--x=1", NULL };
  g_autofree char *command = cal_format_command (argv);
  g_auto (GStrv) parsed = NULL;

  g_assert_true (g_shell_parse_argv (command, NULL, &parsed, NULL));
  g_assert_cmpstrv (parsed, argv);
}

static void
test_stacks_are_shared (void)
{
  g_autoptr (CalRun) run = cal_run_new ();

  for (guint pass = 0; pass < 2; pass++) {
    CalId stack = CAL_NONE;

    for (guint depth = 0; depth < 10000; depth++)
      stack = cal_run_add_node (run, stack, cal_run_add_frame (run, CAL_NO_MODULE, depth % 100));
    g_assert_cmpuint (stack, ==, 9999);
  }
  g_assert_cmpuint (run->frames->len, ==, CAL_N_PLACEHOLDERS + 100);
}

static void
test_functions_differ_by_file (void)
{
  g_autoptr (CalNames) names = cal_names_new ();
  CalId a = cal_names_add_file (names, "a.c");
  CalId b = cal_names_add_file (names, "b.c");
  CalId in_a = cal_names_add_function (names, 0, "helper\xff", a, 1);

  g_assert_cmpuint (cal_names_add_function (names, 0, "helper\xff", a, 1), ==, in_a);
  g_assert_cmpuint (cal_names_add_function (names, 0, "helper\xff", b, 1), !=, in_a);
  g_assert_true (g_utf8_validate (cal_names_function (names, in_a)->name, -1, NULL));
}

static void
test_absent_cells_sort_last (void)
{
  static const gint64 values[] = { 2, CAL_ABSENT, 3, 2 };
  static const guint ascending[] = { 0, 3, 2, 1 };
  g_autoptr (CalTable) table = cal_table_new (NULL, "t", "T");

  cal_table_add_column (table, (CalColumn){ "n", "N", CAL_COLUMN_QUANTITY });
  for (guint i = 0; i < G_N_ELEMENTS (values); i++)
    cal_table_cell (table, cal_table_add_row (table, 0), 0)->number = values[i];

  g_autoptr (GArray) order = cal_table_order (table, 0, FALSE);
  g_assert_cmpmem (order->data, order->len * sizeof (guint), ascending, sizeof ascending);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/model/quantities", test_quantities);
  g_test_add_func ("/model/durations", test_durations);
  g_test_add_func ("/model/command-reads-back", test_command_reads_back);
  g_test_add_func ("/model/stacks-are-shared", test_stacks_are_shared);
  g_test_add_func ("/model/functions-differ-by-file", test_functions_differ_by_file);
  g_test_add_func ("/model/absent-cells-sort-last", test_absent_cells_sort_last);
  return g_test_run ();
}
