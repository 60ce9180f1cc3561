#pragma once

#include "collect/counters/catalog.h"
#include "pmu-names.h"

/* Finds out which events this machine has, by the catalog's names or by any other. Any thread. */

/* The ways (CalPmuCode) in which a core of FAMILY might count NAME, best first. */
GArray *cal_event_codes (const CalPmuCore *core, const CalCpuFamily *family, const char *name);

/* Returns 0 and the first of those that opens; otherwise an errno, ENOENT if there is none. */
int cal_event_try (const CalPmuCore *core, const char *name, CalPmuModes modes, CalPmuCode *code);

/* Whether NAME is counted by the kernel, and not by a core. */
gboolean cal_event_is_software (const char *name);

/* Adds to NAMES the events behind NAME: itself, unless the family has a formula for it. */
void cal_event_add_inputs (const CalCpuFamily *family, const char *name, GPtrArray *names);

/* The events (owned) behind a metric. */
GPtrArray *cal_derived_inputs (const CalDerived *metric, const CalCpuFamily *family);

/* Whether some core can count all that an event, or a metric, needs. With a SIMULATOR, whether that
 * can. */
gboolean cal_event_is_available (const char *name, const CalCpuFamily *simulator);
gboolean cal_derived_is_available (const CalDerived *metric, const CalCpuFamily *simulator);
gboolean cal_event_set_is_available (const CalEventSet *set, const CalCpuFamily *simulator);

/* A sentence that suggests names like NAME, or where to look for them. */
char *cal_event_suggest (const char *name);
