#pragma once

#include "analyze/view.h"

/* Cost by process, thread, module, file, function, line or instruction. */

/* A row for each thing at LEVEL that has a cost, heaviest first by the first metric. Each metric
 * has a "self" column and, below threads, a "total" column, in which recursion counts once. The
 * other columns are, by level:
 *
 * - process: process, pid, command
 * - thread: thread, tid, process, pid
 * - module: module, path
 * - file: file
 * - function: function, module, file, line
 * - line: function, file, line, text
 * - instruction: those of cal_view_disassembly()
 *
 * WITHIN, unless it is 0, is a module, file, function or line that rows must belong to;
 * instructions need one of the last two. To look inside a process or thread, filter the view. */
CalTable *cal_view_costs (CalView *view, CalLevel level, CalKey within);

/* The LIMIT rows with the most "self" of METRIC, without those that have none. */
CalTable *cal_table_heaviest (CalTable *table, const CalMetric *metric, guint limit);

/* The function that a function, line or instruction key belongs to in this view, or CAL_NONE. */
CalId cal_view_key_function (const CalView *view, CalKey key);

/* Finds the functions whose name contains TEXT, in any case. Returns a byte for each function of
 * the run, 1 where it matches, and sets TOTAL to the weight in or under any of them. */
guint8 *cal_view_search (CalView *view, const char *text, CalId metric, gint64 *total);
