#pragma once

#include "model/run.h"
#include "symbols/search.h"

/* Better names for a stored run, from files that were not at hand when it was measured. */

/* The ids (CalId) of the programs and libraries that were sampled and have no source lines. */
GArray *cal_run_bare_modules (const CalRun *run);

/* Names those modules anew wherever the very same build is found, and reads the source files that
 * could not be read where a map now puts them. Nobody else may have RUN yet. Takes SEARCH. Returns
 * the names (borrowed) of the modules and files that gained. */
GPtrArray *cal_run_rename (CalRun *run, CalSearch *search, gboolean keep_source);
