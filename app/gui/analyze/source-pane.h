#pragma once

#include "analyze/pane.h"

/* For a pane of the type cal_source_pane. */

/* Goes to the function's hottest line or, from one of its hot lines, to the next. */
void cal_source_pane_next_hot_line (CalPane *pane);

void cal_source_pane_open_editor (CalPane *pane);
