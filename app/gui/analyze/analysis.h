#pragma once

#include "analyze/findings.h"
#include "widgets/worker.h"

/* What one tab is looking at, which all its panes share. Main thread only. Anyone may read the
 * fields; they change only through these functions, which then emit "changed" (CalChange). */

typedef enum {
  CAL_CHANGE_FILTER = 1 << 0, /* at once; the view follows when it is ready */
  CAL_CHANGE_VIEW = 1 << 1,
  CAL_CHANGE_METRIC = 1 << 2,
  CAL_CHANGE_SELECTION = 1 << 3,
  CAL_CHANGE_FUNCTION = 1 << 4,
  CAL_CHANGE_SCOPE = 1 << 5, /* the level or the trail */
  CAL_CHANGE_SEARCH = 1 << 6,
  CAL_CHANGE_NAMES = 1 << 7,
  CAL_CHANGE_HISTORY = 1 << 8,
  CAL_CHANGE_OBJECTS = 1 << 9, /* the view, in more than its filter by object */
  CAL_CHANGE_FIGURES = CAL_CHANGE_VIEW | CAL_CHANGE_METRIC,
  CAL_CHANGE_ALL = (1 << 10) - 1,
} CalChange;

/* What Back and Forward restore, with the filter. */
typedef struct {
  CalId metric;
  CalKey selection;
  CalId function;  /* that of the latest selection that had one, or CAL_NONE */
  CalLevel level;  /* of the table's rows */
  CalKey trail[4]; /* the module, file, function and line that the table has gone into */
  guint trail_length;
} CalPlace;

#define CAL_TYPE_ANALYSIS (cal_analysis_get_type ())
G_DECLARE_FINAL_TYPE (CalAnalysis, cal_analysis, CAL, ANALYSIS, GObject)

struct _CalAnalysis {
  GObject parent;
  CalRun *run;
  CalFindings *findings, *unfiltered;
  GArray *filter; /* never changed, only replaced */
  CalPlace place;
  char *search; /* or NULL */
  gboolean full_names;
  GArray *back, *forward;
  guint n_jobs; /* "busy-changed" follows each change */
  CalWorker *worker;
};

/* FINDINGS are those of the run with no filter. */
CalAnalysis *cal_analysis_new (CalFindings *findings, CalId function);

/* NULL if the run has no metric. */
const CalMetric *cal_analysis_metric (const CalAnalysis *self);

/* The object that the filter names, or 0. */
CalKey cal_analysis_object (const CalAnalysis *self);

/* Whether the view has yet to follow the filter. */
gboolean cal_analysis_is_filtering (const CalAnalysis *self);

void cal_analysis_select (CalAnalysis *self, CalKey key);
void cal_analysis_set_search (CalAnalysis *self, const char *search);
void cal_analysis_set_full_names (CalAnalysis *self, gboolean full_names);
void cal_analysis_count_job (CalAnalysis *self, int change);

/* Each of these is a step that Back undoes. */
void cal_analysis_go_to (CalAnalysis *self, CalKey key);
void cal_analysis_set_metric (CalAnalysis *self, CalId metric);
void cal_analysis_add_term (CalAnalysis *self, CalTerm term);
void cal_analysis_remove_term (CalAnalysis *self, const CalTerm *term);
void cal_analysis_clear_filter (CalAnalysis *self);
void cal_analysis_set_level (CalAnalysis *self, CalLevel level);

/* Replaces the filter by object. A wait is shown in a metric that has blocked time. */
void cal_analysis_filter_by_object (CalAnalysis *self, CalKey object);

/* Replaces the filter by region. The key is that of its name. */
void cal_analysis_filter_by_region (CalAnalysis *self, CalKey name);

/* Shows what is inside KEY in the table. A process or a thread becomes part of the filter. */
void cal_analysis_drill_into (CalAnalysis *self, CalKey key);

/* Keeps only the first LENGTH keys of the trail, and lists the things of which the next was one. */
void cal_analysis_drill_out (CalAnalysis *self, guint length);

void cal_analysis_go_back (CalAnalysis *self);
void cal_analysis_go_forward (CalAnalysis *self);

/* The innermost key of the trail, or 0. */
static inline CalKey
cal_place_within (const CalPlace *place)
{
  return place->trail_length ? place->trail[place->trail_length - 1] : 0;
}

/* The whole name of what a key stands for. */
char *cal_key_name (const CalRun *run, CalKey key);
