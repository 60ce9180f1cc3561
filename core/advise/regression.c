#include "advise/advisor.h"
#include "analyze/evidence/evidence.h"
#include "collect/option-values.h"

#include <glib/gi18n.h>
#include <math.h>

/* Explains a regression by the advice that is new or has grown, and by the own code that has. */

/* Of the growth, the part that a finding must account for. */
#define LEAST_PART 0.25
/* With too few runs for a verdict, so large a growth is still worth explaining. */
#define GLARING_GROWTH 0.25

static GPtrArray *
advise_side (CalDiff *diff, CalSide side, GArray *notes)
{
  g_autoptr (CalSettings) settings = cal_settings_copy (diff->settings);

  cal_settings_set (settings, CAL_OPTION_ADVICE_CUTOFF, "0,1000", NULL);

  g_autoptr (CalAdvisor) advisor = cal_advisor_new (settings);
  /* A few runs from the middle outvote a stray one, and thirty would take long. */
  guint n_runs = diff->runs[side]->len, count = MIN (n_runs, 3);
  for (guint i = 0; i < count; i++) {
    g_autoptr (CalView) view
        = cal_diff_view (diff, diff->runs[side]->pdata[(n_runs - count) / 2 + i]);

    cal_advisor_add_view (advisor, view);
  }
  for (guint i = 0; notes && i < cal_advisor_notes (advisor)->len; i++) {
    const CalDiagnostic *note = CAL_AT (cal_advisor_notes (advisor), CalDiagnostic, i);

    cal_diagnostics_add (notes, note->code, note->severity, note->remedy, "%s", note->message);
  }
  return cal_advisor_finish (advisor);
}

/* What a piece of advice accounts for, in the unit of the diff. */
static gint64
amount (const CalDiff *diff, const CalAdvice *advice)
{
  /* The diff has its own note on that, and allows for it. */
  if (g_str_equal (advice->rule, "busy-machine"))
    return 0;
  if (diff->metric->unit == CAL_UNIT_NANOSECONDS)
    return MAX (advice->saving, 0);
  return g_strcmp0 (advice->metric, diff->metric->name) == 0 ? advice->cost : 0;
}

/* Lines move and functions get inlined between builds, so rules are compared as wholes. */
static gint64
amount_of_rule (const CalDiff *diff, const GPtrArray *list, const char *rule)
{
  gint64 sum = 0;

  for (guint i = 0; i < list->len; i++)
    if (g_str_equal (((CalAdvice *)list->pdata[i])->rule, rule))
      sum += amount (diff, list->pdata[i]);
  return sum;
}

static void
prepend_sentence (CalAdvice *advice, char *sentence)
{
  g_autofree char *owned = sentence;
  g_autofree char *description = advice->texts[CAL_TEXT_DESCRIPTION];

  advice->texts[CAL_TEXT_DESCRIPTION] = g_strjoin (" ", owned, description, NULL);
}

static void
add_grown_advice (GPtrArray *result, CalDiff *diff, double growth, GArray *notes)
{
  g_autoptr (GPtrArray) base = advise_side (diff, CAL_SIDE_BASE, NULL);
  g_autoptr (GPtrArray) changed = advise_side (diff, CAL_SIDE_NEW, notes);

  for (guint i = 0; i < changed->len; i++) {
    CalAdvice *advice = changed->pdata[i];
    gint64 before = amount_of_rule (diff, base, advice->rule);
    gint64 after = amount_of_rule (diff, changed, advice->rule);

    if (MIN (amount (diff, advice), after - before) < LEAST_PART * growth)
      continue;

    g_autofree char *was = cal_format_quantity (diff->metric->unit, before);
    prepend_sentence (advice,
                      before ? g_strdup_printf (_ ("This has grown, from %s in the base."), was)
                             : g_strdup (_ ("The base did not get this advice.")));
    g_ptr_array_add (result, cal_advice_ref (advice));
  }
}

typedef struct {
  double costs[CAL_N_SIDES]; /* means per run */
  gint64 at_line;
  char *file;
  gint64 line;
} Function;

static void
function_free (gpointer function)
{
  g_free (((Function *)function)->file);
  g_free (function);
}

static CalCell
cell (const CalTable *table, guint row, const char *id)
{
  return *cal_table_cell (table, row, cal_table_find_column (table, id, NULL));
}

static void
add_own_costs (GHashTable *functions, CalDiff *diff, CalSide side, CalRun *run)
{
  g_autoptr (CalView) view = cal_diff_view (diff, run);
  CalEvidence *evidence = cal_evidence_new (view);
  g_autoptr (CalTable) lines = cal_evidence_own_lines (evidence);

  cal_evidence_free (evidence);
  for (guint row = 0; row < lines->n_rows; row++) {
    const char *name = cell (lines, row, "function").text;
    gint64 charged = cell (lines, row, "charged").number;

    if (!g_str_equal (cell (lines, row, "metric").text, diff->metric->name))
      continue;
    if (!g_hash_table_contains (functions, name))
      g_hash_table_insert (functions, g_strdup (name), g_new0 (Function, 1));

    Function *function = g_hash_table_lookup (functions, name);
    function->costs[side] += (double)charged / diff->runs[side]->len;
    if (side == CAL_SIDE_NEW && charged > function->at_line) {
      function->at_line = charged;
      function->line = cell (lines, row, "line").number;
      cal_set_text (&function->file, cell (lines, row, "file").text);
    }
  }
}

static double
growth_of (const Function *function)
{
  return function->costs[CAL_SIDE_NEW] - function->costs[CAL_SIDE_BASE];
}

static CalAdvice *
describe_function (CalDiff *diff, const char *name, const Function *function, double growth)
{
  const CalRun *run = diff->runs[CAL_SIDE_NEW]->pdata[0];
  CalUnit unit = diff->metric->unit;
  g_autofree char *before = cal_format_quantity (unit, llround (function->costs[CAL_SIDE_BASE]));
  g_autofree char *after = cal_format_quantity (unit, llround (function->costs[CAL_SIDE_NEW]));
  CalAdvice *advice = cal_advice_new ();

  *advice = (CalAdvice){
    .rule = g_strdup ("regression"),
    .index = lround (50 * sqrt (MIN (growth_of (function) / growth, 1))),
    .texts = {
      g_strdup (_ ("The function that grew most")),
      g_strdup_printf (_ ("With the library code that it calls, this function went from %s to %s of "
                          "%s. This is now its heaviest line."), before, after, diff->metric->name),
      g_strdup (_ ("Look at what changed in it, and in how often it is called or with how much data.")),
    },
    .function = g_strdup (name),
    .file = g_strdup (function->file),
    .line = function->line,
    .metric = g_strdup (diff->metric->name),
    .cost = llround (growth_of (function)),
    .saving = unit == CAL_UNIT_NANOSECONDS ? llround (growth_of (function)) : CAL_ABSENT,
    .run_id = run->info->id,
    .run_uuid = g_strdup (run->info->uuid),
    .command = g_strdup (run->info->command),
  };
  return advice;
}

static void
add_grown_function (GPtrArray *result, CalDiff *diff, double growth)
{
  g_autoptr (GHashTable) functions
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, function_free);
  const Function *worst = NULL;
  const char *worst_name = NULL;
  GHashTableIter all;
  gpointer name, function;

  for (CalSide side = 0; side < CAL_N_SIDES; side++)
    for (guint i = 0; i < diff->runs[side]->len; i++)
      add_own_costs (functions, diff, side, diff->runs[side]->pdata[i]);
  for (g_hash_table_iter_init (&all, functions); g_hash_table_iter_next (&all, &name, &function);)
    if (!worst || growth_of (function) > growth_of (worst)) {
      worst = function;
      worst_name = name;
    }
  /* Without a line this would only repeat the diff. */
  if (worst && worst->file && growth_of (worst) >= LEAST_PART * growth)
    g_ptr_array_add (result, describe_function (diff, worst_name, worst, growth));
}

GPtrArray *
cal_explain_regression (CalDiff *diff, GArray *notes)
{
  GPtrArray *result = cal_advice_list_new ();
  const CalEstimate *total = &diff->overall[CAL_TOTAL_METRIC].change;
  const CalEstimate *change
      = diff->verdict == CAL_VERDICT_SLOWER ? &diff->overall[diff->deciding].change : total;
  gboolean is_glaring = diff->verdict == CAL_VERDICT_UNKNOWN && change->change > 0
                        && change->change >= GLARING_GROWTH * change->base;
  guint least, most;

  if ((diff->verdict != CAL_VERDICT_SLOWER && !is_glaring)
      || cal_settings_flag (diff->settings, CAL_OPTION_SHARES))
    return result;

  /* On a busy machine, wall time grows by more than the work does. */
  double growth = total->change >= GLARING_GROWTH * total->base
                      ? MIN (change->change, total->change)
                      : change->change;
  add_grown_advice (result, diff, growth, notes);
  if (result->len == 0 && diff->verdict == CAL_VERDICT_SLOWER)
    add_grown_function (result, diff, growth);
  cal_parse_advice_cutoff (cal_settings_text (diff->settings, CAL_OPTION_ADVICE_CUTOFF), &least,
                           &most, NULL);
  while (result->len > 0
         && (result->len > most || ((CalAdvice *)result->pdata[result->len - 1])->index < least))
    g_ptr_array_set_size (result, result->len - 1);
  return result;
}
