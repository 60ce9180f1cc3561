#pragma once

#include "formats/import/import.h"

/* What our own exports say when a profile had no call counts. The format has to give one. */
#define CAL_CALLGRIND_UNCOUNTED "Calls: not counted"

/* Reads the files of Callgrind and Cachegrind, and of the tools that write their format, into one
 * run. Events of one name add up over the files. Each is a metric of that name, with arcs; the
 * counts of the calls are one more, "calls", which comes after the first file's events. */
typedef struct CalCallgrind CalCallgrind;

/* RUN must have no frames but the placeholders, and metrics only of other names. RUN and OPTIONS
 * are borrowed. The files say nothing of which build ran, so names are theirs, unless
 * BINARIES_ARE_CURRENT vouches for the binaries that are at their paths now. Instructions
 * (--dump-instr=yes) are then named from those, with inlined code and snapshots. */
CalCallgrind *cal_callgrind_new (CalRun *run, CalMetricSource source, gboolean binaries_are_current,
                                 const CalImportOptions *options);
void cal_callgrind_free (CalCallgrind *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalCallgrind, cal_callgrind_free)

/* After a failure, the run has a part of the file. */
gboolean cal_callgrind_read (CalCallgrind *self, const char *path, GError **error);

/* Call it once, after the last file. */
void cal_callgrind_finish (CalCallgrind *self);
