#include "analyze/advice.h"

#include "analyze/analyze-view.h"

#define MOST_QUICK_SAMPLES 50000
#define MOST_QUICK_FRAMES 1000
/* The Summary has its own line for few samples and a busy machine. */
#define MOST_FOR_CAVEATS 30

/* The line of the advice, or if that had no sample, the nearest in its function. */
static CalKey
find_place (const CalNames *names, const CalAdvice *advice)
{
  gint64 least = G_MAXINT64;
  CalKey best = 0;

  for (CalId id = 0; advice->function && id < names->locations->len && least > 0; id++) {
    const CalLocation *location = cal_names_location (names, id);

    if (!g_str_equal (cal_names_function (names, location->function)->name, advice->function))
      continue;
    if (!best)
      best = CAL_KEY (CAL_LEVEL_FUNCTION, location->function);
    if (advice->line > 0 && ABS (location->line - advice->line) < least
        && g_strcmp0 (cal_names_file (names, location->file), advice->file) == 0) {
      least = ABS (location->line - advice->line);
      best = CAL_KEY (CAL_LEVEL_LINE, cal_names_line_locations ((CalNames *)names)[id]);
    }
  }
  return best;
}

void
cal_analysis_go_to_advice (CalAnalysis *self, const CalAdvice *advice)
{
  CalId metric = advice->metric ? cal_run_find_metric (self->run, advice->metric) : CAL_NONE;
  CalKey place = find_place (self->run->names, advice);

  if (self->filter->len > 0)
    cal_analysis_clear_filter (self);
  if (metric != CAL_NONE && metric != self->place.metric)
    cal_analysis_set_metric (self, metric);
  if (place)
    cal_analysis_go_to (self, place);
}

static gboolean
is_quick (CalFindings *findings)
{
  const CalRun *run = cal_view_run (cal_findings_view (findings));

  return run->samples.time->len <= MOST_QUICK_SAMPLES && run->frames->len <= MOST_QUICK_FRAMES;
}

void
cal_findings_prepare_advice (CalFindings *findings)
{
  if (is_quick (findings))
    cal_findings_advice (findings);
}

typedef struct {
  CalAnalysis *analysis;
  CalAdviceList *list;
  CalCardStyle style;
  CalWorker *worker;
  gboolean is_ready;
} Feed;

static void
fill (Feed *self)
{
  const CalRun *run = self->analysis->run;
  CalId function = self->analysis->place.function;
  const char *name = function == CAL_NONE ? "" : cal_names_function (run->names, function)->name;
  const GPtrArray *all = cal_findings_advice (self->analysis->unfiltered);
  g_autoptr (GPtrArray) chosen = cal_advice_list_new ();

  for (guint i = 0; i < all->len; i++) {
    CalAdvice *advice = all->pdata[i];

    if (self->style == CAL_CARDS_HEADLINES ? advice->function || advice->index > MOST_FOR_CAVEATS
                                           : g_strcmp0 (advice->function, name) == 0)
      g_ptr_array_add (chosen, cal_advice_ref (advice));
  }
  self->is_ready = TRUE;
  cal_advice_list_set (self->list, chosen, self->style);
}

static void
on_changed (Feed *self, CalChange changes)
{
  if (self->is_ready && self->style == CAL_CARDS_REMEDIES && changes & CAL_CHANGE_FUNCTION)
    fill (self);
}

static void
compute (gpointer findings)
{
  cal_findings_advice (findings);
}

static void
show (gpointer findings, gpointer feed)
{
  fill (feed);
}

static void
show_evidence (GtkWidget *list, CalAdvice *advice)
{
  GtkWidget *view = gtk_widget_get_ancestor (list, CAL_TYPE_ANALYZE_VIEW);

  cal_analyze_view_show_evidence (CAL_ANALYZE_VIEW (view), advice, FALSE);
}

static void
feed_free (Feed *self)
{
  g_signal_handlers_disconnect_by_data (self->list, self);
  g_signal_handlers_disconnect_by_data (self->analysis, self);
  cal_worker_free (self->worker);
  g_object_unref (self->analysis);
  g_free (self);
}

void
cal_analysis_show_advice (CalAnalysis *self, CalAdviceList *list, CalCardStyle style)
{
  Feed *feed = g_new (Feed, 1);

  *feed = (Feed){ g_object_ref (self), list, style, cal_worker_new (feed) };
  g_signal_connect (list, "show-evidence", G_CALLBACK (show_evidence), NULL);
  g_signal_connect_swapped (list, "destroy", G_CALLBACK (feed_free), feed);
  g_signal_connect_swapped (self, "changed", G_CALLBACK (on_changed), feed);
  if (is_quick (self->unfiltered))
    fill (feed);
  else
    cal_worker_run (feed->worker, (CalJobType){ compute, show, (GDestroyNotify)cal_findings_unref },
                    cal_findings_ref (self->unfiltered));
}
