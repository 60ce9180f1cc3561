#pragma once

#include "analyze/compare/pairing.h"
#include "analyze/compare/statistics.h"
#include "analyze/view.h"

#include <gio/gio.h>

/* Two runs or groups compared, with change told from noise. docs/comparing.md has the method. A
 * diff never changes, and threads share it by reference. */

typedef enum {
  CAL_VERDICT_UNKNOWN,
  CAL_VERDICT_NO_CHANGE,
  CAL_VERDICT_FASTER,
  CAL_VERDICT_SLOWER,
} CalVerdict;

extern const char *const cal_verdict_names[]; /* for scripts */
const char *cal_verdict_title (CalVerdict verdict);

typedef struct {
  CalEstimate change;
  CalVerdict verdict;
  gboolean may_be_drift; /* of a total: it moved, and yet the verdict is unknown */
} CalFinding;

typedef enum {
  CAL_TOTAL_METRIC,
  CAL_TOTAL_WALL,
  CAL_N_TOTALS,
} CalTotal;

typedef struct {
  GPtrArray *runs[CAL_N_SIDES]; /* CalRun */
  CalSettings *settings;
  const CalMetric *metric;
  double min_effect; /* as a fraction */
  gboolean paired;   /* the runs were measured in pairs of random order */
  gboolean exact;    /* the metric is a count that does not vary */
  gboolean busy;     /* other work took much of the machine */

  CalPairing *pairing;
  guint n_pairs;
  double *costs[CAL_N_SIDES];  /* self costs, at pair * the side's runs + run */
  double *totals[CAL_N_SIDES]; /* at CalTotal * the side's runs + run */
  gboolean judges[CAL_N_TOTALS];

  CalFinding *functions; /* by pair */
  CalFinding overall[CAL_N_TOTALS];
  CalVerdict verdict;
  CalTotal deciding;      /* the total that the verdict is about */
  gboolean shifted_alike; /* the total moved, but drift could have done that */
} CalDiff;

/* BASE and NEW_RUNS are CalRuns. Reads the filter and diff options of SETTINGS. Fails if the sides
 * have no metric that can be compared. */
CalDiff *cal_diff_new (GPtrArray *base, GPtrArray *new_runs, const CalSettings *settings,
                       GCancellable *cancel, GError **error);
CalDiff *cal_diff_ref (CalDiff *self);
void cal_diff_unref (CalDiff *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalDiff, cal_diff_unref)

static inline gboolean
cal_verdict_is_change (CalVerdict verdict)
{
  return verdict == CAL_VERDICT_FASTER || verdict == CAL_VERDICT_SLOWER;
}

static inline CalSeries
cal_diff_series (const CalDiff *self, double *const figures[CAL_N_SIDES], CalSide side, guint index)
{
  guint n_runs = self->runs[side]->len;

  return (CalSeries){ figures[side] + (gsize)index * n_runs, n_runs };
}

/* A run of a side, or its mean, through the diff's filter. */
CalView *cal_diff_view (const CalDiff *self, CalRun *run);

/* Both sides' mean stacks as one run, for trees and flame graphs. Its metrics are the sides, by
 * CalSide, and its functions are the pairs. A metric's period is the weight that one sample has in
 * the mean. It has no lines and no times. */
CalRun *cal_diff_overlay (const CalDiff *self);

/* Whether more pairs of runs are unlikely to change the answer. */
gboolean cal_diff_is_settled (const CalDiff *self);

typedef enum {
  CAL_GATE_PASSED,
  CAL_GATE_TRIPPED,
  CAL_GATE_UNDECIDED,
} CalGate;

/* Whether the new side is slower by more than --fail-above. It passes if that is not set. */
CalGate cal_diff_gate (const CalDiff *self);
