#pragma once

#include "model/run.h"

/* Work on arrays of millions. */

/* Like g_new0(), for an array that will all be touched: huge pages spare it most page faults, which
 * would otherwise cost as much as the work. */
#define cal_bulk_new(type, count) ((type *)cal_bulk_alloc (sizeof (type), count))
gpointer cal_bulk_alloc (gsize size, gsize count);

/* The place of each node in preorder. Parents come before their children in NODES. */
CalId *cal_preorder_places (const CalNode *nodes, guint n_nodes);

/* Renumbers the stacks of a finished run in preorder. Nothing depends on that order, but passes
 * over the stacks then read memory in a row, which is several times faster. */
void cal_run_order_stacks (CalRun *run);
