#pragma once

#include "model/run.h"

/* A run or a group of one project, as it was when the project was listed. Once filled it never
 * changes, and threads share it by reference. */
typedef struct {
  char *project;
  GPtrArray *infos;   /* CalRunInfo, oldest first; at least one */
  GPtrArray *listing; /* owns them */
} CalRunSet;

/* Copies the array INFOS, whose elements belong to LISTING. */
CalRunSet *cal_run_set_new (const char *project, GPtrArray *listing, gpointer *infos,
                            guint n_infos);
CalRunSet *cal_run_set_ref (CalRunSet *self);
void cal_run_set_unref (CalRunSet *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalRunSet, cal_run_set_unref)

/* An array that owns its sets. */
GPtrArray *cal_run_sets_new (void);
guint cal_run_sets_count (const GPtrArray *sets);

static inline const CalRunInfo *
cal_run_set_first (const CalRunSet *self)
{
  return self->infos->pdata[0];
}

static inline const CalRunInfo *
cal_run_set_last (const CalRunSet *self)
{
  return self->infos->pdata[self->infos->len - 1];
}

/* The CalRunInfo of the runs that a mean should count: the complete ones, or all if none is. */
GPtrArray *cal_run_set_counted (const CalRunSet *self);
GArray *cal_run_set_counted_ids (const CalRunSet *self);

gboolean cal_run_set_is_running (const CalRunSet *self);
gboolean cal_run_set_is_baseline (const CalRunSet *self);

/* Whether the two were measured in pairs with each other. */
gboolean cal_run_sets_are_paired (const CalRunSet *a, const CalRunSet *b);

/* Whether A is the base when it is compared with B: the base of their pairs, else the baseline,
 * else the older. */
gboolean cal_run_set_is_base_of (const CalRunSet *a, const CalRunSet *b);

/* Its name, or else its program. */
char *cal_run_set_name (const CalRunSet *self);

/* What the window calls it: "before #3", or "before #3 ×5" for a group. */
char *cal_run_set_title (const CalRunSet *self);

/* The same for a loaded run, or the mean of a group. */
char *cal_run_title (const CalRun *run);

/* The same for sets of the same runs, and different for any other. */
char *cal_run_set_key (const CalRunSet *self);
