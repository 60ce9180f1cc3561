#include "analyze/compare/diff.h"
#include "analyze/stacks.h"

#include <glib/gi18n.h>
#include <math.h>

/* A frame and a function for each pair, under the pair's id. */
static void
add_pairs (CalRun *overlay, const GArray *pairs)
{
  CalNames *names = overlay->names;
  g_autoptr (GHashTable) modules = g_hash_table_new (g_str_hash, g_str_equal);

  for (CalId id = CAL_N_PLACEHOLDERS; id < pairs->len; id++) {
    const CalPair *pair = CAL_AT (pairs, CalPair, id);
    CalFunction function = *cal_names_function (pair->run->names, pair->function);
    const CalModule *module = CAL_AT (pair->run->modules, CalModule, function.module);

    if (!g_hash_table_contains (modules, module->name))
      g_hash_table_insert (modules, module->name,
                           GUINT_TO_POINTER (cal_run_add_module (overlay, module->kind,
                                                                 module->name, module->path)));
    function.module = GPOINTER_TO_UINT (g_hash_table_lookup (modules, module->name));
    function.name = g_string_chunk_insert (names->strings, pair->name);
    function.file = pair->file ? cal_names_add_file (names, pair->file) : CAL_NONE;
    g_array_append_val (names->functions, function);
    g_array_append_vals (names->locations, &(CalLocation){ id, function.file, 0, CAL_NONE }, 1);
    g_array_append_val (names->frame_locations, id);
    g_array_append_vals (overlay->frames, &(CalFrame){ 0, function.module }, 1);
  }
}

/* WEIGHTS has a double for each node of the overlay and each side. */
static void
add_stacks (CalRun *overlay, GArray *weights, const CalDiff *diff, CalSide side, CalRun *run)
{
  g_autoptr (CalView) view = cal_diff_view (diff, run);
  const CalStacks *stacks = view->stacks;
  g_autofree CalId *pairs = cal_pairing_map (diff->pairing, side, run);
  g_autofree CalId *nodes = g_new (CalId, stacks->n_nodes);
  CalId metric = cal_run_find_metric (run, diff->metric->name);
  double scale
      = 1.0 / MAX (CAL_AT (run->metrics, CalMetric, metric)->merged, 1) / diff->runs[side]->len;

  /* To compare shares, both sides are stretched to the base's total. */
  if (cal_settings_flag (diff->settings, CAL_OPTION_SHARES))
    scale = diff->overall[CAL_TOTAL_METRIC].change.base / MAX (cal_view_total (view, metric), 1)
            / diff->runs[side]->len;

  for (CalId node = 0; node < stacks->n_nodes; node++) {
    CalId parent = stacks->nodes[node].parent;

    nodes[node] = parent == CAL_NONE ? CAL_NONE : nodes[parent];
    for (CalId step = stacks->nodes[node].step; step <= cal_stacks_last_step (stacks, node); step++)
      nodes[node] = cal_run_add_node (overlay, nodes[node],
                                      pairs[cal_stacks_step (stacks, step)->function]);
    g_array_set_size (weights, overlay->nodes->len * CAL_N_SIDES);
    g_array_index (weights, double, nodes[node] * CAL_N_SIDES + side)
        += scale * cal_stacks_self (stacks, metric, node);
  }
}

CalRun *
cal_diff_overlay (const CalDiff *self)
{
  const char *const titles[] = { _ ("before"), _ ("after") };
  g_autoptr (GArray) weights = g_array_new (FALSE, TRUE, sizeof (double));
  CalRun *overlay = cal_run_new ();

  overlay->info->status = CAL_RUN_COMPLETE;
  cal_run_add_thread (overlay, CAL_ABSENT,
                      cal_run_add_process (overlay, CAL_ABSENT, CAL_NONE, CAL_ORIGIN_START, ""),
                      "");
  add_pairs (overlay, cal_pairing_pairs (self->pairing));
  for (CalSide side = 0; side < CAL_N_SIDES; side++) {
    cal_run_add_metric (overlay, titles[side], self->metric->unit, self->metric->source,
                        MAX (self->metric->period, 0) / self->runs[side]->len);
    for (guint i = 0; i < self->runs[side]->len; i++)
      add_stacks (overlay, weights, self, side, self->runs[side]->pdata[i]);
  }
  cal_index_map_clear (&overlay->node_ids);

  for (guint i = 0; i < weights->len; i++)
    if (g_array_index (weights, double, i) > 0)
      cal_run_add_sample (overlay,
                          (CalSample){ CAL_ABSENT, llround (g_array_index (weights, double, i)),
                                       i / CAL_N_SIDES, 0, CAL_NO_CPU, i % CAL_N_SIDES });
  return overlay;
}
