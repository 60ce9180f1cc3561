#pragma once

#include "analyze/stacks.h"

/* What a step belongs to at each level from module to line. */

/* The id in the step's key at LEVEL. */
CalId cal_step_id (const CalRun *run, const CalStep *step, CalLevel level);

/* Whether a step belongs to WITHIN. Every step belongs to 0. */
gboolean cal_step_is_within (const CalRun *run, const CalStep *step, CalKey within);

/* The instructions of the steps that belong to WITHIN; see cal_view_disassembly(). */
CalTable *cal_view_instructions (CalView *view, CalKey within, CalId file);

/* At process * metrics + metric. */
gint64 *cal_view_process_weights (const CalView *view);
