#include "formats/import/naming.h"

#define BATCH 50000

/* Metrics differ in unit, so each gets the same weight in all. */
#define WEIGHT_OF_METRIC 1e12

static double *
weigh_nodes (const CalRun *run)
{
  const gint64 *weights = (const gint64 *)run->samples.weight->data;
  const guint16 *metrics = (const guint16 *)run->samples.metric->data;
  g_autofree double *totals = g_new0 (double, run->metrics->len);
  double *nodes = g_new0 (double, run->nodes->len);

  for (guint i = 0; i < run->samples.weight->len; i++)
    totals[metrics[i]] += weights[i];
  for (guint i = 0; i < run->samples.weight->len; i++)
    nodes[g_array_index (run->samples.stack, CalId, i)]
        += weights[i] * WEIGHT_OF_METRIC / MAX (totals[metrics[i]], 1);
  return nodes;
}

static void
weigh (CalNamer *namer, const CalRun *run)
{
  typedef struct {
    double own, total;
  } Weight;
  g_autofree double *nodes = weigh_nodes (run);
  g_autofree Weight *frames = g_new0 (Weight, run->frames->len);

  for (CalId id = 0; id < run->nodes->len; id++)
    frames[CAL_AT (run->nodes, CalNode, id)->frame].own += nodes[id];
  for (CalId id = run->nodes->len; id-- > 0;) {
    const CalNode *node = CAL_AT (run->nodes, CalNode, id);

    frames[node->frame].total += nodes[id];
    if (node->parent != CAL_NONE)
      nodes[node->parent] += nodes[id];
  }
  for (CalId id = 0; id < run->frames->len; id++)
    cal_namer_add_weight (namer, id, frames[id].own,
                          MIN (frames[id].total, WEIGHT_OF_METRIC * run->metrics->len));
}

void
cal_name_imported_frames (CalNamer *namer, CalRun *run, GCancellable *cancel)
{
  for (guint first; (first = run->names->frame_locations->len) < run->frames->len;) {
    if (g_cancellable_is_cancelled (cancel))
      return;
    cal_namer_name_frames (namer, CAL_AT (run->frames, CalFrame, first),
                           MIN (run->frames->len - first, BATCH));
  }
  weigh (namer, run);
  cal_namer_snapshot_code (namer);
  cal_namer_diagnose (namer, run->diagnostics);
}
