#pragma once

#include "collect/extent.h"

/* Turns a thread's times off the CPU into samples. A long stretch is one sample. Short ones are
 * pooled, and a wait that was not seen goes to the next of about its length that is: waits of one
 * length have the same chance of being seen, so that is a fair sample. Use these with the run's
 * lock held. */

/* Why a thread waited. */
typedef struct {
  CalId stack; /* CAL_NONE if the wait was not seen */
  CalId subject;
  int call;      /* see CalProbeAnswer */
  guint64 site;  /* a hash of the call, its first argument, sp and pc */
  gboolean torn; /* the thread ran before its stack was copied, so that has only one frame */
} CalCause;

/* What the ledgers of a run share. */
typedef struct {
  CalRun *run;
  CalId blocked, preempted; /* the metrics */
  CalCause unknown;
  CalExtent *extent; /* what lies outside it is left out */
  gint64 reach;      /* the most unseen time that one wait stands for */

  gint64 total, unseen; /* of the blocked time */
  GArray *by_call;      /* gint64, by system call */
} CalBooks;

typedef struct CalLedger CalLedger;

CalLedger *cal_ledger_new (CalBooks *books, CalId thread);

/* Flush it first. */
void cal_ledger_free (CalLedger *self);

/* How much of the time from START to END is measured. */
gint64 cal_ledger_measured (const CalLedger *self, gint64 start, gint64 end);

/* STACK may be CAL_NONE. */
void cal_ledger_add_preempted (CalLedger *self, gint64 start, gint64 end, CalId stack);

/* A wait of LENGTH in all, of which the part from START to END is still to be entered.
 * Returns its stack, or that of the last like it; or CAL_NONE. */
CalId cal_ledger_add_wait (CalLedger *self, gint64 start, gint64 end, gint64 length,
                           CalCause cause);

/* A part of a wait, as it is. */
void cal_ledger_add_part (CalLedger *self, gint64 start, gint64 end, CalCause cause);

/* Adds to the run all that it has held back. */
void cal_ledger_flush (CalLedger *self);
