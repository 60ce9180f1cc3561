#pragma once

#include "analyze/view.h"

/* Call trees, computed only as far as they are asked for. */

typedef struct {
  CalId metric;
  gboolean bottom_up;      /* start from where samples end, with callers as children */
  gboolean fold_recursion; /* a call back into a function on the path counts as that function */
  const CalId *path;       /* the functions from the top down to the row whose insides are wanted */
  guint path_length;
  guint max_depth;       /* levels to give below the path; 0 for no limit */
  gint64 min_total;      /* lighter rows are left out */
  gboolean hot_path;     /* past max_depth, go on opening the heaviest child while it dominates */
  gboolean has_baseline; /* also give the totals of a second metric, in a "base" column */
  CalId baseline;        /* that metric; a row is as heavy as the larger of its two totals */
} CalTreeRequest;

/* Nested rows, each after its parent and its heavier siblings' subtrees, keyed by function.
 * Columns: function, total, self, module, and the internal "inlined" and "expandable" (1 or 0). In
 * a bottom-up tree, total is the weight that ended in the top row's function through these callers,
 * and self is the part of it that has no further caller. */
CalTable *cal_view_tree (CalView *view, const CalTreeRequest *request);

/* The LIMIT heaviest whole stacks. A top row has the stack's innermost function and its weight, as
 * function, self and module; its children are the callers, innermost first. */
CalTable *cal_view_hot_paths (CalView *view, CalId metric, guint limit);
