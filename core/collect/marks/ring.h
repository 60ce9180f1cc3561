#pragma once

#include "collect/spec.h"
#include "model/run.h"

/* The memory that the marks of caliper_control.h are written to. */
typedef struct CalMarkRing CalMarkRing;
typedef struct caliper_mark_ CalUserMark;

/* Makes a ring, and names it in ENVIRONMENT, if SPEC asks for regions or the program at PATH has
 * marks. Otherwise it changes nothing. */
gboolean cal_mark_ring_prepare (CalMarkRing **ring, const CalSpec *spec, const char *path,
                                GStrv *environment, GError **error);
void cal_mark_ring_free (CalMarkRing *self);

/* Copies the next mark, unless there is none up to UNTIL, on cal_pmu_now()'s clock, which TIME is
 * on too. */
gboolean cal_mark_ring_read (CalMarkRing *self, gint64 until, CalUserMark *mark, gint64 *time);

gint64 cal_mark_ring_n_lost (const CalMarkRing *self);

/* Whether the ELF file has marks. */
gboolean cal_file_has_marks (int fd);
