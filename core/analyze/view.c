#include "analyze/reshape.h"

static guint8 *
keep_threads (const CalRun *run, const GArray *filter)
{
  g_autofree guint8 *processes = cal_filter_mark (filter, CAL_TERM_PROCESS, run->processes->len);
  guint8 *threads = cal_filter_mark (filter, CAL_TERM_THREAD, run->threads->len);

  for (CalId thread = 0; thread < run->threads->len; thread++)
    threads[thread] &= processes[CAL_AT (run->threads, CalThread, thread)->process];
  return threads;
}

/* The one pass over the samples. Returns the weights by node of the shape, and by metric. */
static gint64 *
sum_samples (CalView *self, const CalShape *shape)
{
  const CalSamples *samples = &self->run->samples;
  const gint64 *times = (const gint64 *)samples->time->data;
  const gint64 *sample_weights = (const gint64 *)samples->weight->data;
  const CalId *stacks = (const CalId *)samples->stack->data;
  const CalId *threads = (const CalId *)samples->thread->data;
  const guint16 *metrics = (const guint16 *)samples->metric->data;
  const CalTerm *range = cal_filter_find (self->filter, CAL_TERM_TIME);
  gint64 start = range ? range->start : CAL_ABSENT;
  gint64 end = range ? range->end : G_MAXINT64;
  gsize n_metrics = self->run->metrics->len;
  gint64 *weights = g_new0 (gint64, shape->n_nodes * n_metrics);

  for (guint i = 0, n_samples = samples->time->len; i < n_samples; i++) {
    if (times[i] < start || times[i] >= end || !self->kept_threads[threads[i]])
      continue;

    CalId owner = shape->owners ? shape->owners[stacks[i]] : stacks[i];
    if (owner == CAL_NONE)
      continue;
    weights[owner * n_metrics + metrics[i]] += sample_weights[i];
    self->thread_weights[threads[i] * n_metrics + metrics[i]] += sample_weights[i];
    if (times[i] != CAL_ABSENT
        || !cal_frame_is_unsampled (CAL_AT (self->run->nodes, CalNode, stacks[i])->frame))
      self->n_samples[metrics[i]]++;
  }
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
  self->thread_weights = g_new0 (gint64, (gsize)run->threads->len * n_metrics);
  self->n_samples = g_new0 (gint64, n_metrics);

  cal_shape_init (&shape, run, self->filter);
  if (shape.owners) {
    self->kept_stacks = g_new (guint8, run->nodes->len);
    for (CalId node = 0; node < run->nodes->len; node++)
      self->kept_stacks[node] = shape.owners[node] != CAL_NONE;
  }

  g_autofree gint64 *weights = sum_samples (self, &shape);
  g_clear_pointer (&shape.owners, g_free);
  self->stacks = cal_stacks_new (shape.steps, shape.nodes, shape.n_nodes, shape.first_steps,
                                 weights, n_metrics);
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
