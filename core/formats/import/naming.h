#pragma once

#include "symbols/namer.h"

#include <gio/gio.h>

/* Names all the frames of a run that has all its samples, snapshots the hot code and adds the
 * namer's diagnostics. The namer must know the modules. If it is cancelled, names are missing. */
void cal_name_imported_frames (CalNamer *namer, CalRun *run, GCancellable *cancel);
