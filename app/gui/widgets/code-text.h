#pragma once

#include "analyze/coverage.h"

/* Source or disassembly, made ready for a CalCodeView. Any thread; it never changes once made. */

typedef struct {
  CalKey key;         /* or 0 */
  gint64 self, total; /* absent where there is no cost */
  gint64 label;       /* a line number or an address; absent in a heading */
  gint64 source_line; /* what links source and disassembly; or absent */
  gsize start;        /* in the text */
  guint remark;       /* where a remark starts, in bytes from the line's start; or CAL_NONE */
  gboolean in_function, is_jump_target;
  CalCoverageState coverage; /* of the function that the line declares */
} CalCodeRow;

#define CAL_JUMP_LANES 5

typedef struct {
  guint from, to; /* rows */
  guint lane;
} CalJump;

typedef struct {
  CalTable *table;
  const char *path; /* of the source file, borrowed from the run; NULL for disassembly */
  GString *text;    /* a line for each row */
  GArray *rows;     /* CalCodeRow */
  GArray *jumps;    /* CalJump: as many as fit in the lanes, the short ones first */
  GArray *ranking;  /* guint: the function's rows that have a cost, hottest first */
  CalUnit unit;
  gboolean is_coverage; /* the rows have marks in place of costs */
  gint64 whole, greatest_self, greatest_total;
  int cost_width, label_width; /* in characters */
} CalCodeText;

/* These take the results of cal_view_source() and cal_view_disassembly(). */
CalCodeText *cal_code_text_new_source (CalTable *table, const CalMetric *metric, const char *path);
CalCodeText *cal_code_text_new_disassembly (CalTable *table, const CalMetric *metric);

CalCodeText *cal_code_text_ref (CalCodeText *self);
void cal_code_text_unref (CalCodeText *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalCodeText, cal_code_text_unref)

static inline const CalCodeRow *
cal_code_text_row (const CalCodeText *self, guint row)
{
  return CAL_AT (self->rows, CalCodeRow, row);
}

/* The hottest row that has KEY, or if that is 0 belongs to SOURCE_LINE. Or CAL_NONE. */
guint cal_code_text_find (const CalCodeText *self, CalKey key, gint64 source_line);

char *cal_code_text_label (const CalCodeText *self, guint row);

/* "Line 12: self 1.20 s (48.0%), total 1.30 s (52.0%)" */
char *cal_code_text_describe (const CalCodeText *self, guint row);
