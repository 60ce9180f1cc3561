#include "analyze/merge-parts.h"
#include "model/bulk.h"
#include "model/error.h"

#include <glib/gi18n.h>

CalMerger *
cal_merger_new (CalMergeKind kind, CalPooling pooling)
{
  CalMerger *self = g_new0 (CalMerger, 1);

  self->kind = kind;
  self->pooling = pooling;
  self->run = cal_run_new ();
  self->metric_runs = g_array_new (FALSE, TRUE, sizeof (guint));
  self->ids = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return self;
}

void
cal_merger_free (CalMerger *self)
{
  g_clear_pointer (&self->run, cal_run_unref);
  g_array_unref (self->metric_runs);
  g_hash_table_unref (self->ids);
  g_free (self->mixed_module);
  g_free (self);
}

CalId
cal_merger_intern (CalMerger *self, CalId fresh, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *key = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  gpointer known = g_hash_table_lookup (self->ids, key);
  if (known)
    return GPOINTER_TO_UINT (known) - 1;
  g_hash_table_insert (self->ids, g_steal_pointer (&key), GUINT_TO_POINTER (fresh + 1));
  return fresh;
}

gboolean
cal_metrics_are_alike (const CalMetric *a, const CalMetric *b, GError **error)
{
  /* An imported metric may be of any source but simulation, whose events have names of their own.
   */
  gboolean comparable
      = a->source == b->source
        || ((a->source == CAL_METRIC_IMPORTED || b->source == CAL_METRIC_IMPORTED)
            && a->source != CAL_METRIC_SIMULATED && b->source != CAL_METRIC_SIMULATED);

  if (!comparable)
    return cal_fail (
        error, CAL_ERROR_USAGE,
        _ ("The source of “%s” is “%s” in one run and “%s” in another, so the figures do "
           "not measure the same thing"),
        a->name, _ (cal_metric_source_names[a->source]), _ (cal_metric_source_names[b->source]));
  return a->unit == b->unit
         || cal_fail (error, CAL_ERROR_USAGE,
                      _ ("The unit of “%s” is “%s” in one run and “%s” in another"), a->name,
                      cal_unit_names[a->unit], cal_unit_names[b->unit]);
}

/* How many runs RUN adds to a metric. The ranks of a job are one, until a rank comes again. */
static gint64
count_runs (CalMerger *self, const CalRun *run, const CalMetric *metric)
{
  guint job = 0;

  if (run->info->rank == CAL_ABSENT)
    return MAX (metric->merged, 1);
  while (cal_merger_intern (self, self->n_runs, "rank %ld %u %s", (long)run->info->rank, job,
                            metric->name)
         != self->n_runs)
    job++;
  return cal_merger_intern (self, self->n_runs, "job %u %s", job, metric->name) == self->n_runs;
}

static CalId *
add_metrics (CalMerger *self, const CalRun *run)
{
  CalId *ids = g_new (CalId, run->metrics->len);

  for (CalId id = 0; id < run->metrics->len; id++) {
    const CalMetric *metric = CAL_AT (run->metrics, CalMetric, id);

    ids[id] = cal_run_find_metric (self->run, metric->name);
    if (ids[id] == CAL_NONE)
      ids[id] = cal_run_add_metric (self->run, metric->name, metric->unit, metric->source,
                                    metric->period);

    CalMetric *sum = CAL_AT (self->run->metrics, CalMetric, ids[id]);

    /* Each run draws its period from a band around the one that was asked for. */
    if (sum->period != metric->period
        && (sum->period <= 0 || metric->period <= 0
            || ABS (sum->period - metric->period) > metric->period / 8))
      sum->period = CAL_ABSENT;
    sum->callers = metric->callers;
    if (self->kind == CAL_MERGE_SUM)
      sum->merged = MAX (sum->merged, 0) + count_runs (self, run, metric);
    g_array_set_size (self->metric_runs, self->run->metrics->len);
    g_array_index (self->metric_runs, guint, ids[id])++;
  }
  for (CalId id = 0; id < run->metrics->len; id++) {
    CalId whole = CAL_AT (run->metrics, CalMetric, id)->part_of;

    if (whole != CAL_NONE)
      CAL_AT (self->run->metrics, CalMetric, ids[id])->part_of = ids[whole];
  }
  return ids;
}

static gint64
shifted (gint64 time, gint64 offset)
{
  return time == CAL_ABSENT ? time : time + offset;
}

/* Widens the span of a pooled process or thread to take in one more. */
static void
widen (gint64 *start, gint64 *end, gint64 other_start, gint64 other_end)
{
  *start = MIN (*start, other_start);
  *end = *end == CAL_ABSENT || other_end == CAL_ABSENT ? CAL_ABSENT : MAX (*end, other_end);
}

static CalId
add_process (CalMerger *self, CalProcess process, CalId parent, gint64 offset)
{
  GArray *all = self->run->processes;
  const char *name = self->pooling == CAL_POOL_MODULE ? "[all processes]" : process.name;
  CalId id = self->pooling == CAL_POOL_NONE
                 ? all->len
                 : cal_merger_intern (self, all->len, "process %ld %s", (long)process.rank, name);

  process.start = shifted (process.start, offset);
  process.end = shifted (process.end, offset);
  if (id == all->len) {
    process.parent = parent;
    process.name = g_strdup (name);
    process.executable = g_strdup (process.executable);
    process.command = g_strdup (process.command);
    process.host = g_strdup (process.host);
    g_array_append_val (all, process);
    return id;
  }

  CalProcess *pool = CAL_AT (all, CalProcess, id);
  pool->pid = pool->ppid = CAL_ABSENT;
  widen (&pool->start, &pool->end, process.start, process.end);
  if (pool->exit_code != process.exit_code || pool->exit_signal != process.exit_signal)
    pool->exit_code = pool->exit_signal = CAL_ABSENT;
  if (g_strcmp0 (pool->command, process.command) != 0)
    g_clear_pointer (&pool->command, g_free);
  return id;
}

/* In pooled processes, the second thread called "worker" of each becomes one thread. */
static CalId *
add_threads (CalMerger *self, const CalRun *run, gint64 offset)
{
  g_autofree CalId *processes = g_new (CalId, run->processes->len);
  g_autoptr (GHashTable) namesakes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  GArray *all = self->run->threads;
  CalId *ids = g_new (CalId, run->threads->len);

  for (CalId id = 0; id < run->processes->len; id++) {
    CalProcess process = *CAL_AT (run->processes, CalProcess, id);

    if (run->info->rank != CAL_ABSENT) {
      process.rank = run->info->rank;
      process.host = run->info->host;
    }
    processes[id] = add_process (
        self, process, process.parent == CAL_NONE ? CAL_NONE : processes[process.parent], offset);
  }
  for (CalId id = 0; id < run->threads->len; id++) {
    CalThread thread = *CAL_AT (run->threads, CalThread, id);
    char *key = g_strdup_printf ("%u %s", thread.process, thread.name);
    guint ordinal = GPOINTER_TO_UINT (g_hash_table_lookup (namesakes, key));

    g_hash_table_insert (namesakes, key, GUINT_TO_POINTER (ordinal + 1));
    thread = (CalThread){ thread.tid, processes[thread.process], thread.name,
                          shifted (thread.start, offset), shifted (thread.end, offset) };
    ids[id] = cal_merger_intern (self, all->len, "thread %u %u %s", thread.process, ordinal,
                                 thread.name);
    if (ids[id] == all->len) {
      thread.name = g_strdup (thread.name);
      g_array_append_val (all, thread);
    } else {
      CalThread *pool = CAL_AT (all, CalThread, ids[id]);

      pool->tid = CAL_ABSENT;
      widen (&pool->start, &pool->end, thread.start, thread.end);
    }
  }
  return ids;
}

gboolean
cal_merger_add (CalMerger *self, const CalRun *run, GError **error)
{
  for (CalId id = 0; id < run->metrics->len; id++) {
    const CalMetric *metric = CAL_AT (run->metrics, CalMetric, id);
    CalId known = cal_run_find_metric (self->run, metric->name);

    if (known != CAL_NONE
        && !cal_metrics_are_alike (CAL_AT (self->run->metrics, CalMetric, known), metric, error))
      return FALSE;
    if (known != CAL_NONE
        && CAL_AT (self->run->metrics, CalMetric, known)->callers != metric->callers)
      return cal_fail (error, CAL_ERROR_USAGE,
                       _ ("“%s” has whole stacks in one run and only call arcs in another, and "
                          "these do not add up"),
                       metric->name);
  }

  gint64 offset = cal_merger_overlaps (self, run) ? 0 : MAX (self->run->info->wall, 0);
  g_autofree CalId *metrics = add_metrics (self, run);
  g_autofree CalId *threads = add_threads (self, run, offset);
  g_autofree CalId *frames = cal_merger_add_frames (self, run);
  g_autofree CalId *nodes = g_new (CalId, run->nodes->len);

  for (CalId id = 0; id < run->nodes->len; id++) {
    const CalNode *node = CAL_AT (run->nodes, CalNode, id);

    nodes[id] = cal_run_add_node (
        self->run, node->parent == CAL_NONE ? CAL_NONE : nodes[node->parent], frames[node->frame]);
  }

  g_autofree CalId *subjects = cal_merger_add_subjects (self, run, threads, nodes, offset);
  for (guint i = 0; i < run->samples.time->len; i++) {
    CalSample sample = cal_run_sample (run, i);

    cal_run_add_sample (self->run,
                        (CalSample){ shifted (sample.time, offset), sample.weight,
                                     nodes[sample.stack], threads[sample.thread], sample.cpu,
                                     metrics[sample.metric], subjects[sample.subject] });
  }
  cal_merger_add_arcs (self, run, metrics, threads, frames);
  cal_merger_add_usage (self, run, offset);
  cal_merger_add_facts (self, run);
  self->n_runs++;
  return TRUE;
}

/* Weights are whole numbers, so each stack carries its remainder on to its next sample. Stacks
 * start with different remainders, or an event seen once in five runs would always round to
 * nothing. */
static void
divide_weights (CalMerger *self)
{
  CalRun *run = self->run;
  gsize n_metrics = run->metrics->len;
  g_autofree guint *remainders = g_new (guint, run->nodes->len * n_metrics);

  for (gsize i = 0; i < run->nodes->len * n_metrics; i++)
    remainders[i] = (guint32)(i * 2654435761u) / 65536
                    % g_array_index (self->metric_runs, guint, i % n_metrics);
  for (guint i = 0; i < run->samples.time->len; i++) {
    CalSample sample = cal_run_sample (run, i);
    guint *remainder = &remainders[sample.stack * n_metrics + sample.metric];
    guint n_runs = g_array_index (self->metric_runs, guint, sample.metric);
    gint64 weight = sample.weight + *remainder;

    /* A function that any of the runs reached is reached. */
    if (CAL_AT (run->metrics, CalMetric, sample.metric)->callers == CAL_CALLERS_REACHED)
      continue;
    g_array_index (run->samples.weight, gint64, i) = weight / n_runs;
    *remainder = weight % n_runs;
  }
}

CalRun *
cal_merger_finish (CalMerger *self)
{
  cal_run_order_stacks (self->run);
  cal_index_map_clear (&self->run->frame_ids);
  if (self->kind == CAL_MERGE_MEAN) {
    divide_weights (self);
    cal_merger_average_arcs (self);
    cal_merger_average_usage (self);
  }
  cal_merger_finish_facts (self);
  return g_steal_pointer (&self->run);
}
