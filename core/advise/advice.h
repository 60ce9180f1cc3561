#pragma once

#include "collect/spec.h"
#include "model/run.h"

typedef enum {
  CAL_TEXT_TITLE,
  CAL_TEXT_DESCRIPTION, /* the problem, with its figures */
  CAL_TEXT_IMPROVEMENT,
  CAL_TEXT_MEASUREMENT,
  CAL_TEXT_EXPLANATION,
  CAL_N_TEXTS,
} CalAdviceText;

/* One piece of advice. It owns its texts, any of which but the rule and the title may be NULL. */
typedef struct {
  char *rule;
  guint class; /* in cal_advice_class_names */
  guint index; /* from 0 to 100 */
  char *texts[CAL_N_TEXTS];
  char *function, *file;
  gint64 line;
  char *metric;  /* that the evidence is in */
  gint64 cost;   /* in that metric */
  gint64 saving; /* the most time that the change could save, or absent */
  GStrv measure; /* the measurement to make next, and its options */
  gint64 run_id;
  char *run_uuid;
  char *command; /* of the run */
} CalAdvice;

CalAdvice *cal_advice_new (void);
CalAdvice *cal_advice_ref (CalAdvice *self);
void cal_advice_unref (CalAdvice *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalAdvice, cal_advice_unref)

/* An array that owns its CalAdvice. */
GPtrArray *cal_advice_list_new (void);

const char *cal_advice_class_title (const CalAdvice *self);

/* "report.c:33, in print_rows", or as much of that as is known; or NULL. */
char *cal_advice_place (const CalAdvice *self);

/* "Could save up to 390 ms", or NULL. */
char *cal_advice_saving (const CalAdvice *self);

/* The `caliper` command that makes the next measurement, or NULL. */
char *cal_advice_next_command (const CalAdvice *self);

/* The same as a specification, of the program as the run INFO started it. */
CalSpec *cal_advice_next_spec (const CalAdvice *self, const CalRunInfo *info, GError **error);
