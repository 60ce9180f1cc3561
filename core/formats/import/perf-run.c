#include "formats/import/bounds.h"
#include "formats/import/naming.h"
#include "formats/import/parsers.h"
#include "formats/import/perf-parts.h"

#include <glib/gi18n.h>

#define MISC_FILTERED_BY_BPF (1 << 15)

static void
kernel_module_clear (gpointer module)
{
  g_free (((CalPerfKernelModule *)module)->path);
}

CalPerfRun *
cal_perf_run_new (CalRun *run, CalPerfHeader *header)
{
  CalPerfRun *self = g_new0 (CalPerfRun, 1);
  const CalImportOptions *options = header->input->options;

  self->entry = (CalEntry){ run, header->input };
  self->run = run;
  self->header = header;
  self->images = cal_images_new_recorded (run, cal_perf_find_binary, self);
  self->tracker = cal_tracker_new_recorded (run, self->images);
  self->stacks = cal_stack_builder_new (run);
  self->search = cal_import_search (options);
  self->namer = cal_namer_new (run->names, self->search, options->keep_source);
  self->n_introduced = run->modules->len;
  self->counts = g_array_new (FALSE, TRUE, sizeof (guint64));
  self->kernel_modules = g_array_new (FALSE, FALSE, sizeof (CalPerfKernelModule));
  g_array_set_clear_func (self->kernel_modules, kernel_module_clear);
  self->frames = g_array_new (FALSE, FALSE, sizeof (CalId));
  self->regions = cal_perf_regions_new ();
  self->objects = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return self;
}

void
cal_perf_run_free (CalPerfRun *self)
{
  cal_namer_free (self->namer);
  cal_stack_builder_free (self->stacks);
  cal_tracker_free (self->tracker);
  cal_images_free (self->images);
  g_array_unref (self->counts);
  cal_index_map_clear (&self->count_ids);
  g_array_unref (self->kernel_modules);
  g_array_unref (self->frames);
  g_tree_unref (self->regions);
  g_hash_table_unref (self->objects);
  g_free (self->landmark);
  g_free (self->kernel_build_id);
  g_free (self->kernel_list);
  g_free (self);
}

/* Until the end, a sample's metric is a number that its event was given. */
static void
add_sample (CalPerfRun *self, CalPerfEvent *event, CalSample sample)
{
  if (event->metric == CAL_NONE)
    g_ptr_array_find (self->header->events, event, &event->metric);
  sample.metric = event->metric;
  if (cal_entry_add_sample (&self->entry, sample)) {
    event->n_samples++;
    event->total += sample.weight;
  }
}

/* Each counter that a sample reads is charged what it has counted since the last. */
static void
add_counts (CalPerfRun *self, const CalPerfEvent *leader, const CalPmuRecord *record,
            CalSample sample)
{
  for (guint i = 0; i < record->sample.n_counts; i++) {
    CalPmuCount count = cal_pmu_sample_count (&leader->attr, &record->sample, i);
    CalPerfEvent *event = cal_perf_header_find_event (self->header, count.id);
    CalId index = cal_index_map_intern (&self->count_ids, count.id,
                                        leader->attr.inherit ? record->tid : 0, self->counts->len);

    g_array_set_size (self->counts, self->count_ids.used);

    guint64 *last = CAL_AT (self->counts, guint64, index);
    sample.weight = count.value >= *last ? count.value - *last : count.value;
    *last = count.value;
    if (event && sample.weight != 0)
      add_sample (self, event, sample);
  }
}

static void
take_sample (CalPerfRun *self, CalPerfEvent *event, const CalPmuRecord *record)
{
  const struct perf_event_attr *attr = &event->attr;
  const CalPmuSample *given = &record->sample;
  CalTask task = cal_tracker_task (self->tracker, record);
  CalSample sample = {
    .time = attr->sample_type & PERF_SAMPLE_TIME ? (gint64)record->time : CAL_ABSENT,
    .weight = given->period || attr->sample_type & PERF_SAMPLE_PERIOD ? given->period : 1,
    .stack = cal_perf_add_stack (self, attr, record, task),
    .thread = task.thread,
    .cpu = attr->sample_type & PERF_SAMPLE_CPU ? MIN (record->cpu, CAL_NO_CPU) : CAL_NO_CPU,
    .subject
    = given->address || given->weight ? cal_perf_add_subject (self, given, task) : CAL_NO_SUBJECT,
  };

  self->run->info->samples++;
  if (given->n_branches > 0 && !(attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
    cal_perf_add_branches (self, given, task);
  if (given->n_counts > 0 && attr->read_format & PERF_FORMAT_ID)
    add_counts (self, event, record, sample);
  else
    add_sample (self, event, sample);
}

static void
take_mapping (CalPerfRun *self, const CalPmuRecord *record)
{
  guint mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;

  if (mode == PERF_RECORD_MISC_KERNEL)
    cal_perf_take_kernel_mapping (self, &record->mapping);
  else if (mode >= PERF_RECORD_MISC_GUEST_KERNEL
           || record->mapping.start + record->mapping.size <= record->mapping.start)
    return;
  else if (record->misc & PERF_RECORD_MISC_MMAP_DATA)
    cal_perf_take_data_mapping (self, record);
  else
    cal_tracker_apply (self->tracker, record);
}

/* Times count from the first record that has one. */
static gint64
follow_clock (CalPerfRun *self, guint64 time)
{
  if (time == 0 || time >= CAL_MAX_TOTAL)
    return MAX (self->latest - self->origin, 0);
  if (self->origin == 0)
    self->origin = time;
  self->latest = MAX (self->latest, (gint64)time);
  return MAX ((gint64)time - self->origin, 0);
}

void
cal_perf_run_take (CalPerfEvent *event, const CalPmuRecord *given, guint64 offset, gpointer data)
{
  CalPerfRun *self = data;
  CalPmuRecord record = *given;

  if (self->header->input->error)
    return;
  self->entry.offset = offset;
  record.time = follow_clock (self, record.time);
  switch (record.type) {
  case PERF_RECORD_SAMPLE:
    take_sample (self, event, &record);
    break;
  case PERF_RECORD_MMAP:
  case PERF_RECORD_MMAP2:
    take_mapping (self, &record);
    break;
  case PERF_RECORD_LOST:
    self->lost += MIN (record.count, G_MAXUINT32);
    break;
  case PERF_RECORD_LOST_SAMPLES:
    self->lost_samples += record.misc & MISC_FILTERED_BY_BPF ? 0 : MIN (record.count, G_MAXUINT32);
    break;
  case PERF_RECORD_THROTTLE:
    self->throttles++;
    break;
  case PERF_RECORD_SWITCH:
  case PERF_RECORD_SWITCH_CPU_WIDE:
    self->switches += (record.misc & PERF_RECORD_MISC_SWITCH_OUT) != 0;
    self->preemptions += (record.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0;
    break;
  default:
    cal_tracker_apply (self->tracker, &record);
  }
}

/* One that has no samples is a metric of 0, unless it was never meant to have any. */
static gboolean
is_metric (const CalPerfEvent *event, const CalPerfOmissions *omissions)
{
  const struct perf_event_attr *attr = &event->attr;

  return event->n_samples > 0
         || !((attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY)
              || (attr->type >= PERF_TYPE_MAX && (omissions->has_trace || attr->sample_period == 1))
              || attr->sample_period == 0);
}

static CalId
add_metric (CalPerfRun *self, const CalPerfEvent *event)
{
  g_autofree char *name = cal_perf_event_name (event);
  gboolean is_time
      = event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config <= PERF_COUNT_SW_TASK_CLOCK;
  CalId id
      = cal_entry_add_metric (&self->entry, name, is_time ? CAL_UNIT_NANOSECONDS : CAL_UNIT_COUNT);

  if (event->n_samples > 0)
    CAL_AT (self->run->metrics, CalMetric, id)->period = MAX (event->total / event->n_samples, 1);
  return id;
}

/* Events without samples come last, as a run opens on its first metric. */
static void
add_metrics (CalPerfRun *self, const CalPerfOmissions *omissions)
{
  const GPtrArray *events = self->header->events;
  g_autofree guint16 *metrics = g_new0 (guint16, events->len);
  guint16 *of_samples = (guint16 *)self->run->samples.metric->data;

  for (int wants_samples = TRUE; wants_samples >= FALSE; wants_samples--)
    for (guint i = 0; i < events->len; i++) {
      const CalPerfEvent *event = events->pdata[i];

      if ((event->n_samples > 0) == wants_samples && is_metric (event, omissions))
        metrics[i] = add_metric (self, event);
    }
  for (guint i = 0; i < self->run->samples.metric->len; i++)
    of_samples[i] = metrics[of_samples[i]];
}

void
cal_perf_run_finish (CalPerfRun *self, const CalPerfOmissions *omissions)
{
  CalRunInfo *info = self->run->info;
  CalInput *input = self->header->input;

  add_metrics (self, omissions);
  if (omissions->is_cut && info->samples == 0)
    cal_input_fail (input, omissions->end, _ ("the recording is cut off before its first sample"));
  else if (self->run->metrics->len == 0)
    cal_input_fail (
        input, omissions->end, "%s",
        omissions->has_trace
            ? _ ("it holds only a processor trace; “perf inject --itrace” makes samples of that")
            : _ ("it holds no event that takes samples"));
  if (input->error)
    return;

  if (self->origin > 0)
    info->wall = self->latest - self->origin;
  if (self->origin > 0 && self->header->day_time > 0)
    info->started = self->header->day_time + (self->origin - self->header->clock_time);
  cal_perf_diagnose (self, omissions);
  cal_namer_set_recorded (self->namer, self->kernel_list);
  cal_name_imported_frames (cal_perf_namer (self), self->run, input->options->cancel);
}
