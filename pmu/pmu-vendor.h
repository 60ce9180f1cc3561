#pragma once

#include "pmu-names.h"

/* The vendors' own event names, from libpfm4. Without that library there are none. */

gboolean cal_pmu_vendor_encode (const CalPmuCore *core, const char *name, CalPmuCode *code);
void cal_pmu_vendor_list (CalPmuNameVisitor visit, gpointer data);
