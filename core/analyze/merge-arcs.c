#include "analyze/merge-parts.h"

void
cal_merger_add_arcs (CalMerger *self, const CalRun *run, const CalId *metrics, const CalId *threads,
                     const CalId *frames)
{
  for (guint i = 0; i < run->arcs->len; i++) {
    const CalArc *arc = CAL_AT (run->arcs, CalArc, i);

    cal_run_add_arc (self->run,
                     (CalArc){ frames[arc->site], frames[arc->callee], threads[arc->thread],
                               metrics[arc->metric], arc->reenters, arc->value });
  }
  for (guint i = 0; i < run->branches->len; i++) {
    CalBranch branch = *CAL_AT (run->branches, CalBranch, i);

    branch.from = frames[branch.from];
    branch.to = frames[branch.to];
    branch.thread = threads[branch.thread];
    cal_run_add_branch (self->run, branch);
  }
}

void
cal_merger_average_arcs (CalMerger *self)
{
  for (guint i = 0; i < self->run->arcs->len; i++) {
    CalArc *arc = CAL_AT (self->run->arcs, CalArc, i);
    guint n_runs = g_array_index (self->metric_runs, guint, arc->metric);

    arc->value = (arc->value + n_runs / 2) / n_runs;
  }
}
