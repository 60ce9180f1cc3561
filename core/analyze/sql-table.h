#pragma once

#include "model/table.h"

#include <sqlite3.h>

/* Makes the table on first use. Returns a new reference. */
typedef CalTable *(*CalTableMaker) (const char *name, gpointer data, GError **error);

typedef struct {
  CalTableMaker make;
  gpointer data;
} CalTableSource;

/* Lets queries read a table under NAME. SOURCE is borrowed. A table with columns for each metric
 * shows as one with a "metric" column, and a row for each metric that has a cost. */
void cal_sql_add_table (sqlite3 *db, const char *name, CalTableSource *source);
