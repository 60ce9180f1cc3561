#pragma once

#include "model/table.h"

/* Tables as text. CSV and JSON have plain numbers (times in nanoseconds) in any locale. */

typedef enum {
  CAL_FORMAT_TEXT,
  CAL_FORMAT_CSV,
  CAL_FORMAT_JSON,
  CAL_FORMAT_HTML,
} CalFormat;

static inline gboolean
cal_format_is_for_scripts (CalFormat format)
{
  return format == CAL_FORMAT_CSV || format == CAL_FORMAT_JSON;
}

/* Aligned columns for a terminal, with no title. */
void cal_write_text (GString *out, const CalTable *table, gboolean full_names);

/* A header and the rows. SEPARATOR is a comma, or a tab for the clipboard. */
void cal_write_csv (GString *out, const CalTable *table, char separator);

/* An array with an object for each row. */
void cal_write_json (GString *out, const CalTable *table);

/* Several tables under a title. */
typedef struct {
  char *title;
  char *lead;       /* a sentence or two for people to read first, or NULL */
  CalTable *header; /* one row for scripts, or NULL: in JSON, the first members of the object */
  char *picture;    /* SVG that HTML shows after the lead, or NULL */
  GPtrArray *tables;
} CalDocument;

/* Takes TITLE. */
CalDocument *cal_document_new (char *title);
void cal_document_free (CalDocument *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalDocument, cal_document_free)

/* In JSON, one document is an object with a member for each table, and several are an array. In
 * CSV, a lone table has only its header and rows; otherwise each follows a line with its id. */
void cal_write_documents (GString *out, const GPtrArray *documents, CalFormat format,
                          gboolean full_names);
void cal_write_json_documents (GString *out, const GPtrArray *documents);

void cal_write_html_documents (GString *out, const GPtrArray *documents, gboolean full_names);

void cal_write_table (GString *out, const CalTable *table, CalFormat format, gboolean full_names);

/* TEXT as one line of UTF-8 that cannot steer a terminal. */
char *cal_printable (const char *text);

/* A column's title, with its metric if the run has several. */
char *cal_column_heading (const CalTable *table, const CalColumn *column);

/* The columns (guint) that people are shown. */
GArray *cal_shown_columns (const CalTable *table);

char *cal_cell_text (const CalTable *table, guint row, guint column, gboolean full_names);

/* What stands above a row: NULL for nothing, and an empty text for a gap. */
const char *cal_row_heading (const CalTable *table, guint row);

/* Takes a document, and returns it as an HTML page. */
GBytes *cal_document_to_page (CalDocument *document);
