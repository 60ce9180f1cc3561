#pragma once

#include "model/run.h"

/* What the window calls a run: its name, or else its program, and its id. */
char *cal_run_title (const CalRunInfo *info);
