#pragma once

#include "collect/counts/office.h"
#include "collect/counts/tracing.h"
#include "collect/source.h"
#include "patch/plan.h"

/* What the parts of the counting source share. The office's thread answers the processes. It takes
 * the recording's lock for all that is here, apart from making a plan. */

/* A program or library that some process has mapped. */
typedef struct {
  CalId module;
  CalPlan *plan;  /* NULL if it cannot be read */
  guint64 offset; /* of the plan in the office's file */
  guint first_counter;
  gboolean is_chosen;
  gboolean is_listed;   /* a process has patched it */
  gboolean was_refused; /* one could not */
} CalLibrary;

typedef struct {
  CalLibrary *library;
  guint64 text;
  guint64 stubs; /* 0 unless it is patched */
} CalLoaded;

/* The memory of a process, which a vfork child shares. */
typedef struct {
  GArray *loaded;       /* CalLoaded */
  GPtrArray *libraries; /* CalLibrary: all that it ever patched */
  GArray *free_places;  /* guint64: where the sets of ended threads are mapped */
  int pid;
  guint64 runtime; /* where the code from the office is */
  CalId thread;    /* its first */
} CalSpace;

typedef struct {
  CalRecording *recording;
  CalProbeKind kind;
  CalId metric;
  CalOffice *office;
  CalTracing *tracing;
  CalSearch *search;
  gboolean announces; /* nothing else tells the tracker of processes and threads */
  int launch_failure; /* the errno of tracing the first program; -1 until that is tried */

  GPtrArray *libraries; /* CalLibrary, by their counters */
  guint n_counters;
  GPtrArray *spaces;         /* CalSpace, by number less one */
  GHashTable *thread_spaces; /* CalSpace, by tid */
  GPtrArray *sets;           /* of the threads that may be alive */
  guint next_sweep;          /* a number of sets */
  gint64 next_harvest;

  GHashTable *counted; /* the pids of the programs that asked for a set: how many of each did */
  guint n_retired, n_unreadable;
  gint64 n_arcless;
} CalCounting;

/* sets.c */
void cal_counting_give_set (CalCounting *self, CalQuestion *question, gboolean is_proven);

/* Takes in the counts of the threads that have ended, and frees their sets. */
void cal_counting_sweep (CalCounting *self);

/* Takes in what has been counted since the last time, in SPACE or, if that is NULL, everywhere. */
void cal_counting_harvest (CalCounting *self, const CalSpace *space);

void cal_space_free (CalSpace *self);

/* NULL if the number is wrong. */
static inline CalSpace *
cal_counting_space (const CalCounting *self, guint32 number)
{
  return number - 1 < self->spaces->len ? self->spaces->pdata[number - 1] : NULL;
}

/* libraries.c. The first lets go of the lock for a while. */
void cal_counting_give_plan (CalCounting *self, CalQuestion *question, gboolean is_proven);
void cal_counting_note_patched (CalCounting *self, const CalQuestion *question);
void cal_library_free (CalLibrary *self);

/* The code at ADDRESS, or NULL. */
CalLoaded *cal_space_find (const CalSpace *self, guint64 address);

/* The stack of one frame, at the entry of a library's function. */
CalId cal_library_stack (const CalLibrary *self, CalRun *run, guint function);

/* diagnostics.c */
void cal_counting_diagnose (CalCounting *self);
