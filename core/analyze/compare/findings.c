#include "analyze/compare/findings.h"

#include "symbols/demangle.h"

#include <glib/gi18n.h>
#include <math.h>

/* A function counts as new or gone if one side has this many samples of it and the other none. */
#define CLEAR_PRESENCE 10

/* The interval as parts of the base, or NULL. */
static char *
format_interval (CalEstimate change)
{
  if (isnan (change.low) || change.base <= 0 || change.low == change.high)
    return NULL;

  g_autofree char *low = cal_format_change (MAX (change.low / change.base, -1));
  g_autofree char *high = cal_format_change (change.high / change.base);
  return g_strdup_printf (_ ("%s to %s"), low, high);
}

/* "from 2.08 s to 1.21 s, −41.8% (−43.0% to −40.6%)" */
static char *
describe_change (CalEstimate change, CalUnit unit, gboolean as_shares)
{
  double figures[] = { change.base, change.base + change.change };
  g_autoptr (GPtrArray) texts = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *interval = format_interval (change);
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < G_N_ELEMENTS (figures); i++)
    g_ptr_array_add (texts, as_shares ? g_strdup_printf ("%.1f%%", 100 * figures[i])
                                      : cal_format_quantity (unit, llround (figures[i])));
  g_string_printf (text, _ ("from %s to %s"), (char *)texts->pdata[0], (char *)texts->pdata[1]);
  if (change.base > 0) {
    g_autofree char *percent = cal_format_change (change.change / change.base);

    g_string_append_printf (text, ", %s", percent);
  }
  if (interval)
    g_string_append_printf (text, " (%s)", interval);
  return g_string_free (text, FALSE);
}

static const char *
total_title (const CalDiff *diff, CalTotal total)
{
  return total == CAL_TOTAL_WALL                   ? _ ("wall time")
         : g_str_equal (diff->metric->name, "cpu") ? _ ("CPU time")
                                                   : diff->metric->name;
}

static CalUnit
total_unit (const CalDiff *diff, CalTotal total)
{
  return total == CAL_TOTAL_WALL ? CAL_UNIT_NANOSECONDS : diff->metric->unit;
}

char *
cal_diff_sentence (const CalDiff *diff)
{
  CalEstimate change = diff->overall[diff->deciding].change;
  g_autofree char *course = describe_change (change, total_unit (diff, diff->deciding), FALSE);
  const char *subject = total_title (diff, diff->deciding);

  /* Translators: as in "wall time" and "from 2.08 s to 1.21 s, −41.8%" */
  if (diff->verdict == CAL_VERDICT_FASTER)
    return g_strdup_printf (_ ("Faster: %s went %s."), subject, course);
  if (diff->verdict == CAL_VERDICT_SLOWER)
    return g_strdup_printf (_ ("Slower: %s went %s."), subject, course);
  if (diff->verdict == CAL_VERDICT_NO_CHANGE)
    return g_strdup_printf (_ ("No change of %g%% or more: %s went %s."), 100 * diff->min_effect,
                            subject, course);
  if (isnan (change.low))
    return g_strdup_printf (
        _ ("Unknown: %s went %s, but a single run cannot tell change from noise."), subject,
        course);
  if (diff->shifted_alike)
    return g_strdup_printf (
        _ ("Unknown: %s went %s, but the machine’s drift could have done that."), subject, course);
  return g_strdup_printf (_ ("Unknown: %s went %s, which may or may not be a change of %g%%."),
                          subject, course, 100 * diff->min_effect);
}

static int
compare_ranks (gconstpointer a, gconstpointer b, gpointer findings)
{
  const CalFinding *left = (const CalFinding *)findings + *(const CalId *)a;
  const CalFinding *right = (const CalFinding *)findings + *(const CalId *)b;
  double lead = fabs (right->change.change) - fabs (left->change.change);

  if (cal_verdict_is_change (left->verdict) != cal_verdict_is_change (right->verdict))
    return cal_verdict_is_change (left->verdict) ? -1 : 1;
  if (lead == 0)
    lead = right->change.base - left->change.base;
  return (lead > 0) - (lead < 0);
}

static GArray *
ranked_pairs (const CalDiff *diff)
{
  GArray *pairs = g_array_new (FALSE, FALSE, sizeof (CalId));

  for (CalId pair = 0; pair < diff->n_pairs; pair++)
    if (diff->functions[pair].change.base > 0 || diff->functions[pair].change.change > 0)
      g_array_append_val (pairs, pair);
  g_array_sort_with_data (pairs, compare_ranks, diff->functions);
  return pairs;
}

static const CalPair *
pair_at (const CalDiff *diff, CalId pair)
{
  return CAL_AT (cal_pairing_pairs (diff->pairing), CalPair, pair);
}

char *
cal_diff_culprit (const CalDiff *diff)
{
  g_autoptr (GArray) pairs = ranked_pairs (diff);
  CalId top = pairs->len ? g_array_index (pairs, CalId, 0) : CAL_NONE;

  if (top == CAL_NONE || !cal_verdict_is_change (diff->functions[top].verdict))
    return NULL;

  g_autofree char *name = cal_shorten_name (pair_at (diff, top)->name);
  g_autofree char *course = describe_change (diff->functions[top].change, diff->metric->unit,
                                             cal_settings_flag (diff->settings, CAL_OPTION_SHARES));
  return g_strdup_printf (_ ("The largest change is in %s: %s."), name, course);
}

enum {
  NAME,
  BASE,
  NEW,
  CHANGE,
  PERCENT,
  LOW,
  HIGH,
  INTERVAL,
  VERDICT,
  SHOWN_VERDICT,
  EMPHASIS,
};

static void
add_finding_columns (CalTable *table, CalUnit unit, gboolean as_shares)
{
  CalColumnType type = as_shares ? CAL_COLUMN_PERCENT : CAL_COLUMN_QUANTITY;
  const CalColumn columns[] = {
    { "base", _ ("Before"), type, _ ("The mean over the base’s runs"), .unit = unit },
    { "new", _ ("After"), type, _ ("The mean over the new runs"), .unit = unit },
    { "change", _ ("Change"), type, .unit = unit, .is_change = TRUE },
    { "percent", "%", CAL_COLUMN_PERCENT, _ ("The change as a part of the cost before"),
      .is_change = TRUE },
    { "low", "", type, .audience = CAL_AUDIENCE_SCRIPTS },
    { "high", "", type, .audience = CAL_AUDIENCE_SCRIPTS },
    /* xgettext:no-c-format */
    { "interval", _ ("99% interval"), CAL_COLUMN_FIGURE,
      _ ("Where the true change lies, judged by how much the runs vary"), CAL_AUDIENCE_PEOPLE },
    { "verdict", "", .audience = CAL_AUDIENCE_SCRIPTS },
    { "verdict", _ ("Verdict"), .audience = CAL_AUDIENCE_PEOPLE },
    { "emphasis", "", CAL_COLUMN_INTEGER, .audience = CAL_AUDIENCE_INTERNAL },
  };

  cal_table_add_columns (table, columns, G_N_ELEMENTS (columns));
}

static void
set_figure (CalTable *table, guint row, guint column, double figure)
{
  if (table->columns[column].type == CAL_COLUMN_PERCENT)
    cal_table_cell (table, row, column)->real = 100 * figure;
  else if (!isnan (figure))
    cal_table_cell (table, row, column)->number = llround (figure);
}

static guint
add_finding (CalTable *table, CalKey key, const char *name, const CalFinding *finding)
{
  CalEstimate change = finding->change;
  guint row = cal_table_add_row (table, key);

  cal_table_cell (table, row, NAME)->text = cal_table_keep (table, name);
  set_figure (table, row, BASE, change.base);
  set_figure (table, row, NEW, change.base + change.change);
  set_figure (table, row, CHANGE, change.change);
  set_figure (table, row, PERCENT, change.base > 0 ? change.change / change.base : NAN);
  set_figure (table, row, LOW, change.low);
  set_figure (table, row, HIGH, change.high);
  cal_table_cell (table, row, INTERVAL)->text = cal_table_take (table, format_interval (change));
  cal_table_cell (table, row, VERDICT)->text = cal_verdict_names[finding->verdict];
  cal_table_cell (table, row, SHOWN_VERDICT)->text = cal_verdict_title (finding->verdict);
  cal_table_cell (table, row, EMPHASIS)->number = cal_verdict_is_change (finding->verdict);
  return row;
}

/* "new", "gone" or NULL. */
static const char *
presence (const CalDiff *diff, CalId pair)
{
  for (CalSide side = 0; side < CAL_N_SIDES; side++) {
    CalSeries has = cal_diff_series (diff, diff->costs, side, pair);
    double sum = cal_series_mean (has) * has.count;

    if (cal_settings_flag (diff->settings, CAL_OPTION_SHARES))
      sum *= diff->overall[CAL_TOTAL_METRIC].change.base;
    if (cal_series_mean (cal_diff_series (diff, diff->costs, !side, pair)) == 0
        && (diff->exact || sum >= CLEAR_PRESENCE * MAX (diff->metric->period, 1)))
      return side == CAL_SIDE_NEW ? N_ ("new") : N_ ("gone");
  }
  return NULL;
}

CalTable *
cal_diff_functions (CalDiff *diff)
{
  CalTable *table = cal_table_new (diff->runs[CAL_SIDE_NEW]->pdata[0], "functions",
                                   _ ("Functions, by self cost"));
  g_autoptr (GArray) pairs = ranked_pairs (diff);

  cal_table_add_column (table, (CalColumn){ "function", _ ("Function"), CAL_COLUMN_FUNCTION });
  add_finding_columns (table, diff->metric->unit,
                       cal_settings_flag (diff->settings, CAL_OPTION_SHARES));

  guint present = cal_table_add_column (
      table, (CalColumn){ "presence", "", .audience = CAL_AUDIENCE_SCRIPTS });
  guint module = cal_table_add_column (table, (CalColumn){ "module", _ ("Module") });
  guint file = cal_table_add_column (table, (CalColumn){ "file", _ ("File"), CAL_COLUMN_PATH });
  for (guint i = 0; i < pairs->len; i++) {
    CalId id = g_array_index (pairs, CalId, i);
    const CalPair *pair = pair_at (diff, id);
    const char *novelty = presence (diff, id);
    guint row
        = add_finding (table, CAL_KEY (CAL_LEVEL_FUNCTION, id), pair->name, &diff->functions[id]);

    cal_table_cell (table, row, present)->text = novelty;
    cal_table_cell (table, row, module)->text = cal_table_keep (table, pair->module);
    cal_table_cell (table, row, file)->text = cal_table_keep (table, pair->file);
    if (novelty)
      cal_table_cell (table, row, SHOWN_VERDICT)->text = cal_table_take (
          table, g_strdup_printf ("%s (%s)", cal_verdict_title (diff->functions[id].verdict),
                                  _ (novelty)));
  }
  return table;
}

CalTable *
cal_diff_totals (CalDiff *diff)
{
  CalTable *table
      = cal_table_new (diff->runs[CAL_SIDE_NEW]->pdata[0], "totals", _ ("Totals per run"));

  cal_table_add_column (table,
                        (CalColumn){ "total", _ ("Total"), .audience = CAL_AUDIENCE_PEOPLE });
  add_finding_columns (table, diff->metric->unit, FALSE);

  guint key
      = cal_table_add_column (table, (CalColumn){ "total", "", .audience = CAL_AUDIENCE_SCRIPTS });
  for (int total = CAL_N_TOTALS - 1; total >= 0; total--)
    if (diff->judges[total]) {
      const CalFinding *finding = &diff->overall[total];
      guint row = add_finding (table, 0, total_title (diff, total), finding);

      /* Its interval alone would seem to settle it. */
      if (finding->may_be_drift)
        cal_table_cell (table, row, SHOWN_VERDICT)->text = _ ("unknown (may be drift)");
      cal_table_cell (table, row, key)->text
          = cal_table_keep (table, total == CAL_TOTAL_WALL ? "wall" : diff->metric->name);
    }
  return table;
}

CalTable *
cal_diff_tree (CalView *overlay, CalTreeRequest request)
{
  request.metric = CAL_SIDE_NEW;
  request.has_baseline = TRUE;
  request.baseline = CAL_SIDE_BASE;

  CalTable *table = cal_view_tree (overlay, &request);
  guint before = cal_table_find_column (table, "base", NULL),
        after = cal_table_find_column (table, "total", NULL);
  CalUnit unit = table->columns[after].unit;
  guint change
      = cal_table_add_column (table, (CalColumn){ "change", _ ("Change"), CAL_COLUMN_QUANTITY,
                                                  .unit = unit, .is_change = TRUE });
  guint percent = cal_table_add_column (
      table, (CalColumn){ "percent", "%", CAL_COLUMN_PERCENT, .is_change = TRUE });

  table->columns[before].title = _ ("Before");
  table->columns[after].title = _ ("After");
  table->columns[before].whole = table->columns[after].whole = 0;
  table->columns[cal_table_find_column (table, "self", NULL)].audience = CAL_AUDIENCE_INTERNAL;
  for (guint row = 0; row < table->n_rows; row++) {
    double base = cal_table_cell (table, row, before)->number;
    double difference = cal_table_cell (table, row, after)->number - base;

    set_figure (table, row, change, difference);
    set_figure (table, row, percent, base > 0 ? difference / base : NAN);
  }
  return table;
}
