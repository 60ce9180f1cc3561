#include "analyze/compare/judge.h"

#include <math.h>

/* The chance that any function is said to have changed when none did. */
#define FUNCTION_RISK 0.025
/* Functions with less than this part of the total are not tested, which spares the others the
 * correction for them; nor does a change count that is less than half of it. */
#define LEAST_SHARE 0.01
/* Between sides measured at different times, the machine alone may change a time by this factor. */
#define MOST_DRIFT 1.5
/* Looking after every pair gives noise many chances, so a series takes at least this many. */
#define LEAST_PAIRS 5
/* When the total has changed, a series goes on this long to find a function that did. */
#define SEARCHING_PAIRS 15

static gboolean
may_drift (const CalDiff *self)
{
  return !self->paired && !self->exact;
}

static double
resolution (const CalDiff *self)
{
  gboolean as_shares = cal_settings_flag (self->settings, CAL_OPTION_SHARES);

  return as_shares ? 1e-4 : MAX (self->metric->period, 1);
}

static CalEstimate
test (const CalDiff *self, double *const figures[CAL_N_SIDES], guint index, double least_noise,
      gboolean is_exact)
{
  CalEstimate change = cal_test_change (cal_diff_series (self, figures, CAL_SIDE_BASE, index),
                                        cal_diff_series (self, figures, CAL_SIDE_NEW, index),
                                        self->paired, least_noise);

  if (is_exact && isnan (change.low))
    return (CalEstimate){ change.base, change.change, change.change, change.change,
                          change.change == 0 };
  return change;
}

/* The size that effects are measured against. It is the same whichever side is the base. */
static double
smaller_mean (CalEstimate change)
{
  return MIN (change.base, change.base + change.change);
}

static double
larger_mean (CalEstimate change)
{
  return MAX (change.base, change.base + change.change);
}

static CalVerdict
direction (CalEstimate change)
{
  return change.change > 0 ? CAL_VERDICT_SLOWER : CAL_VERDICT_FASTER;
}

static CalVerdict
lack_of_change (CalEstimate change, double least_effect)
{
  return change.low >= -least_effect && change.high <= least_effect ? CAL_VERDICT_NO_CHANGE
                                                                    : CAL_VERDICT_UNKNOWN;
}

static gboolean
is_beyond_drift (const CalDiff *self, CalEstimate change)
{
  double least = MIN (fabs (change.low), fabs (change.high));

  return !self->busy && change.low * change.high > 0
         && least >= (MOST_DRIFT - 1) * smaller_mean (change);
}

static double
least_function_effect (const CalDiff *self, CalEstimate change, double whole)
{
  return MAX (self->min_effect * smaller_mean (change), LEAST_SHARE / 2 * whole);
}

/* What a function costs beside the others is free of drift, which hits them all alike. */
typedef struct {
  double *others[CAL_N_SIDES]; /* by run: the cost of the functions not found to have changed */
} Yardstick;

static void
add_to_yardstick (Yardstick *self, const CalDiff *diff, CalId pair, double factor)
{
  for (CalSide side = 0; side < CAL_N_SIDES; side++) {
    CalSeries costs = cal_diff_series (diff, diff->costs, side, pair);

    for (guint run = 0; run < costs.count; run++)
      self->others[side][run] += factor * costs.values[run];
  }
}

/* Whether a pair, which is out of the yardstick, moved against it in the way that it moved itself.
 */
static gboolean
stands_out (const CalDiff *self, const Yardstick *yardstick, CalId pair, double risk)
{
  CalEstimate own = self->functions[pair].change;
  g_autofree double *base = g_new (double, self->runs[CAL_SIDE_BASE]->len);
  g_autofree double *changed = g_new (double, self->runs[CAL_SIDE_NEW]->len);
  double *ratios[] = { base, changed };

  for (CalSide side = 0; side < CAL_N_SIDES; side++) {
    CalSeries costs = cal_diff_series (self, self->costs, side, pair);

    for (guint run = 0; run < costs.count; run++) {
      if (yardstick->others[side][run] < 10 * resolution (self))
        return FALSE;
      ratios[side][run] = costs.values[run] / yardstick->others[side][run];
    }
  }

  CalEstimate relative = test (self, ratios, 0, 1e-9, FALSE);
  return relative.p <= risk && direction (relative) == direction (own)
         && fabs (relative.change) >= self->min_effect * smaller_mean (relative);
}

static int
compare_evidence (gconstpointer a, gconstpointer b, gpointer findings)
{
  double left = ((CalFinding *)findings)[*(const CalId *)a].change.p;
  double right = ((CalFinding *)findings)[*(const CalId *)b].change.p;

  return (left > right) - (left < right);
}

static int
compare_factors (gconstpointer a, gconstpointer b, gpointer findings)
{
  CalEstimate left = ((CalFinding *)findings)[*(const CalId *)a].change;
  CalEstimate right = ((CalFinding *)findings)[*(const CalId *)b].change;
  double difference
      = smaller_mean (left) / larger_mean (left) - smaller_mean (right) / larger_mean (right);

  return (difference > 0) - (difference < 0);
}

/* Takes back the verdicts that drift could explain. The function that moved most goes first, and
 * leaves the yardstick if it holds, so that it cannot make the others seem to move. */
static void
discount_drift (CalDiff *self, GArray *changed, guint n_tested)
{
  g_autofree double *base = g_new0 (double, self->runs[CAL_SIDE_BASE]->len);
  g_autofree double *new_side = g_new0 (double, self->runs[CAL_SIDE_NEW]->len);
  Yardstick yardstick = { { base, new_side } };

  for (CalId pair = 0; pair < self->n_pairs; pair++)
    add_to_yardstick (&yardstick, self, pair, 1);
  g_array_sort_with_data (changed, compare_factors, self->functions);
  for (guint i = 0; i < changed->len; i++) {
    CalId pair = g_array_index (changed, CalId, i);

    add_to_yardstick (&yardstick, self, pair, -1);
    if (!is_beyond_drift (self, self->functions[pair].change)
        && !stands_out (self, &yardstick, pair, FUNCTION_RISK / n_tested)) {
      self->functions[pair].verdict = CAL_VERDICT_UNKNOWN;
      add_to_yardstick (&yardstick, self, pair, 1);
    }
  }
}

static double
function_whole (const CalDiff *self)
{
  return cal_settings_flag (self->settings, CAL_OPTION_SHARES)
             ? 1
             : larger_mean (self->overall[CAL_TOTAL_METRIC].change);
}

static void
judge_functions (CalDiff *self)
{
  /* A count has no noise to hide in, so even a function of a small share is judged. */
  double whole = cal_metric_counts_entries (self->metric) ? 0 : function_whole (self);
  g_autoptr (GArray) tested = g_array_new (FALSE, FALSE, sizeof (CalId));
  g_autoptr (GArray) changed = g_array_new (FALSE, FALSE, sizeof (CalId));

  self->functions = g_new (CalFinding, self->n_pairs);
  for (CalId pair = 0; pair < self->n_pairs; pair++) {
    CalEstimate change = test (self, self->costs, pair, resolution (self), self->exact);

    self->functions[pair]
        = (CalFinding){ change,
                        lack_of_change (change, least_function_effect (self, change, whole)) };
    if (larger_mean (change) >= LEAST_SHARE * whole && larger_mean (change) > 0)
      g_array_append_val (tested, pair);
  }

  /* Holm's correction: each test in turn, from the strongest, until one fails. */
  g_array_sort_with_data (tested, compare_evidence, self->functions);
  for (guint rank = 0; rank < tested->len; rank++) {
    CalId pair = g_array_index (tested, CalId, rank);
    CalFinding *finding = &self->functions[pair];

    if (finding->change.p > FUNCTION_RISK / (tested->len - rank))
      break;
    if (fabs (finding->change.change) >= least_function_effect (self, finding->change, whole)) {
      finding->verdict = direction (finding->change);
      g_array_append_val (changed, pair);
    }
  }
  if (may_drift (self) && !cal_settings_flag (self->settings, CAL_OPTION_SHARES))
    discount_drift (self, changed, tested->len);
}

/* Whether the functions that changed are enough to move a total by the least effect, its way. */
static gboolean
is_explained (const CalDiff *self, CalEstimate change)
{
  CalEstimate total = self->overall[CAL_TOTAL_METRIC].change;
  double explained = 0;

  for (CalId pair = 0; pair < self->n_pairs; pair++)
    if (cal_verdict_is_change (self->functions[pair].verdict))
      explained += self->functions[pair].change.change;
  return explained * change.change > 0
         && fabs (explained) >= self->min_effect * smaller_mean (total);
}

static void
judge_total (CalDiff *self, CalTotal total)
{
  CalFinding *finding = &self->overall[total];
  double least_effect = self->min_effect * smaller_mean (finding->change);

  finding->verdict = lack_of_change (finding->change, least_effect);
  if (finding->change.p > CAL_INTERVAL_RISK || fabs (finding->change.change) < least_effect)
    return;
  if (!may_drift (self) || is_beyond_drift (self, finding->change)
      || (is_explained (self, finding->change) && (total == CAL_TOTAL_METRIC || !self->busy)))
    finding->verdict = direction (finding->change);
  else
    self->shifted_alike = finding->may_be_drift = TRUE;
}

void
cal_diff_judge (CalDiff *self)
{
  self->overall[CAL_TOTAL_METRIC].change
      = test (self, self->totals, CAL_TOTAL_METRIC, MAX (self->metric->period, 1), self->exact);
  self->overall[CAL_TOTAL_WALL].change = test (self, self->totals, CAL_TOTAL_WALL, 1, FALSE);
  judge_functions (self);
  for (CalTotal total = 0; total < CAL_N_TOTALS; total++)
    if (self->judges[total])
      judge_total (self, total);

  /* Users wait for wall time, so a change in that comes first. */
  CalVerdict wall = self->overall[CAL_TOTAL_WALL].verdict;
  CalVerdict metric = self->overall[CAL_TOTAL_METRIC].verdict;
  self->deciding = self->judges[CAL_TOTAL_WALL]
                           && (cal_verdict_is_change (wall) || metric == CAL_VERDICT_NO_CHANGE)
                       ? CAL_TOTAL_WALL
                       : CAL_TOTAL_METRIC;
  self->verdict = self->overall[self->deciding].verdict;
  self->shifted_alike &= self->verdict == CAL_VERDICT_UNKNOWN;
}

CalGate
cal_diff_gate (const CalDiff *self)
{
  double limit = cal_settings_fraction (self->settings, CAL_OPTION_FAIL_ABOVE);
  CalEstimate deciding = self->overall[self->deciding].change;

  if (isnan (limit) || self->verdict == CAL_VERDICT_FASTER)
    return CAL_GATE_PASSED;
  if (self->verdict == CAL_VERDICT_SLOWER && deciding.change > limit * deciding.base)
    return CAL_GATE_TRIPPED;
  for (CalTotal total = 0; total < CAL_N_TOTALS; total++)
    if (self->judges[total]
        && !(self->overall[total].change.high <= limit * self->overall[total].change.base))
      return CAL_GATE_UNDECIDED;
  return CAL_GATE_PASSED;
}

gboolean
cal_diff_is_settled (const CalDiff *self)
{
  guint n_pairs = self->runs[CAL_SIDE_BASE]->len;
  gboolean found = FALSE, suspected = FALSE;

  if (n_pairs < LEAST_PAIRS || self->verdict == CAL_VERDICT_UNKNOWN
      || cal_diff_gate (self) == CAL_GATE_UNDECIDED)
    return FALSE;
  for (CalId pair = 0; pair < self->n_pairs; pair++) {
    const CalFinding *finding = &self->functions[pair];

    found |= cal_verdict_is_change (finding->verdict);
    suspected |= finding->verdict == CAL_VERDICT_UNKNOWN
                 && fabs (finding->change.change) >= self->min_effect / 2 * function_whole (self);
  }
  return n_pairs >= SEARCHING_PAIRS
         || (!suspected && (found || self->verdict == CAL_VERDICT_NO_CHANGE));
}
