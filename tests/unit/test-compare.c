#include "analyze/compare/findings.h"
#include "analyze/costs.h"
#include "analyze/group.h"
#include "analyze/tree.h"
#include "sample-run.h"

#include <math.h>

static GPtrArray *
new_runs (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify)cal_run_unref);
}

static GPtrArray *
random_runs (GRand *random, guint count)
{
  GPtrArray *runs = new_runs ();

  for (guint i = 0; i < count; i++)
    g_ptr_array_add (runs, sample_run_new_random (random, 40));
  return runs;
}

/* Adds each function's self and total in each metric to SUMS, by name. */
static void
add_function_costs (GHashTable *sums, CalRun *run, int sign)
{
  g_autoptr (CalView) view = cal_view_new (run, NULL);
  g_autoptr (CalTable) table = cal_view_costs (view, CAL_LEVEL_FUNCTION, 0);

  for (guint row = 0; row < table->n_rows; row++)
    for (guint i = 0; i < table->n_columns; i++)
      if (table->columns[i].metric) {
        char *name = g_strjoin (" ", cal_table_cell (table, row, 0)->text,
                                table->columns[i].metric->name, table->columns[i].id, NULL);

        g_hash_table_insert (sums, name,
                             GINT_TO_POINTER (GPOINTER_TO_INT (g_hash_table_lookup (sums, name))
                                              + sign * cal_table_cell (table, row, i)->number));
      }
}

static void
assert_zero (gpointer name, gpointer sum, gpointer data)
{
  g_assert_cmpint (GPOINTER_TO_INT (sum), ==, 0);
}

static CalRun *
merge (GPtrArray *runs, CalPooling pooling)
{
  g_autoptr (CalMerger) merger = cal_merger_new (CAL_MERGE_SUM, pooling);

  for (guint i = 0; i < runs->len; i++)
    g_assert_true (cal_merger_add (merger, runs->pdata[i], NULL));

  CalRun *merged = cal_merger_finish (merger);
  g_assert_true (cal_run_is_consistent (merged));
  return merged;
}

static void
test_merge_preserves_totals_in_any_order (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (guint round = 0; round < 60; round++) {
    g_autoptr (GPtrArray) runs = random_runs (random, 5);
    g_autoptr (GHashTable) sums = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < runs->len; i++)
      add_function_costs (sums, runs->pdata[i], 1);

    /* Any two are merged, and then that is, until one is left. */
    while (runs->len > 1) {
      g_autoptr (GPtrArray) two = new_runs ();

      for (guint i = 0; i < 2; i++)
        g_ptr_array_add (two,
                         g_ptr_array_steal_index (runs, g_rand_int_range (random, 0, runs->len)));
      g_ptr_array_add (runs, merge (two, round % 3));
    }
    add_function_costs (sums, runs->pdata[0], -1);
    g_hash_table_foreach (sums, assert_zero, NULL);

    const CalRun *all = runs->pdata[0];
    g_assert_cmpint (all->info->merged, ==, 5);
    g_assert_cmpint (all->info->wall, ==, 5 * CAL_SECOND);
    g_assert_cmpuint (all->processes->len, ==, ((guint[]){ 2, 1, 10 })[round % 3]);
  }
}

static void
test_mean_keeps_small_counts (void)
{
  g_autoptr (GPtrArray) runs = new_runs ();

  for (guint i = 0; i < 5; i++) {
    g_ptr_array_add (runs, sample_run_new ());
    sample_run_add (runs->pdata[i], "main;always", 0, 0, 0, 1);
    for (guint rare = 0; rare < 200; rare++) {
      g_autofree char *stack = g_strdup_printf ("main;rare%u_%u", i, rare);

      sample_run_add (runs->pdata[i], stack, 0, 0, 1, 1);
    }
  }

  g_autoptr (CalRun) mean = cal_mean_run (runs, NULL);
  g_autoptr (CalView) view = cal_view_new (mean, NULL);
  g_assert_cmpint (cal_view_total (view, 0), ==, 1);
  g_assert_cmpfloat_with_epsilon (cal_view_total (view, 1), 200, 20);
  g_assert_cmpint (mean->info->wall, ==, CAL_SECOND);
}

static CalRun *
build_with_source (const char *build_id, const char *text, gint64 weight)
{
  CalRun *run = sample_run_new ();

  sample_run_add (run, "main:1", 0, 0, 0, weight);
  cal_set_text (&CAL_AT (run->modules, CalModule, CAL_KERNEL_MODULE + 1)->build_id, build_id);
  g_array_append_vals (
      run->names->sources,
      &(CalSourceSnapshot){ 0, CAL_SOURCE_KEPT, cal_blob_new (text, strlen (text)) }, 1);
  return run;
}

static void
test_merged_builds_keep_their_source (void)
{
  g_autoptr (GPtrArray) runs = new_runs ();

  g_ptr_array_add (runs, build_with_source ("aa", "old", 10));
  g_ptr_array_add (runs, build_with_source ("bb", "new", 7));
  g_ptr_array_add (runs, build_with_source ("aa", "old", 20));

  g_autoptr (CalRun) merged = merge (runs, CAL_POOL_EXECUTABLE);
  g_autoptr (CalView) view = cal_view_new (merged, NULL);
  g_autoptr (CalTable) functions = cal_view_costs (view, CAL_LEVEL_FUNCTION, 0);
  g_autoptr (CalTable) lines = cal_view_costs (view, CAL_LEVEL_LINE, 0);
  guint text = cal_table_find_column (lines, "text", NULL);

  g_assert_cmpuint (functions->n_rows, ==, 1);
  g_assert_cmpuint (lines->n_rows, ==, 2);
  g_assert_cmpstr (cal_table_cell (lines, 0, text)->text, ==, "old");
  g_assert_cmpint (cal_table_cell (lines, 0, 1)->number, ==, 30);
  g_assert_cmpstr (cal_table_cell (lines, 1, text)->text, ==, "new");
  g_assert_cmpstr (CAL_AT (merged->diagnostics, CalDiagnostic, 0)->code, ==, "mixed-builds");
}

static CalDiff *
diff (GPtrArray *base, GPtrArray *changed, GError **error)
{
  g_autoptr (CalSettings) settings = cal_settings_new ();

  return cal_diff_new (base, changed, settings, NULL, error);
}

static void
set_only_metric (CalRun *run, const char *name, CalMetricSource source)
{
  g_array_set_size (run->metrics, 0);
  cal_run_add_metric (run, name, CAL_UNIT_COUNT, source, 1);
  sample_run_add (run, "main", 0, 0, 0, 100);
}

static void
test_unlike_metrics (void)
{
  g_autoptr (GPtrArray) runs = new_runs ();
  g_autoptr (GPtrArray) others = new_runs ();
  g_autoptr (GError) error = NULL;

  g_ptr_array_add (runs, sample_run_new ());
  g_ptr_array_add (others, sample_run_new ());
  set_only_metric (runs->pdata[0], "dcache-misses", CAL_METRIC_HARDWARE);
  g_assert_null (diff (runs, others, &error));
  g_assert_nonnull (strstr (error->message, "no metric in common"));
  g_clear_error (&error);

  g_ptr_array_add (runs, cal_run_ref (others->pdata[0]));
  g_autoptr (CalRun) side_by_side = merge (runs, CAL_POOL_EXECUTABLE);
  g_assert_cmpuint (side_by_side->metrics->len, ==, 3);
  g_ptr_array_set_size (runs, 1);

  set_only_metric (others->pdata[0], "dcache-misses", CAL_METRIC_SIMULATED);
  g_assert_null (diff (runs, others, &error));
  g_assert_nonnull (strstr (error->message, "“hardware” in one run and “simulated” in another"));

  g_autoptr (CalMerger) merger = cal_merger_new (CAL_MERGE_SUM, CAL_POOL_NONE);
  g_assert_true (cal_merger_add (merger, runs->pdata[0], NULL));
  g_assert_false (cal_merger_add (merger, others->pdata[0], NULL));
}

/* A second of wall time, with 100 of its one metric. */
static CalRun *
part_run (const char *metric, gint64 rank)
{
  CalRun *run = sample_run_new ();

  set_only_metric (run, metric, CAL_METRIC_TIMER);
  run->info->wall = CAL_SECOND;
  run->info->rank = rank;
  return run;
}

/* Merges PARTS in their place, and compares that with itself. */
static void
assert_merge_counts_as (GPtrArray *parts, double total, double wall)
{
  CalRun *merged = merge (parts, CAL_POOL_EXECUTABLE);

  g_ptr_array_set_size (parts, 0);
  g_ptr_array_add (parts, merged);

  g_autoptr (CalDiff) result = diff (parts, parts, NULL);
  g_assert_cmpfloat_with_epsilon (result->overall[CAL_TOTAL_METRIC].change.base, total, 1e-3);
  g_assert_cmpfloat_with_epsilon (result->overall[CAL_TOTAL_WALL].change.base, wall, 1e-3);
}

static void
test_merge_counts_as_one_run (void)
{
  g_autoptr (GPtrArray) parts = new_runs ();

  g_ptr_array_add (parts, part_run ("cpu", CAL_ABSENT));
  g_ptr_array_add (parts, part_run ("calls", CAL_ABSENT));
  assert_merge_counts_as (parts, 100, CAL_SECOND);
  g_ptr_array_add (parts, part_run ("cpu", CAL_ABSENT));
  assert_merge_counts_as (parts, 100, CAL_SECOND);

  /* A job of four ranks, measured twice; and then that twice. */
  g_ptr_array_set_size (parts, 0);
  for (guint i = 0; i < 8; i++)
    g_ptr_array_add (parts, part_run ("cpu", i / 2));
  assert_merge_counts_as (parts, 400, CAL_SECOND);
  g_ptr_array_add (parts, cal_run_ref (parts->pdata[0]));
  assert_merge_counts_as (parts, 400, CAL_SECOND);
}

static void
test_mean_of_a_figure_that_one_run_lacks (void)
{
  g_autoptr (GPtrArray) runs = new_runs ();
  CalFigure figure = { (char *)"events", (char *)"cycles", (char *)"Cycles", .value = 900 };

  for (guint i = 0; i < 3; i++) {
    g_ptr_array_add (runs, sample_run_new ());
    figure.value = i == 1 ? CAL_ABSENT : 900;
    figure.reason = i == 1 ? (char *)"never counted" : NULL;
    cal_run_add_figure (runs->pdata[i], figure);
  }

  g_autoptr (CalRun) mean = cal_mean_run (runs, NULL);
  g_assert_cmpint (CAL_AT (mean->figures, CalFigure, 0)->value, ==, CAL_ABSENT);
  g_assert_cmpstr (CAL_AT (mean->figures, CalFigure, 0)->reason, ==, "never counted");
}

static const CalFinding *
finding (const CalDiff *result, const char *name)
{
  const GArray *pairs = cal_pairing_pairs (result->pairing);

  for (guint i = 0; i < pairs->len; i++)
    if (g_str_equal (CAL_AT (pairs, CalPair, i)->name, name))
      return &result->functions[i];
  g_error ("no function %s", name);
}

static void
test_zero_against_itself_and_sign_flips (void)
{
  static const CalVerdict mirrored[]
      = { CAL_VERDICT_UNKNOWN, CAL_VERDICT_NO_CHANGE, CAL_VERDICT_SLOWER, CAL_VERDICT_FASTER };
  g_autoptr (GRand) random = g_rand_new_with_seed (2);

  for (guint round = 0; round < 60; round++) {
    g_autoptr (GPtrArray) a = random_runs (random, 1 + round % 4);
    g_autoptr (GPtrArray) b = random_runs (random, 1 + round % 3);
    g_autoptr (CalDiff) same = diff (a, a, NULL);
    g_autoptr (CalDiff) forward = diff (a, b, NULL);
    g_autoptr (CalDiff) backward = diff (b, a, NULL);

    g_assert_false (cal_verdict_is_change (same->verdict));
    for (CalId pair = 0; pair < same->n_pairs; pair++)
      g_assert_cmpfloat (same->functions[pair].change.change, ==, 0);
    g_assert_cmpuint (forward->n_pairs, ==, backward->n_pairs);
    g_assert_cmpint (forward->verdict, ==, mirrored[backward->verdict]);
    for (CalId pair = 0; pair < forward->n_pairs; pair++) {
      const CalFinding *other
          = finding (backward, CAL_AT (cal_pairing_pairs (forward->pairing), CalPair, pair)->name);

      g_assert_cmpfloat_with_epsilon (forward->functions[pair].change.change, -other->change.change,
                                      1e-6);
      g_assert_cmpint (forward->functions[pair].verdict, ==, mirrored[other->verdict]);
    }
  }
}

static double
normal (GRand *random)
{
  return sqrt (-2 * log (1 - g_rand_double (random))) * cos (2 * G_PI * g_rand_double (random));
}

/* 20 functions and 1,000 samples, a third of them in "hot", whose cost is HOT times the usual. The
 * machine runs at 1 / DRIFT of its speed. Runs vary by 2%, and each function by sampling besides.
 */
static CalRun *
noisy_run (GRand *random, double hot, double drift)
{
  CalRun *run = sample_run_new ();

  drift *= 1 + 0.02 * normal (random);
  run->info->wall = 0;
  for (guint i = 0; i < 20; i++) {
    g_autofree char *stack = i ? g_strdup_printf ("main;f%u", i) : g_strdup ("main;hot");
    double samples = drift * (i ? 35 : 335 * hot);
    gint64 weight = llround (samples + 0.5 * sqrt (samples) * normal (random)) * CAL_MILLISECOND;

    sample_run_add (run, stack, 0, 0, 0, weight);
    run->info->wall += weight;
  }
  return run;
}

static CalDiff *
diff_groups (GRand *random, guint n_runs, double hot, double drift)
{
  g_autoptr (GPtrArray) base = new_runs ();
  g_autoptr (GPtrArray) changed = new_runs ();

  for (guint i = 0; i < n_runs; i++) {
    g_ptr_array_add (base, noisy_run (random, 1, 1));
    g_ptr_array_add (changed, noisy_run (random, hot, drift));
  }
  return diff (base, changed, NULL);
}

static gboolean
claims_change (const CalDiff *result)
{
  gboolean claims = cal_verdict_is_change (result->verdict);

  for (CalId pair = 0; pair < result->n_pairs; pair++)
    claims |= cal_verdict_is_change (result->functions[pair].verdict);
  return claims;
}

static void
test_drift_is_no_verdict (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (3);
  guint false_alarms = 0, told = 0, found = 0;

  for (guint round = 0; round < 100; round++) {
    g_autoptr (CalDiff) drifted = diff_groups (random, 5, 1, 1.2);
    g_autoptr (CalDiff) slowed = diff_groups (random, 5, 1.4, 1.1);

    false_alarms += claims_change (drifted);
    told += drifted->shifted_alike;
    found += slowed->verdict == CAL_VERDICT_SLOWER
             && finding (slowed, "hot")->verdict == CAL_VERDICT_SLOWER;
  }
  g_assert_cmpuint (false_alarms, <=, 5);
  g_assert_cmpuint (told, >=, 90);
  g_assert_cmpuint (found, >=, 95);

  g_autoptr (CalDiff) doubled = diff_groups (random, 5, 1, 2);
  g_assert_cmpint (doubled->verdict, ==, CAL_VERDICT_SLOWER);

  g_autoptr (CalDiff) single = diff_groups (random, 1, 5, 1);
  g_assert_cmpint (single->verdict, ==, CAL_VERDICT_UNKNOWN);
  g_assert_false (claims_change (single));
}

/* As "caliper compare" does it, on a machine whose speed wanders. */
static CalDiff *
diff_pairs (GRand *random, double hot)
{
  g_autoptr (GPtrArray) base = new_runs ();
  g_autoptr (GPtrArray) changed = new_runs ();
  CalDiff *result = NULL;

  while (base->len < 30 && !(result && cal_diff_is_settled (result))) {
    double drift = g_rand_double_range (random, 1, 1.3);
    CalRun *runs[] = { noisy_run (random, 1, drift), noisy_run (random, hot, drift) };

    runs[0]->info->pair = g_strdup (runs[0]->info->uuid);
    runs[1]->info->pair = g_strdup (runs[0]->info->uuid);
    g_ptr_array_add (base, runs[0]);
    g_ptr_array_add (changed, runs[1]);
    g_clear_pointer (&result, cal_diff_unref);
    result = diff (base, changed, NULL);
  }
  return result;
}

static void
test_pairs_until_settled (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (4);
  guint false_alarms = 0, unchanged = 0, found = 0;

  for (guint round = 0; round < 100; round++) {
    g_autoptr (CalDiff) same = diff_pairs (random, 1);
    g_autoptr (CalDiff) slowed = diff_pairs (random, 1.2);
    g_autoptr (CalTable) ranked = cal_diff_functions (slowed);

    false_alarms += claims_change (same);
    unchanged += same->verdict == CAL_VERDICT_NO_CHANGE;
    found += finding (slowed, "hot")->verdict == CAL_VERDICT_SLOWER
             && g_str_equal (cal_table_cell (ranked, 0, 0)->text, "hot");
  }
  g_assert_cmpuint (false_alarms, <=, 5);
  g_assert_cmpuint (unchanged, >=, 90);
  g_assert_cmpuint (found, >=, 95);
}

static void
test_exact_counts_need_no_repeats (void)
{
  g_autoptr (GPtrArray) base = new_runs ();
  g_autoptr (GPtrArray) changed = new_runs ();

  g_ptr_array_add (base, sample_run_new ());
  g_ptr_array_add (changed, sample_run_new ());
  set_only_metric (base->pdata[0], "calls", CAL_METRIC_INSTRUMENTED);
  set_only_metric (changed->pdata[0], "calls", CAL_METRIC_INSTRUMENTED);
  sample_run_add (changed->pdata[0], "main;extra", 0, 0, 0, 10);

  g_autoptr (CalDiff) result = diff (base, changed, NULL);
  g_assert_cmpint (result->verdict, ==, CAL_VERDICT_SLOWER);
  g_assert_cmpint (finding (result, "extra")->verdict, ==, CAL_VERDICT_SLOWER);
  g_assert_cmpint (finding (result, "main")->verdict, ==, CAL_VERDICT_NO_CHANGE);
}

/* FUNCTIONS is names and files in turn. Each costs its place in the list. */
static GPtrArray *
one_build (const char *program, const char *const *functions)
{
  GPtrArray *runs = new_runs ();
  CalRun *run = sample_run_new ();
  CalId module = cal_run_add_module (run, CAL_MODULE_PROGRAM, program, NULL);

  cal_set_text (&CAL_AT (run->modules, CalModule, module)->build_id, program);
  for (guint i = 0; functions[i]; i += 2) {
    CalId file = *functions[i + 1] ? cal_names_add_file (run->names, functions[i + 1]) : CAL_NONE;
    CalId function = cal_names_add_function (run->names, module, functions[i], file, 1);
    CalId location
        = cal_names_add_location (run->names, (CalLocation){ function, file, 1, CAL_NONE });

    g_array_append_val (run->names->frame_locations, location);
    cal_run_add_sample (
        run, (CalSample){ 0, 1 + i / 2,
                          cal_run_add_node (run, CAL_NONE, cal_run_add_frame (run, module, i)) });
  }
  g_ptr_array_add (runs, run);
  return runs;
}

static void
test_pairing (void)
{
  g_autoptr (GPtrArray) base = one_build (
      "app-old", (const char *[]){ "work.isra.0", "/old/a.c", "helper", "/old/a.c", "helper",
                                   "/old/b.c", "renamed", "/old/v1.c", "local", "/old/a.c",
                                   "app-old+0x10..0x20", "", "app-old+0x20..0x30", "", NULL });
  g_autoptr (GPtrArray) changed = one_build (
      "app-new", (const char *[]){ "helper", "/new/b.c", "local", "/new/b.c", "app-new+0x20..0x30",
                                   "", "renamed", "/new/v2.c", "work.constprop.1", "/new/a.c",
                                   "work.cold", "/new/a.c", "helper", "/new/a.c", NULL });
  g_autoptr (CalDiff) result = diff (base, changed, NULL);
  g_autoptr (CalTable) table = cal_diff_functions (result);
  g_autoptr (GString) rows = g_string_new (NULL);

  for (guint row = 0; row < table->n_rows; row++)
    g_string_append_printf (rows, "%.6s %d>%d, ", cal_table_cell (table, row, 0)->text,
                            (int)cal_table_cell (table, row, 1)->number,
                            (int)cal_table_cell (table, row, 2)->number);
  g_assert_cmpstr (
      rows->str, ==,
      "[unnam 13>3, work.c 1>11, local 5>0, helper 2>7, helper 3>1, local 0>2, rename 4>4, ");
}

static void
test_overlay (void)
{
  g_autoptr (GPtrArray) base = new_runs ();
  g_autoptr (GPtrArray) changed = new_runs ();

  for (guint i = 0; i < 2; i++) {
    g_ptr_array_add (base, sample_run_new ());
    sample_run_add (base->pdata[i], "main:1;gone>leaf", 0, 0, 0, 10 + 20 * i);
  }
  g_ptr_array_add (changed, sample_run_new ());
  sample_run_add (changed->pdata[0], "main:2;leaf", 0, 0, 0, 5);

  g_autoptr (CalDiff) result = diff (base, changed, NULL);
  g_autoptr (CalRun) overlay = cal_diff_overlay (result);
  g_autoptr (CalView) view = cal_view_new (overlay, NULL);
  g_autoptr (CalTable) tree = cal_view_tree (
      view, &(CalTreeRequest){ CAL_SIDE_NEW, .has_baseline = TRUE, .baseline = CAL_SIDE_BASE });
  g_autoptr (GString) rows = g_string_new (NULL);

  g_assert_true (cal_run_is_consistent (overlay));
  for (guint row = 0; row < tree->n_rows; row++)
    g_string_append_printf (
        rows, "%s %d>%d, ", cal_table_cell (tree, row, 0)->text,
        (int)cal_table_cell (tree, row, cal_table_find_column (tree, "base", NULL))->number,
        (int)cal_table_cell (tree, row, cal_table_find_column (tree, "total", NULL))->number);
  g_assert_cmpstr (rows->str, ==, "main 20>5, gone 20>0, leaf 20>0, leaf 0>5, ");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/merge/preserves-totals-in-any-order",
                   test_merge_preserves_totals_in_any_order);
  g_test_add_func ("/merge/mean-keeps-small-counts", test_mean_keeps_small_counts);
  g_test_add_func ("/merge/counts-as-one-run", test_merge_counts_as_one_run);
  g_test_add_func ("/merge/figure-that-one-run-lacks", test_mean_of_a_figure_that_one_run_lacks);
  g_test_add_func ("/merge/builds-keep-their-source", test_merged_builds_keep_their_source);
  g_test_add_func ("/diff/unlike-metrics", test_unlike_metrics);
  g_test_add_func ("/diff/zero-against-itself-and-sign-flips",
                   test_zero_against_itself_and_sign_flips);
  g_test_add_func ("/diff/drift-is-no-verdict", test_drift_is_no_verdict);
  g_test_add_func ("/diff/pairs-until-settled", test_pairs_until_settled);
  g_test_add_func ("/diff/exact-counts-need-no-repeats", test_exact_counts_need_no_repeats);
  g_test_add_func ("/diff/pairing", test_pairing);
  g_test_add_func ("/diff/overlay", test_overlay);
  return g_test_run ();
}
