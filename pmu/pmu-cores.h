#pragma once

#include <glib.h>

#define CAL_PMU_DEVICES "/sys/bus/event_source/devices"

/* One kind of core, with the counters that it has. A hybrid processor has several. */
typedef struct {
  char *name;      /* of its PMU: "cpu", "cpu_atom", "armv8_pmuv3_0" */
  char *processor; /* "GenuineIntel-6-8F", "AuthenticAMD-19-11", "Arm-41-D0C" */
  guint32 type;    /* for its raw events */
  GArray *cpus;    /* int; NULL unless the processor is hybrid */
} CalPmuCore;

/* This machine's CalPmuCore, of which there is at least one, whether or not its counters work. Any
 * thread. */
const GPtrArray *cal_pmu_cores (void);

/* Returns 0 if this user can count hardware events here; otherwise an errno. */
int cal_pmu_probe_counters (void);

/* The stripped text of a file below CAL_PMU_DEVICES, or NULL. FOLDER may be empty. */
char *cal_pmu_read_device (const char *pmu, const char *folder, const char *file);

/* The sorted names in a folder of a PMU, or of the PMUs if that is NULL. */
GPtrArray *cal_pmu_list_device (const char *pmu, const char *folder);
