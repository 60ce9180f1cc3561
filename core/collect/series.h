#pragma once

#include "analyze/compare/diff.h"
#include "collect/collector.h"

/* Several runs in a row. The conditions of cal_collect() hold. A series ends early, keeping its
 * runs, when one is stopped or ended by a signal. */

typedef struct {
  const char *project;
  int channel;
  void (*announce) (guint index, guint most, gpointer data); /* before each run or pair; or NULL */
  gpointer data;

  CalOutcome last;          /* of the last run */
  GArray *ids[CAL_N_SIDES]; /* gint64: the runs that count, in last.project; see below for sides */
  int exit_status;          /* the last that was not 0 */
} CalRunSeries;

void cal_run_series_clear (CalRunSeries *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CalRunSeries, cal_run_series_clear)

/* Measures SPEC as often as --repeat says, as one group, which is the new side. */
gboolean cal_collect_repeats (CalRunSeries *self, const CalSpec *spec, GError **error);

/* Measures two specifications in pairs of random order, a group for each, until their diff is
 * settled or --max-pairs is reached. SETTINGS has that and the diff's options. */
CalDiff *cal_collect_pairs (CalRunSeries *self, CalSpec *const specs[CAL_N_SIDES],
                            const CalSettings *settings, GError **error);
