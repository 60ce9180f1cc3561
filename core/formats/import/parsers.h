#pragma once

#include "formats/import/input.h"

/* Each fills a new run from the start of its input, or sets the input's error. */

void cal_read_perf (CalInput *input, CalRun *run);
void cal_read_pprof (CalInput *input, CalRun *run);
void cal_read_callgrind (CalInput *input, CalRun *run);
void cal_read_folded (CalInput *input, CalRun *run);

/* Whether the first bytes of a file are of the format. */
gboolean cal_looks_like_pprof (CalCursor start);
gboolean cal_looks_like_callgrind (CalCursor start);

/* Sets the error for a file of no known format. */
void cal_refuse_foreign (CalInput *input);

/* For the namer to take. */
CalSearch *cal_import_search (const CalImportOptions *options);
