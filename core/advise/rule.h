#pragma once

#include "advise/advice.h"
#include "analyze/sql.h"

/* A rule file; docs/advisor.md describes the format. */
typedef struct {
  char *name;
  char *path; /* NULL if it is built in */
  GKeyFile *keys;
  char *query;
  guint class;
  char *metric; /* or NULL */
  double certainty, least_share;
  GStrv replaces, silences; /* never NULL */
  gboolean needs_every_run;
  gboolean is_broken; /* its query has failed once */
} CalRule;

/* The built-in rules, then those of the user's folder and of the files and folders in PATHS. A
 * later rule takes the place of one of the same name. Each broken one adds to PROBLEMS. */
GPtrArray *cal_rules_load (const char *const *paths, GArray *problems);

/* Adds a CalDiagnostic for a rule that is broken, once. */
void cal_rule_complain (const char *path, const GError *error, GArray *problems);

/* The translated text of KEY, of VARIANT if that has one. NULL if there is none. */
char *cal_rule_text (const CalRule *self, const char *variant, const char *key);

extern const char *const cal_rule_text_keys[CAL_N_TEXTS];

gboolean cal_rule_applies (const CalRule *self, const CalRun *run);

/* The CalAdvice that a rule has for the view that QUERIES read, best first. */
GPtrArray *cal_rule_evaluate (const CalRule *self, CalQueries *queries, CalView *view,
                              GError **error);

/* Replaces each {column} and {column:form} by that cell of a row. What is put in is not read again.
 */
char *cal_fill_template (const char *text, const CalTable *table, guint row, GError **error);

/* A cell of a query's result as a number; NaN if it is null or text. */
double cal_result_number (const CalTable *table, guint row, guint column);
