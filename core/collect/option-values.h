#pragma once

#include "collect/options.h"
#include "symbols/search.h"

/* The syntax of option values. Errors name the cause; the caller adds the option. */

typedef enum {
  CAL_REPORT_FACTS,
  CAL_REPORT_METRICS,
  CAL_REPORT_RANKS,
  CAL_REPORT_PROCESS_TREE,
  CAL_REPORT_PROCESSES,
  CAL_REPORT_THREADS,
  CAL_REPORT_MODULES,
  CAL_REPORT_FILES,
  CAL_REPORT_FUNCTIONS,
  CAL_REPORT_HOT_PATHS,
  CAL_REPORT_CALL_GRAPH,
  CAL_REPORT_CALL_TREE,
  CAL_REPORT_CALLER_TREE,
  CAL_REPORT_WAITS,
  CAL_REPORT_HOLDERS,
  CAL_REPORT_DATA,
  CAL_REPORT_TRACE,
  CAL_REPORT_LATENCY,
  CAL_REPORT_BRANCHES,
  CAL_REPORT_COVERAGE,
  CAL_REPORT_NOT_COUNTED,
  CAL_REPORT_REGIONS,
  CAL_REPORT_USAGE,
  CAL_REPORT_DETAILS,
  CAL_REPORT_ADVICE,
  CAL_REPORT_DIAGNOSTICS,
} CalReportTable;

extern const char *const cal_report_table_names[];
extern const char *const cal_report_detail_names[];
extern const char *const cal_export_format_names[];
extern const char *const cal_advice_class_names[];
extern const char *const cal_advice_detail_names[];

/* The index of the choice that TEXT is, or is the start of, in any case. -1 on error. */
int cal_parse_choice (const char *text, const char *const *choices, GError **error);

/* An empty field keeps what CUTOFF has. */
gboolean cal_parse_cutoff (const char *text, CalCutoff *cutoff, GError **error);

/* "INDEX[,COUNT]". Without a count there is no limit. */
gboolean cal_parse_advice_cutoff (const char *text, guint *index, guint *count, GError **error);

/* "5%" and "5" give 0.05. */
gboolean cal_parse_fraction (const char *text, double *fraction, GError **error);

gboolean cal_parse_time_range (const char *text, gint64 *start, gint64 *end, GError **error);

gboolean cal_parse_context_lines (const char *text, guint *lines, GError **error);

typedef enum {
  CAL_SORT_SELF,
  CAL_SORT_TOTAL,
  CAL_SORT_NAME,
} CalSortKey;

/* Points METRIC into TEXT, or sets it to NULL if TEXT names none. */
gboolean cal_parse_sort_by (const char *text, CalSortKey *key, const char **metric, GError **error);

/* HP Caliper's "all" or "[begin][:timed][:end][:PERIOD]". PERIOD is CAL_ABSENT if TEXT has none. */
gboolean cal_parse_memory_usage (const char *text, gint64 *period, GError **error);

typedef enum {
  CAL_SYSTEM_RUN_STATUS = 1 << 0,
  CAL_SYSTEM_CPU = 1 << 1,
  CAL_SYSTEM_IO = 1 << 2,
  CAL_SYSTEM_CALLS = 1 << 3,
} CalSystemParts;

gboolean cal_parse_system_usage (const char *text, CalSystemParts *parts, GError **error);

/* How finely a run of the whole system tells its samples apart. */
typedef enum {
  CAL_ATTRIBUTE_MODULES,
  CAL_ATTRIBUTE_PROCESSES,
  CAL_ATTRIBUTE_NONE,
} CalAttribution;

CalAttribution cal_settings_attribution (const CalSettings *self);

/* Whether they ask for all that runs, perhaps on some CPUs or in a cgroup, and not for a program.
 */
gboolean cal_settings_are_system_wide (const CalSettings *self);

/* The sampling period for a new run: at random within the variation, and never near its middle. */
gint64 cal_settings_draw_period (const CalSettings *self);

CalSearch *cal_settings_search (const CalSettings *self);

/* Whether the folders and files that are to be searched are there, on this machine and now. */
gboolean cal_settings_check_places (const CalSettings *self, GError **error);

gboolean cal_check_advice_cutoff (const char *text, GError **error);
gboolean cal_check_system_usage (const char *text, GError **error);
gboolean cal_check_memory_usage (const char *text, GError **error);
extern const char *const cal_user_regions_names[];
gboolean cal_check_user_regions (const char *text, GError **error);
gboolean cal_check_scope (const char *text, GError **error);
gboolean cal_check_variation (const char *text, GError **error);
gboolean cal_check_variable (const char *text, GError **error);
gboolean cal_check_time_range (const char *text, GError **error);
gboolean cal_check_context_lines (const char *text, GError **error);
gboolean cal_check_sort_by (const char *text, GError **error);
gboolean cal_check_measurement (const char *text, GError **error);
