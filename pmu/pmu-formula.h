#pragma once

#include <glib.h>

/* Arithmetic on named counts: numbers, names, + - * / and brackets. A name may have hyphens, so a
 * minus needs a space before it. */

/* The value of a name, or NaN if it has none. */
typedef double (*CalPmuLookup) (const char *name, gpointer data);

/* Looks up every name. NaN if one has no value or FORMULA is malformed; dividing by zero gives
 * zero only for a dividend of zero, and otherwise NaN. */
double cal_pmu_evaluate (const char *formula, CalPmuLookup lookup, gpointer data);

gboolean cal_pmu_formula_is_valid (const char *formula);
