#pragma once

#include "analyze/compare/diff.h"

/* A diff, with what its panes need. Made off the main thread; it never changes after that. */
typedef struct {
  CalDiff *diff;
  CalTable *functions, *totals, *conditions;
  GPtrArray *advice; /* CalAdvice that explains a regression */
  GStrv metrics;     /* those that both sides have */

  /* Made by whichever job first needs them. */
  CalView *overlay;
  struct CalComparedSide *sides[CAL_N_SIDES];
} CalComparison;

/* One side's mean run. */
typedef struct CalComparedSide {
  CalView *view;
  CalId *pairs; /* of each function */
} CalComparedSide;

/* Takes DIFF. */
CalComparison *cal_comparison_new (CalDiff *diff);
CalComparison *cal_comparison_ref (CalComparison *self);
void cal_comparison_unref (CalComparison *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalComparison, cal_comparison_unref)

/* Any thread but the main one. The results are borrowed. */
CalView *cal_comparison_overlay (CalComparison *self);
const CalComparedSide *cal_comparison_side (CalComparison *self, CalSide side);
