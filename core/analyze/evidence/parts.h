#pragma once

#include "analyze/evidence/evidence.h"
#include "analyze/evidence/routine.h"

/* What the tables of this folder share. */

/* Where a stack leaves the user's own code. Any field may be CAL_NONE. */
typedef struct {
  CalId place;        /* the innermost own line, as a location */
  CalId frame;        /* the instruction of that line */
  CalId callee;       /* the function that the line called */
  CalId outer, inner; /* the first and last function below the line that have a family */
} CalSite;

typedef struct {
  const char *family; /* or NULL */
  gboolean is_own, is_known;
} CalRole;

struct CalEvidence {
  CalView *view;
  CalRun *run;
  guint n_metrics;
  gint64 *weights;  /* at node of the run * metrics + metric */
  CalSite *sites;   /* by node of the run */
  CalRole *roles;   /* by function */
  GArray *pieces;   /* ranges of the run's code snapshots; made when first needed */
  GHashTable *read; /* CalRoutine, or NULL, by snapshot */
  GArray *hot_code; /* see code-tables.c */
};

/* What sort of work a library function does, such as "allocator"; or NULL. */
const char *cal_function_family (const char *name);

/* Whether a function of the user's is, by its name, only a way to the allocator. */
gboolean cal_is_allocator_wrapper (const char *name);

const CalRole *cal_evidence_role (CalEvidence *self, CalId function);

/* The snapshot that holds a frame, or CAL_NONE. */
CalId cal_evidence_find_code (CalEvidence *self, CalId frame);

/* Borrowed. NULL if SNAPSHOT is CAL_NONE or cannot be read. */
const CalRoutine *cal_evidence_routine (CalEvidence *self, CalId snapshot);

/* The instruction that holds a frame, or NULL. */
const CalOperation *cal_evidence_operation (CalEvidence *self, CalId frame);

/* Whether WEIGHT is more than nothing, and at least SHARE of a metric. */
gboolean cal_evidence_matters (const CalEvidence *self, CalId metric, gint64 weight, double share);

/* COLUMNS are ids with spaces between them. One that ends in # is a whole number, and one that ends
 * in % a real number. */
CalTable *cal_evidence_table (CalEvidence *self, const char *id, const char *columns);

typedef struct {
  const char *function, *file;
  gint64 line;
} CalPlace;

/* All absent for CAL_NONE. */
CalPlace cal_evidence_place (const CalEvidence *self, CalId location);

/* NULL for CAL_NONE. */
const char *cal_evidence_name (const CalEvidence *self, CalId function);
const char *cal_evidence_family (CalEvidence *self, CalId function);

/* Keeps the heaviest of some ids, as weights are added to them. */
typedef struct {
  CalId id;
  gint64 weight;
} CalLeader;

typedef struct {
  CalIndexMap ids;
  GArray *sums;
} CalContest;

void cal_contest_add (CalContest *self, CalId group, CalLeader *leader, CalId id, gint64 weight);
void cal_contest_clear (CalContest *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CalContest, cal_contest_clear)

static inline CalId
cal_leader_id (CalLeader leader)
{
  return leader.weight > 0 ? leader.id : CAL_NONE;
}

/* Cells, for cal_table_add_cells(). */
#define TEXT(value) ((CalCell){ .text = (value) })
#define NUMBER(value) ((CalCell){ .number = (value) })
#define REAL(value) ((CalCell){ .real = (value) })
#define PLACE(place) TEXT ((place).function), TEXT ((place).file), NUMBER ((place).line)
#define METRIC(self, id) TEXT (CAL_AT ((self)->run->metrics, CalMetric, id)->name)
