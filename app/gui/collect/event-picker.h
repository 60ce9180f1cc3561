#pragma once

#include <gtk/gtk.h>

/* Opens a dialog that searches this machine's events, and adds the chosen one to the list in ENTRY.
 * WITH_SETS offers sets and ratios too. */
void cal_pick_event (GtkEntry *entry, gboolean with_sets);
