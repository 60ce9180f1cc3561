#pragma once

#include "symbols/symbol-table.h"

/* Where functions begin and end, by the unwind tables that even a stripped file has. */
typedef struct CalEhFrame CalEhFrame;

CalEhFrame *cal_eh_frame_new (CalElfFile *file);
void cal_eh_frame_free (CalEhFrame *self);

/* Gives the bounds of the function at ADDRESS; or returns FALSE, and gives those of the gap. */
gboolean cal_eh_frame_find (CalEhFrame *self, guint64 address, CalSymbol *bounds);
