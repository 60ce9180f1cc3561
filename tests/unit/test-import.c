#include "analyze/costs.h"
#include "formats/export/export.h"
#include "formats/import/callgrind.h"

#include <dlfcn.h>
#include <glib/gstdio.h>

static CalRun *
import_bytes (GBytes *bytes, const CalImportOptions *options, GError **error)
{
  g_autoptr (GInputStream) stream = g_memory_input_stream_new_from_bytes (bytes);

  return cal_import_stream (stream, "test", options, error);
}

/* The figure of the function NAME for the first metric, or 0. */
static gint64
cost (CalTable *functions, const char *name, const char *column)
{
  gint64 sum = 0;

  for (guint row = 0; row < functions->n_rows; row++)
    if (g_str_equal (cal_table_cell (functions, row, 0)->text, name))
      sum += cal_table_cell (functions, row, cal_table_find_column (functions, column, NULL))
                 ->number;
  return sum;
}

static CalTable *
function_costs (CalRun *run)
{
  g_autoptr (CalView) view = cal_view_new (run, NULL);

  return cal_view_costs (view, CAL_LEVEL_FUNCTION, 0);
}

static GBytes *
random_stacks (GRand *random)
{
  GString *text = g_string_new (NULL);

  for (guint line = 0; line < 40; line++) {
    for (int depth = g_rand_int_range (random, 1, 12); depth > 0; depth--)
      g_string_append_printf (text, "f%d%c", g_rand_int_range (random, 0, 9),
                              depth > 1 ? ';' : ' ');
    g_string_append_printf (text, "%d\n", g_rand_int_range (random, 1, 1000));
  }
  return g_string_free_to_bytes (text);
}

/* Random stacks are full of recursion. Through Callgrind, totals come from arcs alone. */
static void
test_round_trips (void)
{
  static const CalImportOptions options = { 0 };

  for (guint seed = 0; seed < 60; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    g_autoptr (GBytes) text = random_stacks (random);
    g_autoptr (CalRun) run = import_bytes (text, &options, NULL);
    g_autoptr (CalView) view = cal_view_new (run, NULL);
    g_autoptr (GBytes) file = cal_export (view, seed % (CAL_EXPORT_CALLGRIND + 1), CAL_NONE, NULL);
    g_autoptr (CalRun) again = import_bytes (file, &options, NULL);
    g_autoptr (CalTable) before = function_costs (run), after = function_costs (again);

    g_assert_true (cal_run_is_consistent (again));
    g_assert_cmpuint (after->n_rows, ==, before->n_rows);
    for (guint row = 0; row < before->n_rows; row++) {
      const char *name = cal_table_cell (before, row, 0)->text;

      g_assert_cmpint (cost (after, name, "self"), ==, cost (before, name, "self"));
      g_assert_cmpint (cost (after, name, "total"), ==, cost (before, name, "total"));
    }
  }
}

static void
cancel_at_once (gint64 done, gint64 size, gpointer cancel)
{
  g_cancellable_cancel (cancel);
}

static void
test_cancel (void)
{
  g_autoptr (GCancellable) cancel = g_cancellable_new ();
  g_autoptr (GBytes) text = g_bytes_new_static ("a;b 1\n", 6);
  g_autoptr (GError) error = NULL;
  CalImportOptions options
      = { .cancel = cancel, .progress = cancel_at_once, .progress_data = cancel };

  g_assert_null (import_bytes (text, &options, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}

static void
read_part (CalCallgrind *reader, guint pid)
{
  g_autofree char *program = g_file_read_link ("/proc/self/exe", NULL);
  g_autofree char *path = NULL;
  g_autoptr (GError) error = NULL;
  Dl_info place;

  g_assert_true (dladdr (test_cancel, &place));

  g_autofree char *text = g_strdup_printf (
      "pid: %u\npositions: instr line\nevents: Ir\nob=%s\nfn=as_the_file_has_it\n%#tx 0 5\n"
      "cob=/nowhere/libgone.so\ncfn=gone\ncalls=2 0x10 0\n* * 7\n"
      "ob=/nowhere/libgone.so\nfn=gone\n0x10 0 7\n",
      pid, program, (char *)test_cancel - (char *)place.dli_fbase);

  g_close (g_file_open_tmp (NULL, &path, NULL), NULL);
  g_file_set_contents (path, text, -1, NULL);
  cal_callgrind_read (reader, path, &error);
  g_unlink (path);
  g_assert_no_error (error);
}

static void
test_parts_named_from_binaries (void)
{
  static const CalImportOptions options = { 0 };
  g_autoptr (CalRun) run = cal_run_new ();
  g_autoptr (CalCallgrind) reader = cal_callgrind_new (run, CAL_METRIC_SIMULATED, TRUE, &options);

  read_part (reader, 1);
  read_part (reader, 1);
  read_part (reader, 2);
  cal_callgrind_finish (reader);
  g_assert_true (cal_run_is_consistent (run));
  g_assert_cmpuint (run->processes->len, ==, 2);
  g_assert_cmpuint (CAL_AT (run->metrics, CalMetric, 0)->source, ==, CAL_METRIC_SIMULATED);
  g_assert_cmpuint (run->names->code->len, >, 0);

  g_autoptr (CalTable) functions = function_costs (run);
  g_assert_cmpint (cost (functions, "test_cancel", "total"), ==, 3 * (5 + 7));
  g_assert_cmpint (cost (functions, "gone", "self"), ==, 3 * 7);
  g_assert_cmpint (cost (functions, "as_the_file_has_it", "total"), ==, 0);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/import/round-trips", test_round_trips);
  g_test_add_func ("/import/cancel", test_cancel);
  g_test_add_func ("/import/parts-named-from-binaries", test_parts_named_from_binaries);
  return g_test_run ();
}
