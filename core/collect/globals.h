#pragma once

#include "collect/address-space.h"

/* Names the global variables that sources come across. A source only asks, which reads no symbols;
 * the keeper answers a little later. Use these with the run's lock held. */
typedef struct CalGlobals CalGlobals;

CalGlobals *cal_globals_new (CalRun *run);
void cal_globals_free (CalGlobals *self);

/* Has OBJECT renamed "queue_lock" or "queue+0x10", or "libfoo.so+0x4010" if no symbol is there.
 * PLACE is INSET bytes into the object. */
void cal_globals_name_object (CalGlobals *self, CalId object, CalFrame place, guint inset);

/* Has SAMPLE added to the run, with the variable at PLACE for its subject. PLACE is from
 * cal_address_space_find_data(). */
void cal_globals_add_sample (CalGlobals *self, CalSample sample, CalFrame place);

/* For the keeper. */

typedef struct {
  CalFrame place;
  CalId object; /* to rename; or CAL_NONE, to add the sample */
  CalSample sample;
  guint inset;

  /* The answer. */
  const char *variable; /* or NULL */
  guint64 offset;
} CalGlobalQuestion;

/* Moves the open questions to the end of QUESTIONS. */
void cal_globals_take_questions (CalGlobals *self, GArray *questions);
void cal_globals_answer (CalGlobals *self, const CalGlobalQuestion *question);
