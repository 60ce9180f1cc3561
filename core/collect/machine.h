#pragma once

#include "model/table.h"

/* What this machine lets this user measure, found by trying. A row for each capability, with the
 * columns capability, available (1 or 0; for scripts), state, detail and remedy. Any thread. */
CalTable *cal_machine_capabilities (void);

/* That table as text, to send to another machine, and back. */
char *cal_capabilities_print (const CalTable *table);
CalTable *cal_capabilities_parse (const char *host, const char *text, GError **error);
