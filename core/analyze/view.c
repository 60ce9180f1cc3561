#include "analyze/arcs.h"
#include "analyze/counting.h"
#include "analyze/regions.h"
#include "model/stretches.h"

static guint8 *
keep_threads (const CalRun *run, const GArray *filter)
{
  g_autofree guint8 *processes = cal_filter_mark (filter, CAL_TERM_PROCESS, run->processes->len);
  guint8 *threads = cal_filter_mark (filter, CAL_TERM_THREAD, run->threads->len);

  for (CalId thread = 0; thread < run->threads->len; thread++)
    threads[thread] &= processes[CAL_AT (run->threads, CalThread, thread)->process];
  return threads;
}

static guint8 *
keep_subjects (const CalRun *run, const GArray *filter)
{
  g_autofree guint8 *objects = cal_filter_mark (filter, CAL_TERM_OBJECT, run->objects->len);
  guint8 *subjects = g_new (guint8, run->subjects->len);

  subjects[CAL_NO_SUBJECT] = !cal_filter_has (filter, CAL_TERM_OBJECT);
  for (CalId id = CAL_NO_SUBJECT + 1; id < run->subjects->len; id++)
    subjects[id] = objects[CAL_AT (run->subjects, CalSubject, id)->object];
  return subjects;
}

static guint8 *
find_main_threads (const CalRun *run)
{
  g_autofree guint8 *has_one = g_new0 (guint8, run->processes->len);
  guint8 *is_main = g_new (guint8, run->threads->len);

  for (CalId id = 0; id < run->threads->len; id++) {
    CalId process = CAL_AT (run->threads, CalThread, id)->process;

    is_main[id] = !has_one[process];
    has_one[process] = TRUE;
  }
  return is_main;
}

/* Whether a sample lies in the view's time. Cuts its weight if only a part of it does. */
static inline gboolean
clip (const CalView *self, CalId metric, gint64 time, gint64 *weight)
{
  if (time < 0 || !cal_metric_has_spans (CAL_AT (self->run->metrics, CalMetric, metric)))
    return time >= self->start && time < self->end;

  gint64 n_runs = self->run->mean_of; /* a mean divides weights, but not lengths of time */

  *weight = (MIN (time, self->end) - MAX (time - *weight * n_runs, self->start)) / n_runs;
  return *weight > 0;
}

/* The same for the view's regions, given a sample that has been cut to the view's time. */
static gboolean
clip_to_regions (const CalView *self, CalSample sample, gint64 *weight)
{
  const GArray *stretches = self->stretches->pdata[sample.thread];

  sample.time = MIN (sample.time, self->end);
  sample.weight = *weight;
  if (!stretches || !cal_stretches_admit (stretches, self->run, &sample))
    return FALSE;
  *weight = sample.weight;
  return TRUE;
}

/* FIGURES has N_ROWS rows with a figure for each metric. */
static void
add_parts (const CalRun *run, gint64 *figures, gsize n_rows)
{
  gsize n_metrics = run->metrics->len;

  for (CalId part = 0; part < n_metrics; part++) {
    CalId whole = CAL_AT (run->metrics, CalMetric, part)->part_of;

    for (gsize row = 0; whole != CAL_NONE && row < n_rows; row++)
      if (figures[row * n_metrics + part])
        figures[row * n_metrics + whole] += figures[row * n_metrics + part];
  }
}

static void
hand_to_owners (const CalShape *shape, guint n_nodes, gint64 *weights, gsize n_metrics)
{
  for (CalId node = 0; node < n_nodes; node++) {
    CalId owner = shape->owners[node];

    for (CalId metric = 0; owner != node && owner != CAL_NONE && metric < n_metrics; metric++) {
      weights[owner * n_metrics + metric] += weights[node * n_metrics + metric];
      weights[node * n_metrics + metric] = 0;
    }
  }
}

/* The one pass over the samples. Returns the weights by node of the shape, and by metric. */
static gint64 *
sum_samples (CalView *self, const CalShape *shape)
{
  const CalRun *run = self->run;
  const gint64 *times = (const gint64 *)run->samples.time->data;
  const gint64 *sample_weights = (const gint64 *)run->samples.weight->data;
  const CalId *stacks = (const CalId *)run->samples.stack->data;
  const CalId *threads = (const CalId *)run->samples.thread->data;
  const CalId *subjects = (const CalId *)run->samples.subject->data;
  const guint16 *metrics = (const guint16 *)run->samples.metric->data;
  gboolean has_range = cal_filter_has (self->filter, CAL_TERM_TIME);
  gsize n_metrics = run->metrics->len;
  gint64 *weights = cal_bulk_new (gint64, shape->n_nodes * n_metrics);

  for (guint i = 0, n_samples = run->samples.time->len; i < n_samples; i++) {
    gint64 weight = sample_weights[i];

    if (!self->kept_threads[threads[i]]
        || (has_range && !clip (self, metrics[i], times[i], &weight))
        || (self->stretches && !clip_to_regions (self, cal_run_sample (run, i), &weight))
        || (self->kept_stacks && !self->kept_stacks[stacks[i]])
        || (self->kept_subjects && !cal_view_keeps_subject (self, subjects[i], threads[i])))
      continue;
    weights[stacks[i] * n_metrics + metrics[i]] += weight;
    self->thread_weights[threads[i] * n_metrics + metrics[i]] += weight;
    if (times[i] != CAL_ABSENT
        || !cal_frame_is_unsampled (CAL_AT (run->nodes, CalNode, stacks[i])->frame))
      self->n_samples[metrics[i]]++;
  }
  if (shape->owners)
    hand_to_owners (shape, run->nodes->len, weights, n_metrics);
  add_parts (run, weights, shape->n_nodes);
  add_parts (run, self->thread_weights, run->threads->len);
  add_parts (run, self->n_samples, 1);
  return weights;
}

CalView *
cal_view_new (CalRun *run, const GArray *filter)
{
  CalView *self = g_atomic_rc_box_new0 (CalView);
  guint n_metrics = run->metrics->len;
  g_auto (CalShape) shape;

  self->run = cal_run_ref (run);
  self->filter = filter ? g_array_copy ((GArray *)filter) : cal_filter_new ();
  self->kept_threads = keep_threads (run, self->filter);
  self->stretches = cal_run_region_stretches (run, self->filter);
  self->main_threads = find_main_threads (run);
  self->hides_idle = cal_filter_has (self->filter, CAL_TERM_NO_IDLE);
  if (self->hides_idle || cal_filter_has (self->filter, CAL_TERM_OBJECT))
    self->kept_subjects = keep_subjects (run, self->filter);

  const CalTerm *range = cal_filter_find (self->filter, CAL_TERM_TIME);
  self->start = range ? range->start : CAL_ABSENT;
  self->end = range ? range->end : G_MAXINT64;
  self->thread_weights = g_new0 (gint64, (gsize)run->threads->len * n_metrics);
  self->n_samples = g_new0 (gint64, n_metrics);

  cal_shape_init (&shape, run, self->filter);
  if (shape.owners) {
    self->kept_stacks = g_new (guint8, run->nodes->len);
    for (CalId node = 0; node < run->nodes->len; node++)
      self->kept_stacks[node] = shape.owners[node] != CAL_NONE;
  }

  g_autofree gint64 *weights = sum_samples (self, &shape);
  cal_view_take_counts (self, &shape, weights);
  g_clear_pointer (&shape.owners, g_free);
  self->stacks = cal_stacks_new (shape.steps, shape.nodes, shape.n_nodes, shape.first_steps,
                                 weights, n_metrics);
  cal_view_take_arcs (self, &shape);
  return self;
}

CalView *
cal_view_ref (CalView *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
view_clear (gpointer data)
{
  CalView *self = data;

  cal_stacks_free (self->stacks);
  g_clear_pointer (&self->folded, cal_stacks_free);
  g_free (self->thread_weights);
  g_free (self->n_samples);
  g_free (self->kept_stacks);
  g_free (self->kept_threads);
  g_free (self->kept_subjects);
  g_free (self->main_threads);
  g_clear_pointer (&self->stretches, g_ptr_array_unref);
  g_free (self->coverage);
  g_free (self->obstacles);
  g_array_unref (self->filter);
  cal_run_unref (self->run);
}

void
cal_view_unref (CalView *self)
{
  g_atomic_rc_box_release_full (self, view_clear);
}

CalRun *
cal_view_run (const CalView *self)
{
  return self->run;
}

const GArray *
cal_view_filter (const CalView *self)
{
  return self->filter;
}

gint64
cal_view_total (const CalView *self, CalId metric)
{
  return self->stacks->sums[metric][self->stacks->n_nodes];
}

gint64
cal_view_n_samples (const CalView *self, CalId metric)
{
  return self->n_samples[metric];
}

gboolean
cal_view_keeps_stack (const CalView *self, CalId stack)
{
  return !self->kept_stacks || self->kept_stacks[stack];
}

gboolean
cal_view_keeps_thread (const CalView *self, CalId thread)
{
  return self->kept_threads[thread];
}

gboolean
cal_view_is_idle (const CalView *self, CalId object, CalId thread)
{
  switch (CAL_AT (self->run->objects, CalObject, object)->kind) {
  case CAL_OBJECT_JOIN:
  case CAL_OBJECT_CHILD:
    return TRUE;
  case CAL_OBJECT_CONDITION:
  case CAL_OBJECT_SEMAPHORE:
  case CAL_OBJECT_FUTEX:
  case CAL_OBJECT_POLL_SET:
  case CAL_OBJECT_SIGNAL:
    return !self->main_threads[thread];
  default:
    return FALSE;
  }
}

gboolean
cal_view_keeps_subject (const CalView *self, CalId subject, CalId thread)
{
  return !self->kept_subjects
         || (self->kept_subjects[subject]
             && !(self->hides_idle && subject != CAL_NO_SUBJECT
                  && cal_view_is_idle (
                      self, CAL_AT (self->run->subjects, CalSubject, subject)->object, thread)));
}

gboolean
cal_view_admits (const CalView *self, CalSample *sample)
{
  return self->kept_threads[sample->thread] && cal_view_keeps_stack (self, sample->stack)
         && cal_view_keeps_subject (self, sample->subject, sample->thread)
         && clip (self, sample->metric, sample->time, &sample->weight)
         && (!self->stretches || clip_to_regions (self, *sample, &sample->weight));
}
