#pragma once

#include "pmu-cores.h"

#include <linux/perf_event.h>

/* Event names, from the kernel's generic list, from sysfs and from libpfm4. Case does not matter.
 * Any thread. */

typedef struct {
  guint32 type;
  guint64 config[3];
} CalPmuCode;

/* NAME is one from cal_pmu_list_names(), "r01c2", or "PMU/TERM=VALUE,…/". A vendor's name may have
 * "." for ":". FALSE if CORE has no such event. */
gboolean cal_pmu_encode (const CalPmuCore *core, const char *name, CalPmuCode *code);

/* The same for the kernel's generic names alone, in lower case. */
gboolean cal_pmu_encode_generic (const CalPmuCore *core, const char *name, CalPmuCode *code);

/* FALSE if the kernel says that CORE lacks a raw event, which would open and read zero. */
gboolean cal_pmu_core_has_event (const CalPmuCore *core, guint64 config);

/* Whether it belongs to one kind of core, and needs one of its counters. */
gboolean cal_pmu_code_is_of_core (const CalPmuCode *code, const CalPmuCore *core);

/* Whether it happens only in the kernel, so that it reads zero in user mode. */
gboolean cal_pmu_code_is_in_kernel (const CalPmuCode *code);

static inline gboolean
cal_pmu_code_is_clock (const CalPmuCode *code)
{
  return code->type == PERF_TYPE_SOFTWARE && code->config[0] <= PERF_COUNT_SW_TASK_CLOCK;
}

typedef enum {
  CAL_PMU_USER = 1 << 0,
  CAL_PMU_KERNEL = 1 << 1,
} CalPmuModes;

struct perf_event_attr cal_pmu_code_attr (const CalPmuCode *code, CalPmuModes modes);

/* ORIGIN is "kernel", "libpfm4" or a PMU. DESCRIPTION may be NULL. */
typedef void (*CalPmuNameVisitor) (const char *name, const char *origin, const char *description,
                                   gpointer data);

void cal_pmu_list_names (const CalPmuCore *core, CalPmuNameVisitor visit, gpointer data);
