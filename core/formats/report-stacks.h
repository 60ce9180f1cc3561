#pragma once

#include "formats/writers.h"

/* The first stack that each thread of a run was seen with, and what it was doing: a table each. */
CalDocument *cal_report_stacks (CalRun *run);
