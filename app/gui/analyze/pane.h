#pragma once

#include "analyze/analysis.h"
#include "widgets/table-view.h"

/* A part of the Analyze view. It is built when first shown, and follows the analysis only while it
 * is on the screen, catching up when it comes back. */
#define CAL_TYPE_PANE (cal_pane_get_type ())
G_DECLARE_FINAL_TYPE (CalPane, cal_pane, CAL, PANE, GtkBox)

typedef struct {
  const char *template; /* a resource, whose "content" object fills the pane */
  const char *main;     /* the object in it that takes the keyboard */
  gsize size;           /* of the pane's own fields, which start as zeros */
  void (*build) (CalPane *pane, GtkBuilder *builder);
  void (*update) (CalPane *pane, CalChange changes);
  gboolean is_slow_to_build; /* then the other panes are drawn first */
} CalPaneType;

struct _CalPane {
  GtkBox parent;
  const CalPaneType *type;
  CalAnalysis *analysis;
  gpointer own;
  GtkWidget *main;
  CalChange missed;
  guint builder; /* an idle source */
  CalWorker *workers[2];
};

extern const CalPaneType cal_summary_pane, cal_costs_pane, cal_flame_pane, cal_tree_pane,
    cal_graph_pane, cal_waits_pane, cal_data_pane, cal_ranks_pane, cal_usage_pane, cal_source_pane,
    cal_callers_pane, cal_timeline_pane, cal_coverage_pane, cal_regions_pane;

extern const CalPaneType cal_counters_pane, cal_latency_pane, cal_branches_pane, cal_trace_pane;

GtkWidget *cal_pane_new (const CalPaneType *type, CalAnalysis *analysis);

/* Gives the keyboard to the pane's main widget. */
void cal_pane_focus (CalPane *self);

/* The start of every job's struct: the analysis as it was when the job was made. */
typedef struct {
  CalAnalysis *analysis; /* not for the job's thread */
  CalFindings *findings;
  CalView *view;
  CalPlace place;
  const CalMetric *metric;
  char *search;
  GArray *kept;
} CalJob;

/* The rest of SIZE is zeroed. */
gpointer cal_job_new (CalPane *pane, gsize size);

/* Frees DATA, unless it is NULL, with the job; returns it. */
gpointer cal_job_keep (gpointer job, gpointer data, GDestroyNotify free_data);
CalTable *cal_job_keep_table (gpointer job, CalTable *table);

/* A job overtakes only the pane's earlier ones of the same kind. */
typedef enum {
  CAL_JOB_MAIN,
  CAL_JOB_ASIDE,
} CalJobKind;

/* Takes JOB. SHOW gets the job and the pane. */
void cal_pane_run (CalPane *self, CalJobKind kind, gpointer job, void (*compute) (gpointer),
                   void (*show) (gpointer, gpointer));

/* Sets up the table view ID of a template so that its rows select, and have the usual menu. */
CalTableView *cal_pane_table (CalPane *self, GtkBuilder *builder, const char *id, const char *name);

/* The same for a table of objects, whose rows filter. */
CalTableView *cal_pane_object_table (CalPane *self, GtkBuilder *builder, const char *id,
                                     const char *name);

/* Activates an action of the view. PARAMETER may be NULL. */
void cal_pane_activate (CalPane *self, const char *action, const char *parameter);

/* What tables have in common: the metric, the length of names, and why there may be no rows. */
CalTableStyle cal_pane_style (CalPane *self, const char *columns);

/* Why there is nothing to show when the view has no cost, and what to do about it. */
const char *cal_pane_empty_title (CalPane *self);
const char *cal_pane_empty_hint (CalPane *self);

/* Makes a widget's signal, which carries a key, call a function of the analysis. */
void cal_pane_connect_key (CalPane *self, gpointer widget, const char *signal,
                           void (*handler) (CalAnalysis *, CalKey));

#define CAL_OBJECT(builder, id) ((gpointer)gtk_builder_get_object (builder, id))
