#pragma once

#include "model/table.h"

/* What columns and metrics mean, translated. */

/* The column's own help, or what its id usually stands for; NULL if there is neither. */
const char *cal_column_explain (const CalColumn *column);

/* Its name and meaning, and on a second line how it was measured. */
char *cal_metric_explain (const CalMetric *metric);
