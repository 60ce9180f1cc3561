#include "analyze/pane.h"
#include "analyze/regions.h"
#include "widgets/states.h"
#include "widgets/support.h"
#include "widgets/timeline-view.h"

#include <glib/gi18n.h>

#define HEIGHT_WITH_REGIONS 150

typedef struct {
  CalTimelineView *timeline;
  GtkWidget *legend;
} Timeline;

static void
update (CalPane *pane, CalChange changes)
{
  const Timeline *self = pane->own;
  const CalAnalysis *analysis = pane->analysis;

  if (!(changes & CAL_CHANGE_FIGURES))
    return;
  cal_timeline_view_set_view (self->timeline, cal_findings_view (analysis->findings),
                              analysis->place.metric);
  gtk_widget_set_visible (self->legend,
                          cal_metric_is_state (analysis->run, analysis->place.metric));
}

static void
filter_by_time (CalAnalysis *analysis, gint64 start, gint64 end)
{
  cal_analysis_add_term (analysis, (CalTerm){ CAL_TERM_TIME, .start = start, .end = end });
}

static void
toggle_thread (CalAnalysis *analysis, CalKey key)
{
  CalTerm term = { CAL_TERM_THREAD, CAL_KEY_ID (key) };
  guint n_terms = analysis->filter->len;

  cal_analysis_remove_term (analysis, &term);
  if (analysis->filter->len == n_terms)
    cal_analysis_add_term (analysis, term);
}

static void
build (CalPane *pane, GtkBuilder *builder)
{
  CalTimelineView *timeline = CAL_OBJECT (builder, "timeline");
  GtkWidget *legend = CAL_OBJECT (builder, "legend");

  *(Timeline *)pane->own = (Timeline){ timeline, legend };
  if (cal_run_has_regions (pane->analysis->run))
    gtk_widget_set_size_request (GTK_WIDGET (pane), -1, HEIGHT_WITH_REGIONS);
  for (CalThreadState state = 0; state < CAL_N_STATES; state++)
    gtk_container_add (GTK_CONTAINER (legend),
                       cal_state_key_new (state, gtk_label_new (cal_state_title (state))));
  cal_canvas_set_up (timeline, _ ("Timeline"), cal_analyze_menu ("task"));
  cal_pane_connect_key (pane, timeline, "key-selected", cal_analysis_select);
  cal_pane_connect_key (pane, timeline, "key-activated", toggle_thread);
  cal_pane_connect_key (pane, timeline, "region-selected", cal_analysis_filter_by_region);
  g_signal_connect_swapped (timeline, "range-selected", G_CALLBACK (filter_by_time),
                            pane->analysis);
  gtk_widget_insert_action_group (CAL_OBJECT (builder, "buttons"), "timeline",
                                  cal_timeline_view_actions (timeline));
}

const CalPaneType cal_timeline_pane
    = { CAL_ANALYZE_RESOURCE ("timeline.ui"), "timeline", sizeof (Timeline), build, update };
