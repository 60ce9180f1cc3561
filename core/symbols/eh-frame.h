#pragma once

#include "symbols/symbol-table.h"

/* Where functions begin and end, by the unwind tables that even a stripped file has. */
typedef struct CalEhFrame CalEhFrame;

CalEhFrame *cal_eh_frame_new (CalElfFile *file);
void cal_eh_frame_free (CalEhFrame *self);

/* Gives the bounds of the function at ADDRESS; or returns FALSE, and gives those of the gap. */
gboolean cal_eh_frame_find (CalEhFrame *self, guint64 address, CalSymbol *bounds);

/* STARTS_PLAINLY is set if the stack is as a call leaves it, which it is not in the cold part of a
 * function that has a frame. */
typedef void (*CalEhFrameFunc) (const CalSymbol *bounds, gboolean starts_plainly, gpointer data);

void cal_eh_frame_list (CalEhFrame *self, CalEhFrameFunc visit, gpointer data);
