#include "collect/valgrind/costs.h"

#include "collect/counters/code-filter.h"
#include "collect/counters/totals.h"
#include "collect/valgrind/simulation.h"

#include <math.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* The costs of all Callgrind's events at one place, or on one arc. */
typedef struct {
  CalIndexMap rows;
  GArray *keys; /* CalArc; a place has no callee */
  GArray *values;
  guint width;
} Sums;

typedef struct {
  CalRecording *recording;
  CalRun *run, *raw;
  CalId *threads, *modules, *frames; /* the run's, for each of the raw run's */
  double *factors;                   /* for each metric and event */
  CalCodeFilter *filter;
  Sums places, arcs;
} Transfer;

static Sums
sums_new (guint width)
{
  return (Sums){ .keys = g_array_new (FALSE, FALSE, sizeof (CalArc)),
                 g_array_new (FALSE, TRUE, sizeof (gint64)),
                 width };
}

static void
sums_clear (Sums *self)
{
  cal_index_map_clear (&self->rows);
  g_array_unref (self->keys);
  g_array_unref (self->values);
}

static void
sums_add (Sums *self, CalArc arc)
{
  CalId row = cal_index_map_intern (&self->rows, cal_id_pair (arc.site, arc.callee),
                                    arc.thread * 2 + arc.reenters, self->keys->len);

  if (row == self->keys->len) {
    g_array_append_val (self->keys, arc);
    g_array_set_size (self->values, self->keys->len * self->width);
  }
  g_array_index (self->values, gint64, row * self->width + arc.metric) += arc.value;
}

static gint64
cost_at (const Transfer *self, CalId frame, CalId thread, const char *event)
{
  CalId row = cal_index_map_find (&self->places.rows, cal_id_pair (frame, CAL_NONE), thread * 2);
  CalId metric = cal_run_find_metric (self->raw, event);

  return row == CAL_NONE || metric == CAL_NONE
             ? 0
             : g_array_index (self->places.values, gint64, row * self->places.width + metric);
}

static double
is_named (const char *name, gpointer wanted)
{
  return g_str_equal (name, wanted);
}

/* A simulator's formulas are sums, so each event's part in a metric is a factor. */
static double *
find_factors (const Transfer *self)
{
  guint width = self->raw->metrics->len;
  double *factors = g_new0 (double, (gsize)width * self->run->metrics->len);

  for (guint i = 0; i < self->run->metrics->len * width; i++) {
    const CalMetric *metric = CAL_AT (self->run->metrics, CalMetric, i / width);

    factors[i] = cal_cpu_family_evaluate (
        self->recording->plan->simulator,
        metric->callers == CAL_CALLERS_REACHED ? "instructions" : metric->name, is_named,
        CAL_AT (self->raw->metrics, CalMetric, i % width)->name);
  }
  return factors;
}

static gint64
weigh (const Transfer *self, const Sums *sums, guint row, CalId metric)
{
  double weight = 0;

  for (guint i = 0; i < sums->width; i++)
    weight += self->factors[metric * sums->width + i]
              * g_array_index (sums->values, gint64, row * sums->width + i);
  return weight;
}

/* The first program of the first process is in the run already. */
static CalId
add_process (Transfer *self, const CalProcess *raw, gboolean *has_root)
{
  CalRun *run = self->run;
  CalId before = CAL_NONE;

  if (raw->pid == self->recording->pid && !*has_root) {
    *has_root = TRUE;
    return 0;
  }
  for (CalId id = 0; id < run->processes->len; id++)
    if (CAL_AT (run->processes, CalProcess, id)->pid == raw->pid)
      before = id;

  CalId id = cal_run_add_process (
      run, raw->pid, before, before == CAL_NONE ? CAL_ORIGIN_FORK : CAL_ORIGIN_EXEC, raw->name);
  cal_set_text (&CAL_AT (run->processes, CalProcess, id)->command, raw->command);
  return id;
}

static void
add_threads (Transfer *self)
{
  g_autofree CalId *processes = g_new (CalId, self->raw->processes->len);
  gboolean has_root = FALSE;

  for (CalId id = 0; id < self->raw->processes->len; id++)
    processes[id] = add_process (self, CAL_AT (self->raw->processes, CalProcess, id), &has_root);
  for (CalId id = 0; id < self->raw->threads->len; id++) {
    const CalThread *thread = CAL_AT (self->raw->threads, CalThread, id);
    CalId process = processes[thread->process];

    self->threads[id] = process == 0 && thread->tid == self->recording->pid
                            ? 0
                            : cal_run_add_thread (self->run, thread->tid, process, thread->name);
  }
}

/* As if the kernel had told of it at the run's start, so that a file changed since is not used. */
static CalId
add_module (const Transfer *self, const char *named)
{
  const char *path = cal_simulation_original (self->recording->simulation, named);
  CalPmuRecord record = { PERF_RECORD_MMAP2, .pid = getpid (), .time = self->recording->origin,
                          .mapping.path = path };
  struct stat status = { 0 };

  stat (path, &status);
  record.mapping.inode = status.st_ino ? status.st_ino : g_str_hash (path);
  record.mapping.major = major (status.st_dev);
  record.mapping.minor = minor (status.st_dev);

  CalImage *image = cal_images_open (self->recording->images, &record, cal_image_role_of (path));
  CalId module = image ? cal_image_module (image) : CAL_NO_MODULE;

  cal_image_unref (image);
  return module;
}

static CalId
find_frame (Transfer *self, CalId id)
{
  const CalFrame *frame = CAL_AT (self->raw->frames, CalFrame, id);
  const char *path = CAL_AT (self->raw->modules, CalModule, frame->module)->path;

  if (path && self->modules[frame->module] == CAL_NO_MODULE)
    self->modules[frame->module] = add_module (self, path);
  if (!self->frames[id])
    self->frames[id] = cal_run_add_frame (self->run, self->modules[frame->module], frame->address);
  return self->frames[id];
}

static void
add_samples (Transfer *self)
{
  for (guint row = 0; row < self->places.keys->len; row++) {
    const CalArc *place = CAL_AT (self->places.keys, CalArc, row);

    if (self->filter
        && !cal_code_filter_keeps (self->filter, find_frame (self, place->site),
                                   weigh (self, &self->places, row, 0)))
      continue;
    for (CalId metric = 0; metric < self->run->metrics->len; metric++) {
      gint64 weight = weigh (self, &self->places, row, metric);

      if (weight > 0)
        cal_run_add_sample (
            self->run,
            (CalSample){ CAL_ABSENT, weight,
                         cal_run_add_node (self->run, CAL_NONE, find_frame (self, place->site)),
                         self->threads[place->thread], CAL_NO_CPU, metric });
    }
    self->run->info->samples++;
  }
}

static void
add_arcs (Transfer *self)
{
  for (guint row = 0; row < self->arcs.keys->len; row++)
    for (CalId metric = 0; metric < self->run->metrics->len; metric++) {
      const CalArc *arc = CAL_AT (self->arcs.keys, CalArc, row);
      gint64 value = weigh (self, &self->arcs, row, metric);

      if (value > 0)
        cal_run_add_arc (self->run,
                         (CalArc){ find_frame (self, arc->site), find_frame (self, arc->callee),
                                   self->threads[arc->thread], metric, arc->reenters, value });
    }
}

/* Only a conditional branch has one target for its mispredictions to go to. */
static void
add_branches (Transfer *self)
{
  for (guint i = 0; i < self->raw->branches->len; i++) {
    CalBranch branch = *CAL_AT (self->raw->branches, CalBranch, i);

    branch.judged = cost_at (self, branch.from, branch.thread, "Bc");
    branch.mispredicted = cost_at (self, branch.from, branch.thread, "Bcm");
    branch.from = find_frame (self, branch.from);
    branch.to = find_frame (self, branch.to);
    branch.thread = self->threads[branch.thread];
    if (branch.judged > 0
        && (!self->filter || cal_code_filter_keeps (self->filter, branch.from, 0)))
      cal_run_add_branch (self->run, branch);
  }
}

void
cal_simulated_costs_transfer (const CalSimulatedCosts *costs)
{
  CalRun *raw = costs->raw;
  g_autofree CalId *threads = g_new (CalId, raw->threads->len);
  g_autofree CalId *modules = g_new0 (CalId, raw->modules->len),
                   *frames = g_new0 (CalId, raw->frames->len);
  Transfer self = { costs->recording,
                    costs->recording->run,
                    raw,
                    threads,
                    modules,
                    frames,
                    .filter = cal_code_filter_new (costs->recording),
                    sums_new (raw->metrics->len),
                    sums_new (raw->metrics->len) };
  g_autofree double *factors = self.factors = find_factors (&self);

  for (guint i = 0; i < raw->samples.stack->len; i++) {
    CalSample sample = cal_run_sample (raw, i);

    sums_add (&self.places, (CalArc){ CAL_AT (raw->nodes, CalNode, sample.stack)->frame, CAL_NONE,
                                      sample.thread, sample.metric, 0, sample.weight });
  }

  /* The cost of a call is that of all its code, chosen or not. */
  for (guint i = 0; !self.filter && i < raw->arcs->len; i++)
    sums_add (&self.arcs, *CAL_AT (raw->arcs, CalArc, i));
  add_threads (&self);
  add_samples (&self);
  add_arcs (&self);
  add_branches (&self);
  if (self.filter)
    cal_code_filter_diagnose (self.filter, TRUE);
  g_clear_pointer (&self.filter, cal_code_filter_free);
  sums_clear (&self.places);
  sums_clear (&self.arcs);
}

typedef struct {
  const CalRun *raw;
  gint64 *sums;
} Totals;

static double
total_of (const char *event, gpointer data)
{
  const Totals *totals = data;
  CalId metric = cal_run_find_metric (totals->raw, event);

  return metric == CAL_NONE ? NAN : totals->sums[metric];
}

void
cal_simulated_costs_total (const CalSimulatedCosts *self)
{
  const CalCounterPlan *plan = self->recording->plan;
  g_autoptr (GArray) wanted = cal_totals_new (plan->counted);
  g_autofree gint64 *sums = g_new0 (gint64, self->raw->metrics->len);
  Totals totals = { self->raw, sums };

  for (guint i = 0; i < self->raw->samples.stack->len; i++)
    sums[cal_run_sample (self->raw, i).metric] += cal_run_sample (self->raw, i).weight;
  for (guint i = 0; i < wanted->len; i++) {
    const CalTotal *total = CAL_AT (wanted, CalTotal, i);
    const CalDerived *metric = total->metric;
    double part = cal_cpu_family_evaluate (plan->simulator, metric ? metric->part : total->event,
                                           total_of, &totals);
    double whole = metric && metric->whole
                       ? cal_cpu_family_evaluate (plan->simulator, metric->whole, total_of, &totals)
                       : 0;

    if (cal_total_value (total, part, whole) != CAL_ABSENT && total->modes == CAL_PMU_USER)
      cal_total_add (total, self->recording->run, CAL_METRIC_SIMULATED, part, whole);
  }
}
