#include "model/run.h"

#include <glib/gi18n.h>

const char *const cal_run_status_names[]
    = { N_ ("running"), N_ ("complete"), N_ ("interrupted"), NULL };
const char *const cal_metric_source_names[] = {
  N_ ("hardware"),  N_ ("timer"),    N_ ("kernel"), N_ ("instrumented"),
  N_ ("simulated"), N_ ("imported"), NULL,
};
const char *const cal_callers_names[] = { "stacks", "arcs", "counts", "reached", NULL };
const char *const cal_memory_level_names[] = {
  "unknown", "l1",           "fill_buffer", "l2",     "l3", "other_cache",
  "ram",     "remote_cache", "remote_ram",  "device", NULL,
};
const char *const cal_origin_names[] = { "start", "fork", "exec", "attach", NULL };
const char *const cal_module_kind_names[]
    = { "program", "library", "kernel", "vdso", "anonymous", "placeholder", NULL };
const char *const cal_object_kind_names[] = {
  "mutex",       "rwlock",        "condition-variable",
  "semaphore",   "barrier",       "futex",
  "join",        "child-process", "pipe",
  "socket",      "file",          "poll-set",
  "sleep",       "signal",        "system-call",
  "kernel",      "unknown",       "region",
  "not-counted", "global",        "heap",
  "stack",       "mapped-file",   "other-memory",
  NULL,
};
const char *const cal_severity_names[] = { N_ ("note"), N_ ("warning"), N_ ("error"), NULL };

const char *
cal_metric_why_no_stacks (const CalMetric *metric)
{
  if (cal_metric_counts_entries (metric))
    return _ ("This metric is counted at the entries of functions, so it has no flame graph or "
              "call tree. The list of functions shows what it has.");
  return metric->callers == CAL_CALLERS_STACKS
             ? NULL
             : _ ("This metric knows who called whom, but not whole stacks, so it has no flame "
                  "graph or call tree. The callers and the call graph show what it has.");
}

const char *
cal_memory_level_title (CalMemoryLevel level)
{
  static const char *const titles[CAL_N_MEMORY_LEVELS] = {
    N_ ("Unknown"),     N_ ("L1"),  N_ ("Fill buffer"),  N_ ("L2"),         N_ ("L3"),
    N_ ("Other cache"), N_ ("RAM"), N_ ("Remote cache"), N_ ("Remote RAM"), N_ ("Device"),
  };

  return _ (titles[level]);
}

CalRunInfo *
cal_run_info_new (void)
{
  CalRunInfo *self = g_new0 (CalRunInfo, 1);

  self->id = self->group_id = self->started = self->cpus = self->rank = CAL_ABSENT;
  self->wall = self->user = self->system = CAL_ABSENT;
  self->exit_code = self->exit_signal = self->other_work = self->merged = self->turns = CAL_ABSENT;
  return self;
}

void
cal_run_info_free (CalRunInfo *self)
{
  char *texts[] = {
    self->uuid,          self->name,       self->measurement, self->command,      self->directory,
    self->version,       self->host,       self->kernel,      self->architecture, self->processor,
    self->specification, self->git_commit, self->pair,        self->note,         self->folder,
  };

  for (guint i = 0; i < G_N_ELEMENTS (texts); i++)
    g_free (texts[i]);
  g_free (self);
}

static void
metric_clear (gpointer metric)
{
  g_free (((CalMetric *)metric)->name);
}

static void
process_clear (gpointer data)
{
  CalProcess *process = data;

  g_free (process->name);
  g_free (process->executable);
  g_free (process->command);
  g_free (process->host);
}

static void
thread_clear (gpointer thread)
{
  g_free (((CalThread *)thread)->name);
}

static void
module_clear (gpointer data)
{
  CalModule *module = data;

  g_free (module->name);
  g_free (module->path);
  g_free (module->build_id);
}

static void
diagnostic_clear (gpointer data)
{
  CalDiagnostic *diagnostic = data;

  g_free (diagnostic->code);
  g_free (diagnostic->message);
  g_free (diagnostic->remedy);
}

static void
object_clear (gpointer object)
{
  g_free (((CalObject *)object)->name);
}

static void
figure_clear (gpointer data)
{
  CalFigure *figure = data;

  g_free (figure->section);
  g_free (figure->name);
  g_free (figure->title);
  g_free (figure->reason);
}

static void
gauge_clear (gpointer gauge)
{
  g_free (((CalGauge *)gauge)->name);
  g_free (((CalGauge *)gauge)->title);
}

static GArray *
array_new (gsize element_size, GDestroyNotify clear)
{
  GArray *array = g_array_new (FALSE, clear != NULL, element_size);

  g_array_set_clear_func (array, clear);
  return array;
}

static char *
copy_text (const char *text)
{
  return text ? g_utf8_make_valid (text, -1) : NULL;
}

void
cal_set_text (char **field, const char *value)
{
  char *copy = copy_text (value);

  g_free (*field);
  *field = copy;
}

GArray *
cal_diagnostics_new (void)
{
  return array_new (sizeof (CalDiagnostic), diagnostic_clear);
}

void
cal_diagnostics_add (GArray *diagnostics, const char *code, CalSeverity severity,
                     const char *remedy, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *message = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  CalDiagnostic diagnostic = { g_strdup (code), severity, copy_text (message), copy_text (remedy) };
  g_array_append_val (diagnostics, diagnostic);
}

CalRun *
cal_run_new_empty (void)
{
  CalRun *self = g_atomic_rc_box_new0 (CalRun);

  self->info = cal_run_info_new ();
  self->metrics = array_new (sizeof (CalMetric), metric_clear);
  self->processes = array_new (sizeof (CalProcess), process_clear);
  self->threads = array_new (sizeof (CalThread), thread_clear);
  self->modules = array_new (sizeof (CalModule), module_clear);
  self->diagnostics = cal_diagnostics_new ();
  self->objects = array_new (sizeof (CalObject), object_clear);
  self->figures = array_new (sizeof (CalFigure), figure_clear);
  self->gauges = array_new (sizeof (CalGauge), gauge_clear);
  self->readings = array_new (sizeof (CalReading), NULL);
  self->subjects = array_new (sizeof (CalSubject), NULL);
  self->frames = array_new (sizeof (CalFrame), NULL);
  self->nodes = array_new (sizeof (CalNode), NULL);
  self->arcs = array_new (sizeof (CalArc), NULL);
  self->branches = array_new (sizeof (CalBranch), NULL);
  self->regions = array_new (sizeof (CalRegion), NULL);
  self->samples = (CalSamples){
    .time = array_new (sizeof (gint64), NULL),
    .weight = array_new (sizeof (gint64), NULL),
    .stack = array_new (sizeof (CalId), NULL),
    .thread = array_new (sizeof (CalId), NULL),
    .cpu = array_new (sizeof (guint16), NULL),
    .metric = array_new (sizeof (guint16), NULL),
    .subject = array_new (sizeof (CalId), NULL),
  };
  self->names = cal_names_new ();
  self->mean_of = 1;
  return self;
}

/* Scripts match these names, so they are not translated. */
static void
add_placeholders (CalRun *self)
{
  static const char *const names[CAL_N_PLACEHOLDERS] = {
    [CAL_FRAME_TRUNCATED] = "[truncated]",
    [CAL_FRAME_FILTERED] = "[other code]",
    [CAL_FRAME_NO_STACK] = "[no stack]",
    [CAL_FRAME_IN_KERNEL] = "[kernel, not sampled]",
    [CAL_FRAME_TOO_SHORT] = "[too short to sample]",
    [CAL_FRAME_LOST] = "[lost samples]",
  };

  cal_run_add_module (self, CAL_MODULE_PLACEHOLDER, "[no module]", NULL);
  cal_run_add_module (self, CAL_MODULE_KERNEL, "[kernel]", NULL);

  for (guint i = 0; i < CAL_N_PLACEHOLDERS; i++) {
    CalId module = i == CAL_FRAME_IN_KERNEL ? CAL_KERNEL_MODULE : CAL_NO_MODULE;
    CalId function = cal_names_add_function (self->names, module, names[i], CAL_NONE, 0);
    CalId location
        = cal_names_add_location (self->names, (CalLocation){ function, CAL_NONE, 0, CAL_NONE });
    CalFrame frame = { 0, module }; /* not interned: no real address may find it */

    g_array_append_val (self->frames, frame);
    g_array_append_val (self->names->frame_locations, location);
  }
}

CalRun *
cal_run_new (void)
{
  CalRun *self = cal_run_new_empty ();

  self->info->uuid = g_uuid_string_random ();
  self->info->version = g_strdup (CAL_VERSION);
  add_placeholders (self);
  cal_run_add_subject (self, (CalSubject){ CAL_NONE, CAL_NONE, CAL_NONE });
  return self;
}

CalRun *
cal_run_ref (CalRun *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
run_clear (gpointer data)
{
  CalRun *self = data;
  GArray *arrays[] = {
    self->metrics,        self->processes,       self->threads,        self->modules,
    self->diagnostics,    self->frames,          self->nodes,          self->samples.time,
    self->samples.weight, self->samples.stack,   self->samples.thread, self->samples.cpu,
    self->samples.metric, self->samples.subject, self->objects,        self->figures,
    self->gauges,         self->readings,        self->subjects,       self->arcs,
    self->branches,       self->regions,
  };

  for (guint i = 0; i < G_N_ELEMENTS (arrays); i++)
    g_array_unref (arrays[i]);
  cal_run_info_free (self->info);
  cal_names_free (self->names);
  cal_index_map_clear (&self->frame_ids);
  cal_index_map_clear (&self->node_ids);
  cal_index_map_clear (&self->subject_ids);
  cal_index_map_clear (&self->arc_ids);
  cal_index_map_clear (&self->branch_ids);
}

void
cal_run_unref (CalRun *self)
{
  g_atomic_rc_box_release_full (self, run_clear);
}

CalId
cal_run_add_metric (CalRun *self, const char *name, CalUnit unit, CalMetricSource source,
                    gint64 period)
{
  CalMetric metric = { copy_text (name), unit, source, period, CAL_NONE, .merged = CAL_ABSENT };

  return g_array_append_val (self->metrics, metric)->len - 1;
}

CalId
cal_run_add_counts_metric (CalRun *self, gboolean is_coverage, CalMetricSource source)
{
  CalId id = cal_run_add_metric (self, is_coverage ? "reached" : "calls", CAL_UNIT_COUNT, source,
                                 CAL_ABSENT);

  CAL_AT (self->metrics, CalMetric, id)->callers
      = is_coverage ? CAL_CALLERS_REACHED : CAL_CALLERS_COUNTS;
  return id;
}

CalId
cal_run_add_process (CalRun *self, gint64 pid, CalId parent, CalOrigin origin, const char *name)
{
  CalProcess process = { .pid = pid, .parent = parent, .origin = origin, .name = copy_text (name) };

  process.ppid = process.start = process.end = CAL_ABSENT;
  process.exit_code = process.exit_signal = process.rank = CAL_ABSENT;
  return g_array_append_val (self->processes, process)->len - 1;
}

CalId
cal_run_add_thread (CalRun *self, gint64 tid, CalId process, const char *name)
{
  CalThread thread = { tid, process, copy_text (name), CAL_ABSENT, CAL_ABSENT };

  return g_array_append_val (self->threads, thread)->len - 1;
}

CalId
cal_run_add_module (CalRun *self, CalModuleKind kind, const char *name, const char *path)
{
  CalModule module = { kind, copy_text (name), copy_text (path), NULL, CAL_ABSENT };

  return g_array_append_val (self->modules, module)->len - 1;
}

CalId
cal_run_add_object (CalRun *self, CalObjectKind kind, const char *name)
{
  CalObject object = { kind, copy_text (name) };

  return g_array_append_val (self->objects, object)->len - 1;
}

CalId
cal_run_add_figure (CalRun *self, CalFigure figure)
{
  figure.section = copy_text (figure.section);
  figure.name = copy_text (figure.name);
  figure.title = copy_text (figure.title);
  figure.reason = copy_text (figure.reason);
  return g_array_append_val (self->figures, figure)->len - 1;
}

CalId
cal_run_add_gauge (CalRun *self, CalGauge gauge)
{
  gauge.name = copy_text (gauge.name);
  gauge.title = copy_text (gauge.title);
  return g_array_append_val (self->gauges, gauge)->len - 1;
}

CalId
cal_run_add_subject (CalRun *self, CalSubject subject)
{
  /* No subject has both a holder and a latency, and no object's id has its top bit set. */
  gboolean is_load = subject.latency > 0 || subject.level != CAL_MEMORY_UNKNOWN;
  CalId id
      = cal_index_map_intern (&self->subject_ids,
                              is_load ? cal_id_pair (subject.object | 1U << 31, subject.latency)
                                      : cal_id_pair (subject.object, subject.holder),
                              is_load ? subject.level : subject.holder_stack, self->subjects->len);

  if (id == self->subjects->len)
    g_array_append_val (self->subjects, subject);
  return id;
}

CalId
cal_run_add_frame (CalRun *self, CalId module, guint64 address)
{
  CalId id = cal_index_map_intern (&self->frame_ids, address, module, self->frames->len);

  if (id == self->frames->len)
    g_array_append_vals (self->frames, &(CalFrame){ address, module }, 1);
  return id;
}

CalId
cal_run_add_node (CalRun *self, CalId parent, CalId frame)
{
  CalId id = cal_index_map_intern (&self->node_ids, parent, frame, self->nodes->len);

  if (id == self->nodes->len)
    g_array_append_vals (self->nodes, &(CalNode){ parent, frame }, 1);
  return id;
}

void
cal_run_add_arc (CalRun *self, CalArc arc)
{
  /* A pair of frames gets a number first, under a key that no arc has. */
  CalId pair = cal_index_map_intern (&self->arc_ids, cal_id_pair (arc.site, arc.callee), CAL_NONE,
                                     self->arc_ids.used);
  CalId id = cal_index_map_intern (&self->arc_ids, cal_id_pair (pair, arc.thread),
                                   arc.metric << 1 | arc.reenters, self->arcs->len);

  if (id == self->arcs->len)
    g_array_append_val (self->arcs, arc);
  else
    CAL_AT (self->arcs, CalArc, id)->value += arc.value;
}

void
cal_run_add_branch (CalRun *self, CalBranch branch)
{
  CalId id = cal_index_map_intern (&self->branch_ids, cal_id_pair (branch.from, branch.to),
                                   branch.thread, self->branches->len);

  if (id == self->branches->len)
    g_array_append_val (self->branches, branch);
  else
    cal_branch_add (CAL_AT (self->branches, CalBranch, id), &branch);
}

void
cal_run_add_sample (CalRun *self, CalSample sample)
{
  g_array_append_val (self->samples.time, sample.time);
  g_array_append_val (self->samples.weight, sample.weight);
  g_array_append_val (self->samples.stack, sample.stack);
  g_array_append_val (self->samples.thread, sample.thread);
  g_array_append_val (self->samples.cpu, sample.cpu);
  g_array_append_val (self->samples.metric, sample.metric);
  g_array_append_val (self->samples.subject, sample.subject);
}

CalSample
cal_run_sample (const CalRun *self, guint index)
{
  return (CalSample){
    .time = g_array_index (self->samples.time, gint64, index),
    .weight = g_array_index (self->samples.weight, gint64, index),
    .stack = g_array_index (self->samples.stack, CalId, index),
    .thread = g_array_index (self->samples.thread, CalId, index),
    .cpu = g_array_index (self->samples.cpu, guint16, index),
    .metric = g_array_index (self->samples.metric, guint16, index),
    .subject = g_array_index (self->samples.subject, CalId, index),
  };
}

void
cal_run_set_sample (CalRun *self, guint index, CalSample sample)
{
  g_array_index (self->samples.time, gint64, index) = sample.time;
  g_array_index (self->samples.weight, gint64, index) = sample.weight;
  g_array_index (self->samples.stack, CalId, index) = sample.stack;
  g_array_index (self->samples.thread, CalId, index) = sample.thread;
  g_array_index (self->samples.cpu, guint16, index) = sample.cpu;
  g_array_index (self->samples.metric, guint16, index) = sample.metric;
  g_array_index (self->samples.subject, CalId, index) = sample.subject;
}

void
cal_run_keep_samples (CalRun *self, guint count)
{
  g_array_set_size (self->samples.time, count);
  g_array_set_size (self->samples.weight, count);
  g_array_set_size (self->samples.stack, count);
  g_array_set_size (self->samples.thread, count);
  g_array_set_size (self->samples.cpu, count);
  g_array_set_size (self->samples.metric, count);
  g_array_set_size (self->samples.subject, count);
}

void
cal_run_drop_samples (CalRun *self)
{
  cal_run_keep_samples (self, 0);
  g_array_set_size (self->regions, 0);
  g_array_set_size (self->arcs, 0);
  g_array_set_size (self->branches, 0);
  cal_index_map_clear (&self->arc_ids);
  cal_index_map_clear (&self->branch_ids);
}

CalId
cal_run_find_metric (const CalRun *self, const char *name)
{
  for (guint i = 0; i < self->metrics->len; i++)
    if (g_str_equal (CAL_AT (self->metrics, CalMetric, i)->name, name))
      return i;
  return CAL_NONE;
}
