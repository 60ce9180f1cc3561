#pragma once

#include "model/run.h"
#include "symbols/search.h"

/* Gives frames their functions, lines and inline chains, and snapshots the source and machine code
 * behind them. It never uses the network. Use it on one thread at a time. */
typedef struct CalNamer CalNamer;

/* NAMES is borrowed, and is the only part of a run that the namer touches. Takes SEARCH. */
CalNamer *cal_namer_new (CalNames *names, CalSearch *search, gboolean keep_source);
void cal_namer_free (CalNamer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalNamer, cal_namer_free)

/* Says that the frames are from a recording. Its kernel is named from KERNEL_LIST, a file like
 * /proc/kallsyms, or not at all if that is NULL. */
void cal_namer_set_recorded (CalNamer *self, const char *kernel_list);

/* Introduces module ID, before any of its frames; MODULE is copied. FD is the namer's to close. It
 * reads the very ELF image that was mapped (for the vdso, a copy), or is -1 if there is none.
 * PID is the process that an anonymous module belongs to. The file is not read until a frame
 * needs it. */
void cal_namer_add_module (CalNamer *self, CalId id, const CalModule *module, int fd, gint64 pid);

/* Names the run's next N_FRAMES frames, from names->frame_locations->len on, and snapshots the
 * source files that they are the first to name. Every frame gets a name of some kind. */
void cal_namer_name_frames (CalNamer *self, const CalFrame *frames, guint n_frames);

/* The name of the variable that covers PLACE, and how far into it that is; or NULL. The name lives
 * as long as the namer. */
const char *cal_namer_find_variable (CalNamer *self, CalFrame place, guint64 *offset);

/* Adds to the weight of samples that ended in a named frame, and of those that passed through it
 * or ended there. These decide which code is hot, and which missing symbols matter. */
void cal_namer_add_weight (CalNamer *self, CalId frame, gint64 self_weight, gint64 total_weight);

/* Snapshots the code of the hot functions that have no snapshot yet. */
void cal_namer_snapshot_code (CalNamer *self);

/* The same while samples are still coming: it leaves out what may yet turn out to be cold. */
void cal_namer_snapshot_settled_code (CalNamer *self);

/* Adds diagnostics on missing symbols, debug information and source. Call it once, at the end. */
void cal_namer_diagnose (CalNamer *self, GArray *diagnostics);
