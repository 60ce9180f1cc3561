#pragma once

#include "patch/plan-format.h"
#include "symbols/elf-file.h"
#include "symbols/search.h"

/* Works out, from an x86-64 ELF file alone, how to patch its code in memory so that it counts the
 * calls of its functions. A plan suits every process that maps the file. */

typedef enum {
  CAL_PROBE_NOTHING, /* only follow threads, programs and libraries */
  CAL_PROBE_CALLS,
  CAL_PROBE_ARCS,
  CAL_PROBE_REACHED, /* counts calls too, until a function is hot enough to take its patch out */
} CalProbeKind;

typedef struct {
  CalProbeKind kind;
  guint first_counter;
  gboolean is_loader; /* it maps libraries */
  const CalSearch *search;
} CalPlanRequest;

typedef struct {
  guint64 address;
  const char *obstacle; /* why it is not counted, marked for translation; or NULL */
} CalPlannedFunction;

typedef struct {
  guint64 text, text_offset, text_size; /* the code's segment: its address, and place in the file */
  GArray *functions;                    /* CalPlannedFunction; each has the next counter */
  GByteArray *bytes;                    /* starts with a CalPlanHeader; NULL if nothing changes */
  const char *obstacle;                 /* why none of it can be patched; or NULL */
  gboolean takes_segment;               /* it sets %gs for itself */
} CalPlan;

/* FD is borrowed. NULL unless it is an x86-64 ELF file with code. Any thread. */
CalPlan *cal_plan_new (int fd, const char *path, const CalPlanRequest *request);
void cal_plan_free (CalPlan *self);

/* The functions that a plan would have, as flattened ranges, for a file of any processor. */
GArray *cal_list_functions (CalElfFile *file, const CalSearch *search);
