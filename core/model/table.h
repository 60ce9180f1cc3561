#pragma once

#include "model/run.h"

/* The result of every analysis: typed columns, which the window, the report writers and SQL all
 * read. Once filled a table never changes, and threads share it by reference. */

typedef enum {
  CAL_LEVEL_NONE,
  CAL_LEVEL_PROCESS,
  CAL_LEVEL_THREAD,
  CAL_LEVEL_MODULE,
  CAL_LEVEL_FILE, /* the id may be CAL_NONE, for code with no source file */
  CAL_LEVEL_FUNCTION,
  CAL_LEVEL_LINE,        /* the id is a location on that line of that function */
  CAL_LEVEL_INSTRUCTION, /* the id is a frame */
  CAL_LEVEL_RUN,
  CAL_LEVEL_OBJECT,
} CalLevel;

/* What a row stands for. It is the same in every table of a run under any filter, and so carries
 * the selection. 0 is nothing. */
typedef guint64 CalKey;

#define CAL_KEY(level, id) ((CalKey)(level) << 32 | (CalId)(id))
#define CAL_KEY_LEVEL(key) ((CalLevel)((key) >> 32))
#define CAL_KEY_ID(key) ((CalId)(key))

typedef enum {
  CAL_COLUMN_TEXT,
  CAL_COLUMN_FUNCTION, /* text that a viewer may shorten */
  CAL_COLUMN_PATH,     /* text whose last part matters most */
  CAL_COLUMN_FIGURE,   /* text that is a figure, for rows that differ in unit */
  CAL_COLUMN_CODE,     /* text whose spacing matters */
  CAL_COLUMN_INTEGER,  /* an identifier or a line number */
  CAL_COLUMN_ADDRESS,
  CAL_COLUMN_DATE,
  CAL_COLUMN_QUANTITY, /* in the column's unit */
  CAL_COLUMN_REAL,     /* this and the next have real cells */
  CAL_COLUMN_PERCENT,
} CalColumnType;

typedef enum {
  CAL_AUDIENCE_ALL,
  CAL_AUDIENCE_SCRIPTS,  /* in CSV, JSON and SQL only */
  CAL_AUDIENCE_PEOPLE,   /* in text and in the window only */
  CAL_AUDIENCE_INTERNAL, /* for the code that shows the table */
} CalAudience;

/* An absent cell is NULL, CAL_ABSENT or NaN. */
typedef union {
  const char *text;
  gint64 number;
  double real;
} CalCell;

typedef struct {
  const char *id;    /* for scripts; a table repeats it for each metric */
  const char *title; /* translated */
  CalColumnType type;
  const char *help; /* translated, or NULL */
  CalAudience audience;
  CalUnit unit;
  const CalMetric *metric; /* what the figures measure, or NULL */
  gint64 whole;            /* if positive, each figure is also shown as a share of this */
  gboolean share_only;
  gboolean is_change; /* the figures are differences, shown with their sign */
  CalCell *cells;
} CalColumn;

typedef struct CalTable {
  const char *id;
  const char *title;            /* translated */
  const char *note;             /* what was left out, or why the table is empty; or NULL */
  CalRun *run;                  /* keeps borrowed texts alive; or NULL */
  gboolean shows_blank_columns; /* else reports for people leave them out */
  guint n_rows, n_columns;
  CalColumn *columns;
  CalKey *keys;
  CalId
      *parents; /* NULL unless rows nest; then a row follows its parent, and roots have CAL_NONE */

  guint capacity;
  GStringChunk *strings;
  struct CalTable *origin; /* the table that the texts were borrowed from, or NULL */
} CalTable;

/* Texts passed to a table are borrowed: they are static, the run's, or from cal_table_keep(). */
CalTable *cal_table_new (CalRun *run, const char *id, const char *title);
CalTable *cal_table_ref (CalTable *self);
void cal_table_unref (CalTable *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalTable, cal_table_unref)

/* Copies TEXT, which may be NULL, for as long as the table lives. */
const char *cal_table_keep (CalTable *self, const char *text);

/* The same, and frees TEXT. */
const char *cal_table_take (CalTable *self, char *text);

/* These return the new index. New cells are absent. */
guint cal_table_add_column (CalTable *self, CalColumn column);
guint cal_table_add_row (CalTable *self, CalKey key);
guint cal_table_add_child (CalTable *self, CalKey key, CalId parent);

void cal_table_add_columns (CalTable *self, const CalColumn *columns, guint n_columns);

/* Adds a row that has no key. */
void cal_table_add_cells (CalTable *self, const CalCell *cells);

/* The first column with this id, of METRIC unless that is NULL. CAL_NONE if there is none. */
guint cal_table_find_column (const CalTable *self, const char *id, const CalMetric *metric);

/* The first row with this key, or CAL_NONE. */
guint cal_table_find_row (const CalTable *self, CalKey key);

static inline CalCell *
cal_table_cell (const CalTable *self, guint row, guint column)
{
  return &self->columns[column].cells[row];
}

static inline gboolean
cal_column_is_text (const CalColumn *column)
{
  return column->type <= CAL_COLUMN_CODE;
}

/* Figures are set to the right. */
static inline gboolean
cal_column_is_figure (const CalColumn *column)
{
  return column->type == CAL_COLUMN_FIGURE
         || (!cal_column_is_text (column) && column->type != CAL_COLUMN_DATE);
}

static inline gboolean
cal_column_is_real (const CalColumn *column)
{
  return column->type >= CAL_COLUMN_REAL;
}

static inline gboolean
cal_column_is_for_scripts (const CalColumn *column)
{
  return column->audience == CAL_AUDIENCE_ALL || column->audience == CAL_AUDIENCE_SCRIPTS;
}

static inline gboolean
cal_column_is_for_people (const CalColumn *column)
{
  return column->audience == CAL_AUDIENCE_ALL || column->audience == CAL_AUDIENCE_PEOPLE;
}

/* 0 for a top row. */
guint cal_table_depth (const CalTable *self, guint row);

gboolean cal_table_is_absent (const CalTable *self, guint row, guint column);

/* A cell as people read it, without its share. An absent figure is a dash; other cells are empty.
 */
char *cal_table_format (const CalTable *self, guint row, guint column);

/* The row numbers (guint) in the order of a column. Absent cells go last; ties keep their order. */
GArray *cal_table_order (const CalTable *self, guint column, gboolean descending);

/* Puts all the rows of a flat table in the given order. */
void cal_table_reorder (CalTable *self, const guint *rows);

/* A flat table of the given rows, in that order. */
CalTable *cal_table_select (CalTable *self, const guint *rows, guint n_rows);
