#pragma once

#include "model/table.h"

/* Tables as text. CSV and JSON have plain numbers (times in nanoseconds) in any locale. */

typedef enum {
  CAL_FORMAT_TEXT,
  CAL_FORMAT_CSV,
  CAL_FORMAT_JSON,
} CalFormat;

/* Aligned columns for a terminal, with no title. */
void cal_write_text (GString *out, const CalTable *table, gboolean full_names);

/* A header and the rows. SEPARATOR is a comma, or a tab for the clipboard. */
void cal_write_csv (GString *out, const CalTable *table, char separator);

/* An array with an object for each row. */
void cal_write_json (GString *out, const CalTable *table);
