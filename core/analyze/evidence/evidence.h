#pragma once

#include "analyze/view.h"

/* The SQL tables that tie costs to the user's own lines and to machine code, which Advisor rules
 * read. docs/advisor.md describes them. They are made from the samples that pass a view's filter,
 * and share their groundwork. For one thread at a time. */
typedef struct CalEvidence CalEvidence;

CalEvidence *cal_evidence_new (CalView *view);
void cal_evidence_free (CalEvidence *self);

CalTable *cal_evidence_run (CalEvidence *self);
CalTable *cal_evidence_tasks (CalEvidence *self);
CalTable *cal_evidence_activity (CalEvidence *self);
CalTable *cal_evidence_own_lines (CalEvidence *self);
CalTable *cal_evidence_library_calls (CalEvidence *self);
CalTable *cal_evidence_wait_sites (CalEvidence *self);
CalTable *cal_evidence_routines (CalEvidence *self);
CalTable *cal_evidence_loops (CalEvidence *self);
CalTable *cal_evidence_instructions (CalEvidence *self);
