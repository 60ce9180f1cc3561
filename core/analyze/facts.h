#pragma once

#include "analyze/view.h"

/* Tables about a run as a whole. */

/* What ran, where and when, and how long it took: key (for scripts), fact and value. */
CalTable *cal_run_facts (CalRun *run);

/* One row: samples, lost, truncated. */
CalTable *cal_run_quality (CalRun *run);

/* How far the run's figures can be trusted, in a sentence or two. Sets SEVERITY to suit. */
char *cal_run_trust (CalRun *run, CalSeverity *severity);

/* Gravest first: code, severity, message, remedy. Here and below, a column that holds the name of
 * an enumeration comes twice: first for scripts, then translated for people. */
CalTable *cal_diagnostics_table (const GArray *diagnostics);
CalTable *cal_run_diagnostics (CalRun *run);

/* metric, unit, source, total, samples. */
CalTable *cal_view_metrics (CalView *view);

/* Every process under its parent: process, pid, origin, status, "self" for each metric, command. */
CalTable *cal_view_process_tree (CalView *view);

/* How a program ended: "exit 0", "signal 11 (Segmentation fault)". NULL if it is not known. */
char *cal_format_exit (gint64 exit_code, gint64 exit_signal);

/* A row for each CalRunInfo. */
CalTable *cal_runs_table (GPtrArray *infos);

/* Whether it was counted as a whole, with nothing sampled. */
gboolean cal_run_has_only_totals (const CalRun *run);
