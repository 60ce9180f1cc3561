#pragma once

#include "model/table.h"

/* What can be measured, for `caliper info` and the window's event picker. Any thread. */

/* A row for each measurement, set, derived metric and event that has every word of WORDS in its
 * name or its description; for all of them if WORDS is NULL. Columns: name, kind (for scripts, and
 * again for people), available, here (how this machine has it), description, and definition. */
CalTable *cal_reference_search (const char *words);

/* The rows for one name: itself, and what it is made of. NULL if there is nothing of that name. */
CalTable *cal_reference_explain (const char *name);
