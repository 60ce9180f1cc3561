#pragma once

#include "collect/option-values.h"
#include "formats/report.h"

/* What the parts of a report share. */
typedef struct {
  CalView *view;
  const CalSettings *settings;
  CalId metric; /* the one that sorts and cuts */
  CalSortKey sort_key;
  gboolean for_scripts;
  CalTable *functions; /* made when first needed */
} CalReport;

/* The column with this id for the report's metric, or CAL_NONE. */
guint cal_report_column (const CalReport *self, const CalTable *table, const char *id);

/* Borrowed: every function that has a cost, in the modules that the options choose. */
CalTable *cal_report_functions (CalReport *self);

/* The rows (guint) of TABLE that pass a cutoff option, heaviest first by the column ID. */
GArray *cal_report_cut (const CalReport *self, const CalTable *table, const char *id,
                        CalOptionId cutoff);

/* The id of the column that --sort-by names. */
const char *cal_report_sort_column (const CalReport *self);

/* A function's name as the report spells it. */
char *cal_report_function_name (const CalReport *self, CalId function);

/* An internal column: text and HTML show its cell, where there is one, above the row. */
guint cal_report_add_headings (CalTable *table);

/* The rows of ALL that pass a cutoff option, sorted as asked, with a note on the rest. */
CalTable *cal_report_summary (CalReport *self, CalTable *all, CalOptionId cutoff);

/* The functions of each thread, or of each module, that passes its cutoff. */
CalTable *cal_report_functions_by (CalReport *self, CalLevel level);

CalTable *cal_report_call_graph (CalReport *self);
CalTable *cal_report_coverage (CalReport *self);
CalTable *cal_report_hot_paths (CalReport *self);
CalTable *cal_report_lines (CalReport *self);
CalTable *cal_report_instructions (CalReport *self);
