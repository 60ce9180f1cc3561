#include "analyze/analysis.h"

#include "analyze/costs.h"
#include "analyze/states.h"
#include "analyze/waits.h"

#include <glib/gi18n.h>

typedef struct {
  GArray *filter;
  CalPlace place;
} Step;

G_DEFINE_FINAL_TYPE (CalAnalysis, cal_analysis, G_TYPE_OBJECT)

static guint changed, busy_changed;

static void
announce (CalAnalysis *self, CalChange changes)
{
  if (changes)
    g_signal_emit (self, changed, 0, changes);
}

const CalMetric *
cal_analysis_metric (const CalAnalysis *self)
{
  return self->run->metrics->len ? CAL_AT (self->run->metrics, CalMetric, self->place.metric)
                                 : NULL;
}

void
cal_analysis_count_job (CalAnalysis *self, int change)
{
  self->n_jobs += change;
  g_signal_emit (self, busy_changed, 0);
}

typedef struct {
  CalAnalysis *analysis;
  CalRun *run;
  GArray *filter;
  CalFindings *findings;
  const CalMetric *metric;
  CalId function, survivor;
} Filtering;

static void
filtering_free (gpointer data)
{
  Filtering *job = data;

  cal_analysis_count_job (job->analysis, -1);
  g_object_unref (job->analysis);
  g_array_unref (job->filter);
  g_clear_pointer (&job->findings, cal_findings_unref);
  g_free (job);
}

static void
start_job (CalAnalysis *self, CalFindings *findings, void (*compute) (gpointer),
           void (*show) (gpointer, gpointer))
{
  Filtering job = {
    g_object_ref (self),        self->run,
    g_array_ref (self->filter), findings ? cal_findings_ref (findings) : NULL,
    cal_analysis_metric (self), self->place.function,
  };

  cal_analysis_count_job (self, 1);
  cal_worker_run (self->worker, (CalJobType){ compute, show, filtering_free },
                  g_memdup2 (&job, sizeof job));
}

static void
find_survivor (gpointer data)
{
  Filtering *job = data;

  job->survivor = cal_findings_function_or_hottest (job->findings, job->function, job->metric);
}

/* A filter or metric that leaves the selected function no cost would leave the panes beside it
 * blank. */
static void
select_survivor (gpointer data, gpointer owner)
{
  const Filtering *job = data;
  CalAnalysis *self = owner;

  if (job->function == self->place.function && job->survivor != job->function
      && job->survivor != CAL_NONE)
    cal_analysis_select (self, CAL_KEY (CAL_LEVEL_FUNCTION, job->survivor));
}

static void
make_view (gpointer data)
{
  Filtering *job = data;

  if (!job->findings)
    job->findings = cal_findings_new (job->run, job->filter);
}

static void
show_view (gpointer data, gpointer owner)
{
  CalAnalysis *self = owner;
  gboolean has_same_objects = cal_filters_equal_but_for (
      cal_view_filter (cal_findings_view (self->findings)), self->filter, CAL_TERM_OBJECT);

  cal_findings_unref (self->findings);
  self->findings = g_steal_pointer (&((Filtering *)data)->findings);
  start_job (self, self->findings, find_survivor, select_survivor);
  announce (self, CAL_CHANGE_VIEW | (has_same_objects ? 0 : CAL_CHANGE_OBJECTS));
}

gboolean
cal_analysis_is_filtering (const CalAnalysis *self)
{
  return !cal_filters_equal (self->filter, cal_view_filter (cal_findings_view (self->findings)));
}

static CalChange
differences (const CalAnalysis *self, const GArray *filter, const CalPlace *to)
{
  const CalPlace *from = &self->place;
  gboolean is_same_scope = from->level == to->level && from->trail_length == to->trail_length
                           && cal_place_within (from) == cal_place_within (to);

  return (cal_filters_equal (self->filter, filter) ? 0 : CAL_CHANGE_FILTER)
         | (from->metric == to->metric ? 0 : CAL_CHANGE_METRIC)
         | (from->selection == to->selection ? 0 : CAL_CHANGE_SELECTION)
         | (from->function == to->function ? 0 : CAL_CHANGE_FUNCTION)
         | (is_same_scope ? 0 : CAL_CHANGE_SCOPE);
}

/* Moves to a filter and place, leaving the present ones in HISTORY unless that is NULL. */
static void
move (CalAnalysis *self, GArray *filter, CalPlace place, GArray *history)
{
  CalChange changes = differences (self, filter, &place);

  if (history) {
    g_array_append_vals (history, &(Step){ g_array_ref (self->filter), self->place }, 1);
    changes |= CAL_CHANGE_HISTORY;
  }
  self->place = place;
  if (changes & CAL_CHANGE_FILTER) {
    g_array_unref (self->filter);
    self->filter = g_array_ref (filter);
    start_job (self, filter->len ? NULL : self->unfiltered, make_view, show_view);
  } else if (changes & CAL_CHANGE_METRIC && !cal_analysis_is_filtering (self)) {
    start_job (self, self->findings, find_survivor, select_survivor);
  }
  announce (self, changes);
}

static void
step (CalAnalysis *self, GArray *filter, CalPlace place)
{
  if (differences (self, filter, &place)) {
    g_array_set_size (self->forward, 0);
    move (self, filter, place, self->back);
  }
}

static void
travel (CalAnalysis *self, GArray *from, GArray *to)
{
  if (from->len == 0)
    return;

  Step last = g_array_index (from, Step, from->len - 1);
  g_autoptr (GArray) filter = g_array_ref (last.filter);

  g_array_set_size (from, from->len - 1);
  move (self, filter, last.place, to);
}

void
cal_analysis_go_back (CalAnalysis *self)
{
  travel (self, self->back, self->forward);
}

void
cal_analysis_go_forward (CalAnalysis *self)
{
  travel (self, self->forward, self->back);
}

static CalPlace
place_selecting (const CalAnalysis *self, CalKey key)
{
  CalPlace place = self->place;
  CalKey within = cal_place_within (&place);
  CalView *view = cal_findings_view (self->findings);
  CalId function = cal_view_key_function (view, key);

  /* An instruction that calls inlined code belongs to both; the table says which is meant. */
  if (CAL_KEY_LEVEL (key) == CAL_LEVEL_INSTRUCTION && CAL_KEY_LEVEL (within) >= CAL_LEVEL_FUNCTION)
    function = cal_view_key_function (view, within);
  place.selection = key;
  if (function != CAL_NONE)
    place.function = function;
  return place;
}

void
cal_analysis_select (CalAnalysis *self, CalKey key)
{
  move (self, self->filter, place_selecting (self, key), NULL);
}

void
cal_analysis_go_to (CalAnalysis *self, CalKey key)
{
  step (self, self->filter, place_selecting (self, key));
}

void
cal_analysis_set_metric (CalAnalysis *self, CalId metric)
{
  CalPlace place = self->place;

  place.metric = metric;
  step (self, self->filter, place);
}

void
cal_analysis_add_term (CalAnalysis *self, CalTerm term)
{
  g_autoptr (GArray) filter = g_array_copy (self->filter);

  cal_filter_add (filter, term);
  step (self, filter, self->place);
}

void
cal_analysis_filter_by_region (CalAnalysis *self, CalKey name)
{
  g_autoptr (GArray) filter = cal_filter_without (self->filter, CAL_TERM_REGION);

  cal_filter_add (filter, (CalTerm){ CAL_TERM_REGION, CAL_KEY_ID (name) });
  step (self, filter, self->place);
}

void
cal_analysis_filter_by_object (CalAnalysis *self, CalKey object)
{
  g_autoptr (GArray) filter = cal_filter_without (self->filter, CAL_TERM_OBJECT);
  CalPlace place = self->place;

  if (CAL_AT (self->run->objects, CalObject, CAL_KEY_ID (object))->kind < CAL_FIRST_DATA_KIND
      && !cal_metric_has_waits (self->run, place.metric) && cal_run_has_waits (self->run))
    place.metric = cal_run_find_metric (self->run, "blocked");
  cal_filter_add (filter, (CalTerm){ CAL_TERM_OBJECT, CAL_KEY_ID (object) });
  step (self, filter, place);
}

CalKey
cal_analysis_object (const CalAnalysis *self)
{
  const CalTerm *term = cal_filter_find (self->filter, CAL_TERM_OBJECT);

  return term ? CAL_KEY (CAL_LEVEL_OBJECT, term->id) : 0;
}

void
cal_analysis_remove_term (CalAnalysis *self, const CalTerm *term)
{
  g_autoptr (GArray) filter = cal_filter_new ();

  for (guint i = 0; i < self->filter->len; i++)
    if (!cal_terms_equal (CAL_AT (self->filter, CalTerm, i), term))
      g_array_append_vals (filter, CAL_AT (self->filter, CalTerm, i), 1);
  step (self, filter, self->place);
}

void
cal_analysis_clear_filter (CalAnalysis *self)
{
  g_autoptr (GArray) filter = cal_filter_new ();

  step (self, filter, self->place);
}

/* The trail holds only what is above the level. */
static void
set_level (CalPlace *place, CalLevel level)
{
  place->level = level;
  while (place->trail_length > 0 && CAL_KEY_LEVEL (cal_place_within (place)) >= level)
    place->trail_length--;
}

static void
enter (CalPlace *place, CalKey key)
{
  set_level (place, CAL_KEY_LEVEL (key));
  place->trail[place->trail_length++] = key;
  place->level++;
}

void
cal_analysis_set_level (CalAnalysis *self, CalLevel level)
{
  CalPlace place = self->place;

  if (level == CAL_LEVEL_INSTRUCTION && place.function != CAL_NONE
      && CAL_KEY_LEVEL (cal_place_within (&place)) < CAL_LEVEL_FUNCTION)
    enter (&place, CAL_KEY (CAL_LEVEL_FUNCTION, place.function));
  set_level (&place, level);
  step (self, self->filter, place);
}

void
cal_analysis_drill_into (CalAnalysis *self, CalKey key)
{
  CalLevel level = CAL_KEY_LEVEL (key);
  CalPlace place = place_selecting (self, key);
  g_autoptr (GArray) filter = g_array_copy (self->filter);

  if (level == CAL_LEVEL_PROCESS || level == CAL_LEVEL_THREAD) {
    CalTermKind kind = level == CAL_LEVEL_PROCESS ? CAL_TERM_PROCESS : CAL_TERM_THREAD;

    cal_filter_remove_kind (filter, kind);
    cal_filter_add (filter, (CalTerm){ kind, CAL_KEY_ID (key) });
    set_level (&place, level + 1);
  } else if (level >= CAL_LEVEL_MODULE && level < CAL_LEVEL_INSTRUCTION) {
    enter (&place, key);
  }
  step (self, filter, place);
}

void
cal_analysis_drill_out (CalAnalysis *self, guint length)
{
  if (length >= self->place.trail_length)
    return;

  CalKey left = self->place.trail[length];
  CalPlace place = place_selecting (self, left);

  set_level (&place, CAL_KEY_LEVEL (left));
  step (self, self->filter, place);
}

void
cal_analysis_set_search (CalAnalysis *self, const char *search)
{
  if (g_strcmp0 (self->search, *search ? search : NULL) == 0)
    return;
  g_free (self->search);
  self->search = *search ? g_strdup (search) : NULL;
  announce (self, CAL_CHANGE_SEARCH);
}

void
cal_analysis_set_full_names (CalAnalysis *self, gboolean full_names)
{
  self->full_names = full_names;
  announce (self, CAL_CHANGE_NAMES);
}

char *
cal_key_name (const CalRun *run, CalKey key)
{
  CalId id = CAL_KEY_ID (key);

  switch (CAL_KEY_LEVEL (key)) {
  case CAL_LEVEL_PROCESS:
    return g_strdup (CAL_AT (run->processes, CalProcess, id)->name);
  case CAL_LEVEL_THREAD:
    return g_strdup (CAL_AT (run->threads, CalThread, id)->name);
  case CAL_LEVEL_MODULE:
    return g_strdup (CAL_AT (run->modules, CalModule, id)->name);
  case CAL_LEVEL_FILE:
    return g_strdup (id == CAL_NONE ? _ ("No source file") : cal_names_file (run->names, id));
  case CAL_LEVEL_FUNCTION:
    return g_strdup (cal_names_function (run->names, id)->name);
  case CAL_LEVEL_LINE: {
    const CalLocation *location = cal_names_location (run->names, id);

    return location->file == CAL_NONE
               ? g_strdup (_ ("No source line"))
               : g_strdup_printf ("%s:%u", cal_names_file (run->names, location->file),
                                  location->line);
  }
  case CAL_LEVEL_INSTRUCTION:
    return g_strdup_printf ("0x%" G_GINT64_MODIFIER "x",
                            CAL_AT (run->frames, CalFrame, id)->address);
  default:
    return g_strdup ("");
  }
}

static void
step_clear (gpointer step)
{
  g_array_unref (((Step *)step)->filter);
}

static GArray *
history_new (void)
{
  GArray *history = g_array_new (FALSE, FALSE, sizeof (Step));

  g_array_set_clear_func (history, step_clear);
  return history;
}

CalAnalysis *
cal_analysis_new (CalFindings *findings, CalId function)
{
  CalAnalysis *self = g_object_new (CAL_TYPE_ANALYSIS, NULL);

  self->findings = cal_findings_ref (findings);
  self->unfiltered = cal_findings_ref (findings);
  self->run = cal_run_ref (cal_view_run (cal_findings_view (findings)));
  self->place = (CalPlace){
    .selection = function == CAL_NONE ? 0 : CAL_KEY (CAL_LEVEL_FUNCTION, function),
    .function = function,
    .level = CAL_LEVEL_FUNCTION,
  };
  return self;
}

static void
finalize (GObject *object)
{
  CalAnalysis *self = CAL_ANALYSIS (object);

  cal_worker_free (self->worker);
  cal_findings_unref (self->findings);
  cal_findings_unref (self->unfiltered);
  cal_release_later (self->run, (GDestroyNotify)cal_run_unref);
  g_array_unref (self->filter);
  g_array_unref (self->back);
  g_array_unref (self->forward);
  g_free (self->search);
  G_OBJECT_CLASS (cal_analysis_parent_class)->finalize (object);
}

static void
cal_analysis_class_init (CalAnalysisClass *class)
{
  G_OBJECT_CLASS (class)->finalize = finalize;
  changed = g_signal_new ("changed", CAL_TYPE_ANALYSIS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                          G_TYPE_NONE, 1, G_TYPE_UINT);
  busy_changed = g_signal_new ("busy-changed", CAL_TYPE_ANALYSIS, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                               NULL, G_TYPE_NONE, 0);
}

static void
cal_analysis_init (CalAnalysis *self)
{
  self->filter = cal_filter_new ();
  self->back = history_new ();
  self->forward = history_new ();
  self->worker = cal_worker_new (self);
}
