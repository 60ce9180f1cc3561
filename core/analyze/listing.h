#pragma once

#include "analyze/view.h"

/* Source and machine code with their costs, from the run's snapshots. Each metric has "self" and
 * "total" columns, absent where there is no cost. The table's note says why it is empty, or that
 * its text may not match the binary. */

/* The files (CalId) that hold a function's lines, heaviest first. Often one; none without debug
 * information. */
GArray *cal_view_function_files (CalView *view, CalId function);

/* A row for each line of FILE, or only for those with a cost if there is no snapshot. Costs cover
 * every function in the file; a line's total includes what it calls and what was inlined at it.
 * Columns: line, text, and the internal "in_function", 1 where FUNCTION has a cost on the line.
 * Rows with a cost have a line key, of FUNCTION if it has one there. */
CalTable *cal_view_source (CalView *view, CalId file, CalId function);

/* The instructions that make up a function; for an inlined one, those of the functions that hold
 * it, heaviest first. Only what FUNCTION spends is counted, so the self column adds up to its self
 * cost. Columns: address, instruction, the line in FILE that the instruction belongs to or was
 * inlined at, and "source" (its own file and line); and the internal "jump_target" (an address),
 * "is_jump_target" (1 or 0) and "holder" (the name of the function that holds the code, on the
 * first row of each piece). Rows with a cost have an instruction key. Without a snapshot there are
 * only the sampled addresses. */
CalTable *cal_view_disassembly (CalView *view, CalId function, CalId file);
