#include "analyze/calls.h"
#include "analyze/costs.h"
#include "analyze/facts.h"
#include "analyze/listing.h"
#include "analyze/tree.h"
#include "model/bulk.h"
#include "sample-run.h"

/* The analyses are checked against the slow, plain way: each sample's stack written out, filtered
 * as the documentation says, and added to named sums. */

typedef struct {
  CalId function, module;
  guint32 line;
} Entry;

static gboolean
names_id (const GArray *filter, CalTermKind kind, CalId id)
{
  for (guint i = 0; i < filter->len; i++)
    if (CAL_AT (filter, CalTerm, i)->kind == kind && CAL_AT (filter, CalTerm, i)->id == id)
      return TRUE;
  return FALSE;
}

static gboolean
passes (const GArray *filter, CalTermKind kind, CalId id)
{
  return !cal_filter_has (filter, kind) || names_id (filter, kind, id);
}

static GArray *
written_out (const CalRun *run, CalId stack, gboolean inlines)
{
  GArray *entries = g_array_new (FALSE, FALSE, sizeof (Entry));

  for (; stack != CAL_NONE; stack = CAL_AT (run->nodes, CalNode, stack)->parent) {
    CalId frame = CAL_AT (run->nodes, CalNode, stack)->frame;

    for (CalId id = g_array_index (run->names->frame_locations, CalId, frame); id != CAL_NONE;) {
      const CalLocation *location = cal_names_location (run->names, id);
      Entry entry
          = { location->function, CAL_AT (run->frames, CalFrame, frame)->module, location->line };

      id = location->inlined_into;
      if (inlines || id == CAL_NONE)
        g_array_prepend_val (entries, entry);
    }
  }
  return entries;
}

/* NULL if the filter leaves the sample out. */
static GArray *
filtered (const CalRun *run, CalSample sample, const GArray *filter)
{
  g_autoptr (GArray) all
      = written_out (run, sample.stack, !cal_filter_has (filter, CAL_TERM_NO_INLINES));
  g_autoptr (GArray) kept = g_array_new (FALSE, FALSE, sizeof (Entry));
  const CalTerm *range = cal_filter_find (filter, CAL_TERM_TIME);
  guint i = 0;

  while (i < all->len && !passes (filter, CAL_TERM_FOCUS, CAL_AT (all, Entry, i)->function))
    i++;
  if (i == all->len || (range && (sample.time < range->start || sample.time >= range->end))
      || !passes (filter, CAL_TERM_THREAD, sample.thread)
      || !passes (filter, CAL_TERM_PROCESS,
                  CAL_AT (run->threads, CalThread, sample.thread)->process))
    return NULL;
  for (; i < all->len; i++) {
    CalId function = CAL_AT (all, Entry, i)->function;
    gboolean foreign = cal_filter_has (filter, CAL_TERM_MY_CODE)
                       && g_str_has_prefix (cal_names_function (run->names, function)->name, "lib")
                       && !names_id (filter, CAL_TERM_FOCUS, function);

    if (!foreign && !names_id (filter, CAL_TERM_SKIP, function))
      g_array_append_vals (kept, CAL_AT (all, Entry, i), 1);
    if (names_id (filter, CAL_TERM_STOP, function))
      break;
  }
  if (kept->len == 0)
    g_array_append_vals (kept, &(Entry){ CAL_FRAME_FILTERED, CAL_NO_MODULE }, 1);
  return passes (filter, CAL_TERM_MODULE, CAL_AT (kept, Entry, kept->len - 1)->module)
             ? g_steal_pointer (&kept)
             : NULL;
}

static GHashTable *
new_sums (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
}

/* Takes NAME. */
static void
add_to (GHashTable *sums, char *name, gint64 weight)
{
  if (weight != 0)
    g_hash_table_insert (
        sums, name,
        GSIZE_TO_POINTER (GPOINTER_TO_SIZE (g_hash_table_lookup (sums, name)) + weight));
  else
    g_free (name);
}

static void
name_paths (GHashTable *names, const char *tree, const GArray *stack, gboolean reversed)
{
  g_autoptr (GString) path = g_string_new (tree);

  for (guint i = 0; i < stack->len; i++) {
    g_string_append_printf (path, "/%u",
                            CAL_AT (stack, Entry, reversed ? stack->len - 1 - i : i)->function);
    g_hash_table_add (names, g_strconcat ("total ", path->str, NULL));
  }
  g_hash_table_add (names, g_strconcat ("self ", path->str, NULL));
}

static GArray *
folded (const GArray *stack)
{
  GArray *path = g_array_new (FALSE, FALSE, sizeof (Entry));

  for (guint i = 0; i < stack->len; i++) {
    for (guint j = 0; j < path->len; j++)
      if (CAL_AT (path, Entry, j)->function == CAL_AT (stack, Entry, i)->function)
        g_array_set_size (path, j);
    g_array_append_vals (path, CAL_AT (stack, Entry, i), 1);
  }
  return path;
}

/* The names of the sums that a sample counts in, each once. */
static GHashTable *
sum_names (const GArray *stack, CalId thread)
{
  GHashTable *names = new_sums ();
  g_autoptr (GArray) without_recursion = folded (stack);

  g_hash_table_add (names, g_strdup_printf ("self thread %u", thread));
  for (guint i = 0; i < stack->len; i++) {
    const Entry *entry = CAL_AT (stack, Entry, i);

    for (guint own = 0; own <= (i == stack->len - 1); own++) {
      const char *cost = own ? "self" : "total";

      g_hash_table_add (names, g_strdup_printf ("%s function %u", cost, entry->function));
      g_hash_table_add (names, g_strdup_printf ("%s module %u", cost, entry->module));
      if (entry->line)
        g_hash_table_add (names,
                          g_strdup_printf ("%s line %u:%u", cost, entry->function, entry->line));
    }
    if (i > 0)
      g_hash_table_add (names, g_strdup_printf ("call %u>%u", entry[-1].function, entry->function));
  }
  name_paths (names, "down", stack, FALSE);
  name_paths (names, "up", stack, TRUE);
  name_paths (names, "folded", without_recursion, FALSE);
  return names;
}

static GHashTable *
expected_sums (const CalRun *run, const GArray *filter, CalId metric)
{
  GHashTable *sums = new_sums ();

  for (guint i = 0; i < run->samples.time->len; i++) {
    CalSample sample = cal_run_sample (run, i);
    g_autoptr (GArray) stack = sample.metric == metric ? filtered (run, sample, filter) : NULL;
    g_autoptr (GHashTable) names = stack ? sum_names (stack, sample.thread) : new_sums ();
    g_autofree char **keys = (char **)g_hash_table_get_keys_as_array (names, NULL);

    for (guint k = 0; keys[k]; k++)
      add_to (sums, g_strdup (keys[k]), sample.weight);
  }
  return sums;
}

static gint64
figure (const CalTable *table, guint row, const char *id, CalId metric)
{
  guint column = cal_table_find_column (
      table, id, metric == CAL_NONE ? NULL : CAL_AT (table->run->metrics, CalMetric, metric));

  return column == CAL_NONE ? 0 : cal_table_cell (table, row, column)->number;
}

static void
add_costs (GHashTable *sums, const CalTable *table, guint row, CalId metric, const char *name)
{
  add_to (sums, g_strconcat ("self ", name, NULL), figure (table, row, "self", metric));
  add_to (sums, g_strconcat ("total ", name, NULL), figure (table, row, "total", metric));
}

static void
add_level (GHashTable *sums, CalView *view, CalLevel level, const char *word, CalId metric)
{
  g_autoptr (CalTable) table = cal_view_costs (view, level, 0);

  for (guint row = 0; row < table->n_rows; row++) {
    CalKey key = table->keys[row];
    g_autofree char *name = level == CAL_LEVEL_LINE
                                ? g_strdup_printf ("line %u:%d", cal_view_key_function (view, key),
                                                   (int)figure (table, row, "line", CAL_NONE))
                                : g_strdup_printf ("%s %u", word, CAL_KEY_ID (key));

    add_costs (sums, table, row, metric, name);
  }
}

static void
add_tree (GHashTable *sums, CalView *view, const char *word, CalTreeRequest request)
{
  g_autoptr (CalTable) table = cal_view_tree (view, &request);
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);

  for (guint row = 0; row < table->n_rows; row++) {
    CalId parent = table->parents[row];

    g_ptr_array_add (
        paths, g_strdup_printf ("%s/%u", parent == CAL_NONE ? word : (char *)paths->pdata[parent],
                                CAL_KEY_ID (table->keys[row])));
    add_costs (sums, table, row, request.metric, paths->pdata[row]);
  }
}

static GHashTable *
actual_sums (CalView *view, CalId metric)
{
  g_autoptr (CalTable) calls = cal_view_calls (view);
  GHashTable *sums = new_sums ();

  add_level (sums, view, CAL_LEVEL_THREAD, "thread", metric);
  add_level (sums, view, CAL_LEVEL_MODULE, "module", metric);
  add_level (sums, view, CAL_LEVEL_FUNCTION, "function", metric);
  add_level (sums, view, CAL_LEVEL_LINE, "line", metric);
  add_tree (sums, view, "down", (CalTreeRequest){ metric });
  add_tree (sums, view, "up", (CalTreeRequest){ metric, .bottom_up = TRUE });
  add_tree (sums, view, "folded", (CalTreeRequest){ metric, .fold_recursion = TRUE });
  for (guint row = 0; row < calls->n_rows; row++)
    add_to (sums,
            g_strdup_printf ("call %d>%d", (int)figure (calls, row, "caller_id", CAL_NONE),
                             (int)figure (calls, row, "callee_id", CAL_NONE)),
            figure (calls, row, "value", metric));
  return sums;
}

static GArray *
random_filter (GRand *random, const CalRun *run)
{
  GArray *filter = cal_filter_new ();

  for (int n_terms = g_rand_int_range (random, 0, 5); n_terms > 0; n_terms--) {
    CalTerm term = { g_rand_int_range (random, 0, CAL_TERM_NO_INLINES + 1) };

    if (term.kind == CAL_TERM_OBJECT || term.kind == CAL_TERM_REGION)
      continue;
    term.start = g_rand_int_range (random, 0, 30) * CAL_MILLISECOND;
    term.end = term.start + 30 * CAL_MILLISECOND;
    term.id = term.kind <= CAL_TERM_THREAD ? g_rand_int_range (random, 0, 2)
              : term.kind == CAL_TERM_MODULE
                  ? g_rand_int_range (random, 0, run->modules->len)
                  : g_rand_int_range (random, CAL_N_PLACEHOLDERS, run->names->functions->len);
    cal_filter_add (filter, term);
  }
  return filter;
}

static void
assert_same_sum (gpointer name, gpointer value, gpointer other)
{
  if (g_hash_table_lookup (other, name) != value)
    g_error ("%s: %zu against %zu", (char *)name, GPOINTER_TO_SIZE (value),
             GPOINTER_TO_SIZE (g_hash_table_lookup (other, name)));
}

static void
test_against_plain_sums (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (guint round = 0; round < 300; round++) {
    g_autoptr (CalRun) run = sample_run_new_random (random, 60);
    g_autoptr (GArray) filter = random_filter (random, run);
    g_autoptr (GHashTable) expected = expected_sums (run, filter, round % 2);

    if (round % 3 == 0)
      cal_run_order_stacks (run);

    g_autoptr (CalView) view = cal_view_new (run, filter);
    g_autoptr (GHashTable) actual = actual_sums (view, round % 2);

    g_hash_table_foreach (expected, assert_same_sum, actual);
    g_hash_table_foreach (actual, assert_same_sum, expected);
  }
}

static void
test_filter_survives_the_command_line (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (2);

  for (guint round = 0; round < 100; round++) {
    g_autoptr (CalRun) run = sample_run_new_random (random, 60);
    g_autoptr (GArray) filter = random_filter (random, run);
    g_autoptr (CalSettings) settings = cal_settings_new ();
    g_auto (GStrv) words = cal_filter_to_arguments (filter, run);

    for (char **word = words; *word; word++) {
      CalOptionId id = cal_option_find (*word + 2);

      g_assert_true (cal_settings_set (
          settings, id, cal_options[id].type == CAL_VALUE_FLAG ? "true" : *++word, NULL));
    }

    g_autoptr (GArray) parsed = cal_filter_from_settings (settings, run, NULL);
    g_autoptr (GHashTable) before = expected_sums (run, filter, 0);
    g_autoptr (GHashTable) after = expected_sums (run, parsed, 0);
    g_assert_cmpuint (parsed->len, ==, filter->len);
    g_hash_table_foreach (before, assert_same_sum, after);
    g_hash_table_foreach (after, assert_same_sum, before);
  }
}

/* "name total" for each row, with a dot for each level of depth. */
static void
assert_outline (CalTable *owned, const char *cost, const char *expected)
{
  g_autoptr (CalTable) table = owned;
  g_autoptr (GString) outline = g_string_new (NULL);

  for (guint row = 0; row < table->n_rows; row++) {
    for (CalId up = table->parents[row]; up != CAL_NONE; up = table->parents[up])
      g_string_append_c (outline, '.');
    g_string_append (outline, cal_table_cell (table, row, 0)->text);
    if (figure (table, row, cost, 0) != CAL_ABSENT)
      g_string_append_printf (outline, "=%d", (int)figure (table, row, cost, 0));
    g_string_append_c (outline, ' ');
  }
  g_assert_cmpstr (g_strchomp (outline->str), ==, expected);
}

static void
test_partial_trees (void)
{
  g_autoptr (CalRun) run = sample_run_new ();

  sample_run_add (run, "main;a;b;c", 0, 0, 0, 70);
  sample_run_add (run, "main;a;d;c", 0, 0, 0, 20);
  sample_run_add (run, "main;e;c", 0, 2, 0, 10);

  g_autoptr (CalView) view = cal_view_new (run, NULL);
  CalId path[] = { sample_run_function (run, "main"), sample_run_function (run, "a") };

  assert_outline (cal_view_tree (view, &(CalTreeRequest){ .max_depth = 1, .hot_path = TRUE }),
                  "total", "main=100 .a=90 ..b=70 ...c=70 ..d=20 .e=10");
  assert_outline (
      cal_view_tree (view, &(CalTreeRequest){ .path = path, .path_length = 2, .max_depth = 1 }),
      "total", "b=70 d=20");
  assert_outline (cal_view_tree (view, &(CalTreeRequest){ .min_total = 71 }), "total",
                  "main=100 .a=90");
  assert_outline (cal_view_hot_paths (view, 0, 2), "self", "c=70 .b .a .main c=20 .d .a .main");
  assert_outline (cal_view_process_tree (view), "self", "app=90 .child=10");
}

static void
test_very_deep_stack (void)
{
  g_autoptr (CalRun) run = sample_run_new ();
  g_autoptr (GString) stack = g_string_new ("main");

  for (guint i = 0; i < 50000; i++)
    g_string_append (stack, ";ping;pong");
  sample_run_add (run, stack->str, 0, 0, 0, 5);

  g_autoptr (CalView) view = cal_view_new (run, NULL);
  g_autoptr (CalTable) whole = cal_view_tree (view, &(CalTreeRequest){ .bottom_up = TRUE });
  g_assert_cmpuint (whole->n_rows, ==, 100001);
  assert_outline (cal_view_tree (view, &(CalTreeRequest){ .fold_recursion = TRUE }), "total",
                  "main=5 .ping=5 ..pong=5");
}

static void
test_source_costs (void)
{
  static const char text[] = "\xEF\xBB\xBFone\r\ntwo \xff\r\nthree";
  g_autoptr (CalRun) run = sample_run_new ();

  sample_run_add (run, "main:3>helper:2", 0, 0, 0, 30);
  sample_run_add (run, "main:3;libwork", 0, 0, 0, 10);
  sample_run_add (run, "main:9", 0, 0, 0, 1);
  g_array_append_vals (
      run->names->sources,
      &(CalSourceSnapshot){ 0, CAL_SOURCE_NEWER, cal_blob_new (text, strlen (text)) }, 1);

  g_autoptr (CalView) view = cal_view_new (run, NULL);
  g_autoptr (CalTable) source = cal_view_source (view, 0, sample_run_function (run, "main"));
  guint column = cal_table_find_column (source, "text", NULL);

  g_assert_cmpuint (source->n_rows, ==, 4);
  g_assert_cmpstr (cal_table_cell (source, 0, column)->text, ==, "one");
  g_assert_cmpstr (cal_table_cell (source, 1, column)->text, ==, "two \uFFFD");
  g_assert_cmpint (figure (source, 0, "total", 0), ==, CAL_ABSENT);
  g_assert_cmpint (figure (source, 1, "self", 0), ==, 30);
  g_assert_false (figure (source, 1, "in_function", CAL_NONE));
  g_assert_cmpint (figure (source, 2, "self", 0), ==, 0);
  g_assert_cmpint (figure (source, 2, "total", 0), ==, 40);
  g_assert_cmpint (figure (source, 3, "line", CAL_NONE), ==, 9);
  g_assert_nonnull (strstr (source->note, "changed after"));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/analyze/against-plain-sums", test_against_plain_sums);
  g_test_add_func ("/analyze/filter-survives-the-command-line",
                   test_filter_survives_the_command_line);
  g_test_add_func ("/analyze/partial-trees", test_partial_trees);
  g_test_add_func ("/analyze/very-deep-stack", test_very_deep_stack);
  g_test_add_func ("/analyze/source-costs", test_source_costs);
  return g_test_run ();
}
