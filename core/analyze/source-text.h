#pragma once

#include "model/names.h"

/* The lines of a source snapshot, as valid UTF-8 without their line ends. */
typedef struct {
  char *text;
  GPtrArray *lines;
} CalSourceText;

/* Has no lines if the run has no snapshot of FILE that can be read. */
CalSourceText *cal_source_text_new (const CalNames *names, CalId file);
void cal_source_text_free (CalSourceText *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalSourceText, cal_source_text_free)

/* LINE counts from 1. NULL if there is no such line. */
const char *cal_source_text_line (const CalSourceText *self, gint64 line);

/* Why FILE has no text, or why its text may mislead. NULL if all is well. */
char *cal_source_caveat (const CalNames *names, CalId file);
