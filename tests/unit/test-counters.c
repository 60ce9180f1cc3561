#include "analyze/cpu-metrics.h"
#include "analyze/merge.h"
#include "collect/counters/opcodes.h"
#include "collect/counters/totals.h"
#include "pmu-vendor.h"

#include <math.h>

static double
look_up_letters (const char *name, gpointer data)
{
  return g_str_equal (name, "a")     ? 6
         : g_str_equal (name, "a-b") ? 100
         : g_str_equal (name, "b")   ? 2
                                     : NAN;
}

static void
test_formulas (void)
{
  static const struct {
    const char *text;
    double value;
  } good[] = { { "a - b", 4 },     { "a-b", 100 },     { "1 + a * b", 13 }, { "(1 + a) * b", 14 },
               { "a / b / 3", 1 }, { "a - b - 1", 3 }, { "0.5*a", 3 },      { "0 / 0", 0 } };
  static const char *const bad[] = { "", "a +", "(a", "a)", "a b", "$", "- a" };

  for (guint i = 0; i < G_N_ELEMENTS (good); i++)
    g_assert_cmpfloat (cal_pmu_evaluate (good[i].text, look_up_letters, NULL), ==, good[i].value);
  for (guint i = 0; i < G_N_ELEMENTS (bad); i++)
    g_assert_false (cal_pmu_formula_is_valid (bad[i]));
  g_assert_true (isnan (cal_pmu_evaluate ("a / 0", look_up_letters, NULL)));
  g_assert_true (isnan (cal_pmu_evaluate ("0 * missing", look_up_letters, NULL)));
}

static void
test_processors (void)
{
  static const char *const cases[][3] = {
    { "GenuineIntel-6-55", "cpu", "skylake" },
    { "GenuineIntel-6-8C", "cpu", "icelake" },
    { "GenuineIntel-6-8F", "cpu", "golden-cove" },
    { "GenuineIntel-6-BA", "cpu_core", "golden-cove" },
    { "GenuineIntel-6-BA", "cpu_atom", "gracemont" },
    { "GenuineIntel-6-AA", "cpu_core", "redwood-cove" },
    { "GenuineIntel-6-AA", "cpu_atom", "generic" },
    { "GenuineIntel-6-3C", "cpu", "generic" },
    { "AuthenticAMD-17-01", "cpu", "generic" },
    { "AuthenticAMD-17-71", "cpu", "zen2" },
    { "AuthenticAMD-19-21", "cpu", "zen3" },
    { "AuthenticAMD-19-11", "cpu", "zen4" },
    { "AuthenticAMD-1A-44", "cpu", "zen5" },
    { "Arm-41-D0C", "armv8_pmuv3_0", "neoverse-n1" },
    { "Arm-41-D4F", "armv8_pmuv3_0", "neoverse-v1" },
    { "Arm-41-D49", "armv9_neoverse_n2", "neoverse-n2" },
    { "Arm-41-D07", "armv8_pmuv3", "armv8" },
    { "Arm-61-022", "apple_icestorm_pmu", "generic" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    g_assert_cmpstr (
        cal_catalog_family_of (&(CalPmuCore){ (char *)cases[i][1], (char *)cases[i][0] })->name, ==,
        cases[i][2]);
}

static const CalPmuCore plain_core = { (char *)"none", (char *)"", PERF_TYPE_RAW };

/* What libpfm4 makes of "EVENT.MASK+MASK". FALSE if it does not know it. */
static gboolean
encode_by_reference (const char *reference, const char *definition, CalPmuCode *code)
{
  g_autofree char *name = g_strndup (definition, strcspn (definition, " "));
  g_auto (GStrv) words = g_strsplit_set (name, ".+", -1);

  *code = (CalPmuCode){ 0 };
  for (guint i = words[1] ? 1 : 0; words[i]; i++) {
    g_autofree char *one = g_strconcat (reference, "::", words[0], i ? ":" : NULL, words[i],
                                        strstr (name, "LOAD_LATENCY") ? ":ldlat=8" : "", NULL);
    g_autofree char *older = g_strconcat (one, "_ACCESS", NULL); /* as it spells Arm's L2D_CACHE */
    CalPmuCode part;

    if (!cal_pmu_vendor_encode (&plain_core, one, &part)
        && !cal_pmu_vendor_encode (&plain_core, older, &part))
      return FALSE;
    code->config[0] |= part.config[0];
    code->config[1] |= part.config[1];
  }
  return TRUE;
}

static void
check_event (const CalCpuFamily *family, const char *name, gboolean has_reference,
             guint *n_compared)
{
  const char *definition = cal_cpu_family_event (family, name);
  g_autoptr (GArray) codes = cal_event_codes (&plain_core, family, name);
  CalPmuCode theirs;

  /* The PMUs of IBS exist only on the processor itself. */
  if (!definition || strchr (definition, '/'))
    return;
  g_assert_cmpuint (codes->len, ==, 1);

  /* libpfm4 4.13 lacks the first, and leaves the event's number out of the second. */
  if (!has_reference || !strstr (definition, " 0x") || g_str_has_suffix (name, "-leader")
      || strstr (definition, "_BOUND_SLOTS"))
    return;

  const CalPmuCode *ours = CAL_AT (codes, CalPmuCode, 0);
  if (!encode_by_reference (family->reference, definition, &theirs)) {
    g_test_message ("%s: libpfm4 has no %s", family->name, definition);
    g_test_fail ();
  } else if ((theirs.config[0] & ~(guint64)0x530000) != ours->config[0]
             || (theirs.config[1] & 0xffff) != ours->config[1]) {
    g_test_message ("%s: %s is %lx %lx", family->name, definition, theirs.config[0],
                    theirs.config[1]);
    g_test_fail ();
  }
  ++*n_compared;
}

/* libpfm4 has the tables of the architecture that it is built for. */
static void
test_encodings (void)
{
  const GPtrArray *families = cal_catalog ()->families;
  guint n_compared = 0;

  for (guint i = 0; i < families->len; i++) {
    const CalCpuFamily *family = families->pdata[i];
#if defined __x86_64__
    gboolean has_reference = family->reference && !g_str_has_prefix (family->reference, "arm");
#else
    gboolean has_reference = family->reference && g_str_has_prefix (family->reference, "arm");
#endif

    for (const CalCpuFamily *level = family; level && family->processors; level = level->parent) {
      g_autofree const char **names
          = (const char **)g_hash_table_get_keys_as_array (level->events, NULL);

      for (guint j = 0; names[j]; j++)
        check_event (family, names[j], has_reference, &n_compared);
    }
  }
  g_assert_cmpuint (n_compared, >, 90);
}

static void
test_every_formula_has_its_events (void)
{
  const CalCatalog *catalog = cal_catalog ();

  for (guint i = 0; i < catalog->families->len; i++) {
    const CalCpuFamily *family = catalog->families->pdata[i];

    for (guint j = 0; (family->processors || family->geometry) && j < catalog->events->len; j++) {
      g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);

      cal_cpu_family_add_inputs (family, cal_cpu_family_formula (family, catalog->events->pdata[j]),
                                 names);
      for (guint k = 0; k < names->len; k++)
        if (!cal_cpu_family_event (family, names->pdata[k]))
          g_test_fail_printf ("%s has no %s", family->name, (char *)names->pdata[k]);
    }
  }
}

/* COUNTS is "NAME=NUMBER …". */
static double
look_up_count (const char *name, gpointer counts)
{
  g_autofree char *key = g_strconcat (" ", name, "=", NULL);
  const char *at = strstr (counts, key);

  return at ? g_ascii_strtod (at + strlen (key), NULL) : NAN;
}

/* Half a second of a program, in the events that formulas start from. */
#define COUNTS                                                                                     \
  " cycles=2000 instructions=4000 slots=10000 core-slots=12500 retiring-slots=4000 "               \
  "frontend-slots=1500"                                                                            \
  " wasted-slots=1000 backend-slots=3500 memory-slots=2000 sibling-slots=2500 frontend-stalls=200" \
  " backend-stalls=600 dcache-stalls=500 icache-stalls=100 issued-ops=5000 retired-ops=4400 "      \
  "loads=1200"                                                                                     \
  " stores=400 dcache-accesses=1600 dcache-misses=80 dcache-fills=120 icache-misses=12 "           \
  "icache-fills=48"                                                                                \
  " icache-prefetches=36 l2-accesses=100 l2-misses=30 l2-writebacks=8 l2-data-accesses=75 "        \
  "l2-data-misses=27"                                                                              \
  " l2-code-accesses=25 l2-code-misses=3 llc-accesses=40 llc-misses=10 llc-data-misses=6 "         \
  "dtlb-misses=20"                                                                                 \
  " dtlb-walks=5 dtlb-walk-cycles=140 itlb-misses=2 itlb-walks=1 flops=3000 fp-instructions=280"   \
  " vector-instructions=360 fp-assists=4 branches=800 taken-branches=480 conditional-branches=600" \
  " indirect-branches=40 returns=80 branch-misses=24 conditional-misses=15 indirect-misses=8 "     \
  "return-misses=1"                                                                                \
  " peer-hits=16 peer-modified-hits=14 remote-accesses=18 snoop-hits=9 snoop-misses=27 "           \
  "invalidations=11"                                                                               \
  " offcore-requests=45 pending-misses=5000 fill-buffer-stalls=60 load-queue-stalls=80 "           \
  "store-queue-stalls=120"                                                                         \
  " machine-clears=22 ordering-clears=26 blocked-forwards=34 address-aliases=38 split-loads=42"

#define METRICS                                                                                    \
  " cpi=0.5 ipc=2 instruction-rate=8000 clock-rate=4000 retiring=40 frontend-bound=15 "            \
  "bad-speculation=10"                                                                             \
  " backend-bound=35 memory-bound=20 sibling-share=20 frontend-stalled=10 backend-stalled=30 "     \
  "dcache-stalled=25"                                                                              \
  " icache-stalled=5 issue-width=2.5 ops-per-instruction=1.1 discarded-ops=12 dcache-miss-rate=5 " \
  "dcache-mpki=20"                                                                                 \
  " dcache-fills-pki=30 icache-mpki=3 icache-prefetch-share=75 l2-miss-rate=30 l2-mpki=7.5 "       \
  "l2-writebacks-pki=2"                                                                            \
  " l2-data-miss-rate=36 l2-data-mpki=6.75 l2-code-miss-rate=12 l2-code-mpki=0.75 "                \
  "llc-miss-rate=25 llc-mpki=2.5"                                                                  \
  " llc-data-mpki=1.5 dtlb-mpki=5 dtlb-walk-share=25 dtlb-walking=7 itlb-mpki=0.5 "                \
  "itlb-walk-share=50"                                                                             \
  " flop-rate=6000 flops-per-cycle=1.5 fp-pki=70 vector-pki=90 fp-assists-pki=1 "                  \
  "branch-density=20 taken-share=60"                                                               \
  " conditional-share=75 indirect-share=5 return-share=10 branch-miss-rate=3 branch-mpki=6"        \
  " conditional-miss-rate=2.5 indirect-miss-rate=20 return-miss-rate=1.25 peer-hits-pki=4 "        \
  "peer-modified-pki=3.5"                                                                          \
  " remote-pki=4.5 snoop-rate=72 snoop-hit-rate=25 invalidation-rate=22 offcore-rate=90 "          \
  "writeback-rate=16"                                                                              \
  " loads-pki=300 stores-pki=100 memory-miss-rate=20 misses-in-flight=2.5 fill-buffers-full=3 "    \
  "load-queue-full=4"                                                                              \
  " store-queue-full=6 machine-clears-pki=5.5 ordering-clears-pki=6.5 blocked-forwards-pki=8.5 "   \
  "aliases-pki=9.5"                                                                                \
  " split-loads-pki=10.5"

static double
real_cell (const CalTable *table, guint row, const char *column)
{
  return cal_table_cell (table, row, cal_table_find_column (table, column, NULL))->real;
}

static void
test_every_metric (void)
{
  const GPtrArray *metrics = cal_catalog ()->metrics;
  g_autoptr (CalRun) run = cal_run_new ();

  for (guint i = 0; i < metrics->len; i++) {
    const CalDerived *metric = metrics->pdata[i];

    cal_total_add (&(CalTotal){ metric->name, metric->title, metric }, run, CAL_METRIC_HARDWARE,
                   cal_pmu_evaluate (metric->part, look_up_count, (char *)COUNTS),
                   metric->whole ? cal_pmu_evaluate (metric->whole, look_up_count, (char *)COUNTS)
                                 : CAL_SECOND / 2.0);
  }

  g_autoptr (CalTable) table = cal_run_cpu_metrics (run, TRUE);
  g_assert_cmpuint (table->n_rows, ==, metrics->len);
  for (guint i = 0; i < metrics->len; i++)
    g_assert_cmpfloat_with_epsilon (
        real_cell (table, i, "value"),
        look_up_count (((CalDerived *)metrics->pdata[i])->name, (char *)METRICS), 1e-6);
}

/* A family, its raw counts, and what its formulas must make of them. */
static void
test_family_formulas (void)
{
  static const char *const cases[][3] = {
    { "generic", " loads=7", " dcache-accesses=7" },
    { "intel-core",
      " l2-code-accesses=50 icache-misses=20 scalar-fp=1 fp-by-2=10 fp-by-4=100 fp-by-8=1000 "
      "fp-by-16=10000 snoop-hits=3",
      " icache-fills=50 icache-prefetches=30 flops=168421 fp-instructions=1 "
      "vector-instructions=11110 peer-hits=3" },
    { "skylake",
      " cycles=1000 issued-ops=1800 retired-ops=1600 recovery-cycles=50 frontend-slots=600",
      " slots=4000 retiring-slots=1600 wasted-slots=400 backend-slots=1400" },
    { "icelake", " cycles=1000 slots=4000 retired-ops=1600 frontend-slots=600 backend-slots=1500",
      " wasted-slots=300 sibling-slots=1000 core-slots=5000" },
    { "golden-cove", " cycles=1000 slots=4000", " sibling-slots=2000 core-slots=6000" },
    { "gracemont", " cycles=1000", " slots=5000" },
    { "zen2",
      " itlb-l2-hits=5 itlb-walks=2 icache-misses=30 l2-data-accesses=70 l2-code-misses=4 "
      "l2-data-misses=16 llc-data-misses=9",
      " itlb-misses=7 l2-code-accesses=30 l2-accesses=100 l2-misses=20 llc-accesses=16 "
      "llc-misses=9 offcore-requests=20" },
    { "zen4",
      " cycles=1000 issued-ops=2500 retired-ops=2100 backend-slots=2000 unfinished-cycles=400 "
      "unfinished-load-cycles=300",
      " slots=6000 core-slots=6000 retiring-slots=2100 wasted-slots=400 memory-slots=1500" },
    { "zen5", " cycles=1000", " slots=8000" },
    { "armv8", " instructions=9 dtlb-misses=10 dtlb-walks=4 itlb-misses=5 itlb-walks=2",
      " retired-ops=9 dtlb-l2-hits=6 itlb-l2-hits=3" },
    { "neoverse-v1", " cycles=1000 stalled-slots=5000 issued-ops=3000 retired-ops=2700",
      " slots=8000 retiring-slots=2700 wasted-slots=300" },
    { "neoverse-n2", " cycles=1000 issued-ops=3000 retired-ops=2700 backend-slots=1200",
      " slots=5000 retiring-slots=2700 wasted-slots=300 frontend-slots=800" },
  };
  guint n_with_formulas = 0;

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    const CalCpuFamily *family = cal_catalog_family (cases[i][0]);
    g_autofree const char **names
        = (const char **)g_hash_table_get_keys_as_array (family->formulas, NULL);

    for (guint j = 0; names[j]; j++)
      g_assert_cmpfloat (
          cal_cpu_family_evaluate (family, names[j], look_up_count, (char *)cases[i][1]), ==,
          look_up_count (names[j], (char *)cases[i][2]));
  }
  for (guint i = 0; i < cal_catalog ()->families->len; i++) {
    const CalCpuFamily *family = cal_catalog ()->families->pdata[i];

    n_with_formulas += g_hash_table_size (family->formulas) > 0
                       && !g_str_has_prefix (family->name, "simulated");
  }
  g_assert_cmpuint (n_with_formulas, ==, G_N_ELEMENTS (cases));
}

static CalRun *
run_with_cpi (double cycles, double instructions)
{
  const CalDerived *cpi = cal_catalog_metric ("cpi");
  CalRun *run = cal_run_new ();

  cal_run_add_metric (run, "cpu", CAL_UNIT_NANOSECONDS, CAL_METRIC_TIMER, 0);
  cal_total_add (&(CalTotal){ cpi->name, cpi->title, cpi }, run, CAL_METRIC_HARDWARE, cycles,
                 instructions);
  return run;
}

static void
test_statistics (void)
{
  g_autoptr (CalRun) run = run_with_cpi (3, 1);
  CalId gauge
      = cal_run_add_gauge (run, (CalGauge){ (char *)"cpi", (char *)"", CAL_UNIT_MILLIONTHS });

  for (gint64 i = 1; i <= 5; i++)
    g_array_append_vals (run->readings, &(CalReading){ i, i * 1000000, gauge }, 1);

  /* Student's t for 4 degrees of freedom is 2.132. */
  g_autoptr (CalTable) table = cal_run_cpu_metrics (run, TRUE);
  g_assert_cmpfloat (real_cell (table, 0, "mean"), ==, 3);
  g_assert_cmpfloat_with_epsilon (real_cell (table, 0, "deviation"), 1.5811, 1e-4);
  g_assert_cmpfloat_with_epsilon (real_cell (table, 0, "low90"), 1.4926, 1e-3);
  g_assert_cmpfloat_with_epsilon (real_cell (table, 0, "high90"), 4.5074, 1e-3);
  g_assert_cmpfloat (real_cell (table, 0, "minimum"), ==, 1);
  g_assert_cmpfloat (real_cell (table, 0, "maximum"), ==, 5);
}

static void
test_merged_ratios (void)
{
  g_autoptr (GPtrArray) runs = g_ptr_array_new_with_free_func ((GDestroyNotify)cal_run_unref);

  g_ptr_array_add (runs, run_with_cpi (1000, 1000));
  g_ptr_array_add (runs, run_with_cpi (9000, 3000));
  CAL_AT (((CalRun *)runs->pdata[1])->figures, CalFigure, 0)->scaled_from = 400000;
  for (guint i = 0; i < 2; i++) {
    g_autoptr (CalMerger) merger
        = cal_merger_new (i ? CAL_MERGE_MEAN : CAL_MERGE_SUM, CAL_POOL_NONE);

    g_assert_true (cal_merger_add (merger, runs->pdata[0], NULL)
                   && cal_merger_add (merger, runs->pdata[1], NULL));

    g_autoptr (CalRun) merged = cal_merger_finish (merger);
    g_autoptr (CalTable) table = cal_run_cpu_metrics (merged, TRUE);

    g_assert_cmpfloat (real_cell (table, 0, "value"), ==, 2.5);
    g_assert_cmpfloat (real_cell (table, 0, "coverage"), ==, 40);
  }
}

static void
test_opcodes (void)
{
  static const char *const cases[][4] = {
    /* An instruction, a pattern that fits it and one that does not. */
    { "x86_64", "mov rax, [rdi]", "load", "store" },
    { "x86_64", "mov [rdi], rax", "store", "load" },
    { "x86_64", "lea rax, [rdi]", "lea", "load" },
    { "x86_64", "lock inc dword ptr [rdi]", "inc", "lock" },
    { "x86_64", "lock inc dword ptr [rdi]", "atomic", "vector" },
    { "x86_64", "vfmadd231pd ymm0, ymm1, ymm2", "vfm*", "ymm*" },
    { "aarch64", "ldr x0, [x1]", "load", "store" },
    { "aarch64", "b.ne #0x10", "branch", "call" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_assert_true (
        cal_opcode_matches (cases[i][1], cases[i][0], (const char *[]){ cases[i][2], NULL }));
    g_assert_false (
        cal_opcode_matches (cases[i][1], cases[i][0], (const char *[]){ cases[i][3], NULL }));
  }
}

int
main (int argc, char **argv)
{
  g_setenv ("LIBPFM_ENCODE_INACTIVE", "1", TRUE);
  g_test_init (&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func ("/counters/formulas", test_formulas);
  g_test_add_func ("/counters/processors", test_processors);
  g_test_add_func ("/counters/encodings", test_encodings);
  g_test_add_func ("/counters/every-formula-has-its-events", test_every_formula_has_its_events);
  g_test_add_func ("/counters/every-metric", test_every_metric);
  g_test_add_func ("/counters/family-formulas", test_family_formulas);
  g_test_add_func ("/counters/statistics", test_statistics);
  g_test_add_func ("/counters/merged-ratios", test_merged_ratios);
  g_test_add_func ("/counters/opcodes", test_opcodes);
  return g_test_run ();
}
