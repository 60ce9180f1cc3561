#pragma once

#include "collect/stack-builder.h"
#include "collect/tracker.h"
#include "formats/import/entry.h"
#include "formats/import/perf-run.h"
#include "symbols/namer.h"

/* What the files that make a run of a recording share. */

typedef struct {
  guint64 start, end;
  char *path;
  CalId module; /* CAL_NONE until a frame lies in it */
} CalPerfKernelModule;

struct CalPerfRun {
  CalEntry entry;
  CalRun *run;
  CalPerfHeader *header;
  CalImages *images;
  CalTracker *tracker;
  CalStackBuilder *stacks;
  CalSearch *search;
  CalNamer *namer;
  guint n_introduced; /* the modules that the namer knows */

  gint64 origin, latest; /* on the records' clock; 0 until one has a time */
  GArray *counts;        /* guint64: the last value of each counter that samples read */
  CalIndexMap count_ids;
  gint64 lost, lost_samples, throttles, switches, preemptions;
  gboolean has_callers;

  /* perf-binaries.c */
  GArray *kernel_modules; /* CalPerfKernelModule, by address once one is looked for */
  gboolean kernel_is_settled;
  char *landmark; /* the kernel's symbol that was at this address */
  guint64 landmark_address;
  char *kernel_build_id;
  char *kernel_list; /* the kallsyms of the recorded kernel, or NULL */
  guint64 kernel_shift;

  /* perf-stacks.c */
  GArray *frames; /* CalId: scratch space */
  gint64 n_capped;

  /* perf-memory.c */
  GTree *regions;
  GHashTable *objects; /* by kind and name */
};

/* perf-binaries.c: the files on this machine that are the recorded ones. */

/* A CalImageFinder. */
int cal_perf_find_binary (const CalPmuMapping *mapping, char **build_id, gpointer self);

void cal_perf_take_kernel_mapping (CalPerfRun *self, const CalPmuMapping *mapping);
CalId cal_perf_kernel_frame (CalPerfRun *self, guint64 address);

/* The namer, once it has been told of every module so far. */
CalNamer *cal_perf_namer (CalPerfRun *self);

/* perf-stacks.c */

CalId cal_perf_add_stack (CalPerfRun *self, const struct perf_event_attr *attr,
                          const CalPmuRecord *record, CalTask task);
void cal_perf_add_branches (CalPerfRun *self, const CalPmuSample *sample, CalTask task);

/* perf-memory.c */

GTree *cal_perf_regions_new (void);
void cal_perf_take_data_mapping (CalPerfRun *self, const CalPmuRecord *record);
CalId cal_perf_add_subject (CalPerfRun *self, const CalPmuSample *sample, CalTask task);

/* perf-diagnostics.c */

void cal_perf_diagnose (CalPerfRun *self, const CalPerfOmissions *omissions);
