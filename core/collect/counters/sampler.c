#include "collect/counters/sampler.h"

#include "collect/cpu-clock.h"
#include "collect/loads.h"
#include "pmu-event.h"
#include "pmu-group.h"

#include <errno.h>
#include <glib/gi18n.h>

#define KB ((gsize)1024)

/* Values of precise_ip. Only one counter may have the last. */
#define NO_SKID 2
#define NO_BIAS 3

struct CalSampler {
  CalSampling *sampling;
  const CalWantedEvent *wanted;
  CalId metric;
  GPtrArray *events;
  gboolean has_skid, has_records, traps_after, was_throttled;
  gint64 n_samples, weight;
};

static gint64
setting (const CalSampling *self, CalOptionId id)
{
  return cal_settings_number (self->recording->spec->settings, id);
}

CalPmuRequest
cal_sampling_request (const CalSampling *self, const CalPmuCode *code, const CalWantedEvent *wanted)
{
  gint64 interval = setting (self, CAL_OPTION_SAMPLING_SPEC);
  gsize stack_size = setting (self, CAL_OPTION_STACK_SIZE) * KB;
  gsize ring_size
      = cal_cpu_clock_wanted_ring (wanted->period ? CAL_MILLISECOND / 4 : interval, stack_size);
  CalPmuRequest request
      = { cal_pmu_code_attr (code, wanted->modes),
          cal_recording_ring_share (ring_size, 512 * KB * KB, self->n_rings + 1) };
  struct perf_event_attr *attr = &request.attr;

  attr->sample_type = PERF_SAMPLE_CPU | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  attr->sample_regs_user = CAL_NATIVE_ARCH->perf_mask;
  attr->sample_stack_user = MIN (stack_size, request.ring_size / 4);
  if (wanted->modes & CAL_PMU_KERNEL) {
    attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
    attr->exclude_callchain_user = TRUE;
  }

  /* A software event that is asked for its period is sampled every time, whatever that is. */
  attr->sample_period = wanted->period ? wanted->period : interval;
  if (!wanted->period && !cal_pmu_code_is_clock (code)) {
    attr->freq = TRUE;
    attr->sample_freq
        = CLAMP (CAL_SECOND / interval, 1, cal_pmu_setting ("perf_event_max_sample_rate", 1000));
    attr->sample_type |= PERF_SAMPLE_PERIOD;
  }
  return request;
}

CalId
cal_sampling_add_metric (const CalSampling *self, const char *name, const CalPmuCode *code,
                         gint64 period)
{
  CalRun *run = self->recording->run;
  gboolean is_clock = cal_pmu_code_is_clock (code);
  CalMetricSource source
      = code->type == PERF_TYPE_SOFTWARE ? CAL_METRIC_KERNEL : CAL_METRIC_HARDWARE;

  if (g_str_equal (name, "cpu-clock") && cal_run_find_metric (run, "cpu") == CAL_NONE)
    name = "cpu";
  return cal_run_add_metric (run, name, is_clock ? CAL_UNIT_NANOSECONDS : CAL_UNIT_COUNT,
                             is_clock ? CAL_METRIC_TIMER : source, period);
}

void
cal_sampling_diagnose (const CalSampling *self, gint64 lost, gboolean was_throttled)
{
  CalRun *run = self->recording->run;
  const char *remedy
      = _ ("Sample less often, with “@N” after the event or the variable, or raise “ulimit -l”.");

  run->info->lost += lost;
  if (lost > 0)
    cal_diagnostics_add (run->diagnostics, "lost-samples", CAL_SEVERITY_WARNING, remedy,
                         ngettext ("%'ld sample came too fast to be recorded.",
                                   "%'ld samples came too fast to be recorded.", lost),
                         (long)lost);
  if (was_throttled)
    cal_diagnostics_add (
        run->diagnostics, "throttled", CAL_SEVERITY_WARNING, remedy,
        _ ("The kernel paused an event that overflowed too often, so its total is too low."));
}

CalSampler *
cal_sampler_new (CalSampling *sampling, const CalWantedEvent *wanted)
{
  CalSampler *self = g_new (CalSampler, 1);

  *self = (CalSampler){ sampling, wanted, CAL_NONE, g_ptr_array_new () };
  return self;
}

void
cal_sampler_free (CalSampler *self)
{
  g_ptr_array_unref (self->events);
  g_free (self);
}

static CalId
frame_at (CalRun *run, CalAddressSpace *space, guint64 address)
{
  const CalMapping *code = space ? cal_address_space_find (space, address) : NULL;

  return cal_run_add_frame (run, code ? code->module : CAL_NO_MODULE,
                            address - (code ? code->bias : 0));
}

static void
add_branches (const CalSampler *self, const CalPmuSample *sample, CalTask task)
{
  CalRun *run = self->sampling->recording->run;

  for (const struct perf_branch_entry *entry = sample->branches;
       entry < sample->branches + sample->n_branches; entry++)
    /* The kernel's addresses are in the upper half. */
    if (entry->from && (gint64)(entry->from | entry->to) > 0)
      cal_run_add_branch (run,
                          cal_recorded_branch (entry, frame_at (run, task.space, entry->from),
                                               frame_at (run, task.space, entry->to), task.thread));
}

static CalId
add_stack (const CalSampler *self, const CalPmuSample *sample, CalTask task)
{
  CalStackBuilder *stacks = self->sampling->recording->stacks;
  guint64 registers[64];
  CalPmuSample copy = *sample;

  /* An address inside the instruction that has just run names that one. */
  for (guint i = 0; self->traps_after && sample->registers
                    && i < (guint)__builtin_popcountll (CAL_NATIVE_ARCH->perf_mask);
       i++) {
    registers[i] = sample->registers[i] - (CAL_NATIVE_ARCH->perf_order[i] == CAL_PC);
    copy.registers = registers;
  }
  return cal_stack_builder_add_record (stacks, task.thread, task.space, &copy);
}

static void
add_with_data (const CalSampler *self, CalSample sample, CalSubject subject,
               const CalPmuSample *taken, CalAddressSpace *space)
{
  CalRecording *recording = self->sampling->recording;
  CalRegions *regions = taken->address && taken->registers ? self->sampling->regions : NULL;
  CalFrame place;
  gboolean is_global = regions && space && !cal_address_space_find (space, taken->address)
                       && cal_address_space_find_data (space, taken->address, &place);

  subject.object = self->sampling->unknown_data;
  if (regions && !is_global) {
    CalRegisters registers;

    cal_registers_from_perf (&registers, CAL_NATIVE_ARCH, taken->registers);
    CalId region = cal_regions_subject (regions, sample.thread, taken->address,
                                        registers.values[CAL_NATIVE_ARCH->sp]);
    subject.object = CAL_AT (recording->run->subjects, CalSubject, region)->object;
  }
  if (!regions && !subject.latency && !subject.level) {
    cal_run_add_sample (recording->run, sample);
    return;
  }
  if (subject.object == CAL_NONE)
    subject.object = self->sampling->unknown_data
        = cal_run_add_object (recording->run, CAL_OBJECT_OTHER_MEMORY, NULL);
  sample.subject = cal_run_add_subject (recording->run, subject);
  if (is_global)
    cal_globals_add_sample (recording->globals, sample, place);
  else
    cal_run_add_sample (recording->run, sample);
}

/* AMD samples every kind of operation, and Intel the loads that waited for other reasons too. */
static gboolean
is_wanted_load (const CalSampler *self, CalSubject load)
{
  return (load.latency || load.level)
         && (load.level != CAL_MEMORY_L1
             || cal_settings_flag (self->sampling->recording->spec->settings,
                                   CAL_OPTION_DCACHE_HITS));
}

static void
add_sample (CalSampler *self, const CalPmuRecord *record)
{
  CalRecording *recording = self->sampling->recording;
  CalRun *run = recording->run;
  const CalPmuSample *taken = &record->sample;
  CalSubject subject = cal_load_subject (taken);
  CalTask task = cal_tracker_task (recording->tracker, record);
  gint64 truncated = run->info->truncated;

  self->n_samples++;
  self->weight += taken->period;
  if ((self->wanted->with_latency && !is_wanted_load (self, subject))
      || cal_recording_is_own (recording, record)
      || !cal_extent_has_thread (recording->extent, task.thread))
    return;

  /* The processor times only some loads, so those stand for no number of others. */
  CalSample sample = { (gint64)record->time - recording->origin,
                       self->wanted->with_latency ? 1 : taken->period,
                       add_stack (self, taken, task),
                       task.thread,
                       record->cpu,
                       self->metric };
  if (self->sampling->filter
      && !cal_code_filter_keeps (self->sampling->filter,
                                 CAL_AT (run->nodes, CalNode, sample.stack)->frame, 1)) {
    run->info->truncated = truncated;
    return;
  }
  run->info->samples++;
  add_branches (self, taken, task);
  add_with_data (self, sample, subject, taken, task.space);
}

void
cal_sampler_take (const CalPmuRecord *record, gpointer data)
{
  CalSampler *self = data;

  self->was_throttled |= record->type == PERF_RECORD_THROTTLE;
  if (record->type == PERF_RECORD_SAMPLE)
    add_sample (self, record);
  else if (self->sampling->regions)
    cal_regions_apply (self->sampling->regions, record);
}

void
cal_sampler_add_metric (CalSampler *self, const struct perf_event_attr *attr)
{
  const CalEventChoice *choice = self->sampling->recording->plan->sampled;
  g_autofree char *name = cal_event_choice_label (choice, self->wanted->name, self->wanted->modes);

  /* Until it is known, the period of an event that keeps to a rate only says that it is sampled. */
  if (self->metric == CAL_NONE)
    self->metric = cal_sampling_add_metric (self->sampling, name,
                                            &(CalPmuCode){ attr->type, { attr->config } },
                                            self->wanted->with_latency ? 0
                                            : attr->freq               ? 1
                                                                       : attr->sample_period);
}

CalPmuEvent *
cal_sampler_open_request (CalSampler *self, CalPmuRequest request)
{
  if (!request.handler) {
    request.handler = cal_sampler_take;
    request.data = self;
  }

  CalPmuEvent *event = cal_recording_fit_event (self->sampling->recording, &request);
  if (!event)
    return NULL;
  cal_sampler_add_metric (self, &request.attr);
  g_ptr_array_add (self->events, event);
#if defined __x86_64__
  self->traps_after = request.attr.type == PERF_TYPE_BREAKPOINT;
#endif
  return event;
}

/* Whether the core takes the request, behind the LEADER that it needs, if any. */
static gboolean
is_taken (const CalPmuCore *core, const CalPmuRequest *leader, const CalPmuRequest *request)
{
  struct perf_event_attr attrs[] = { leader ? leader->attr : request->attr, request->attr };

  return cal_pmu_try_group (core, attrs, leader ? 2 : 1) == 0;
}

static void
ask_for_detail (CalSampler *self, const CalPmuCore *core, const CalPmuRequest *leader,
                CalPmuRequest *request, gboolean is_first)
{
  struct perf_event_attr *attr = &request->attr;

  attr->precise_ip = is_first ? NO_BIAS : NO_SKID;
  while (attr->precise_ip > 0 && !is_taken (core, leader, request))
    attr->precise_ip--;
  if (self->wanted->with_records) {
    attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
    attr->branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER;
    if (is_taken (core, leader, request))
      self->has_records = TRUE;
    else
      attr->sample_type &= ~(guint64)PERF_SAMPLE_BRANCH_STACK;
  }
}

static int
open_code (CalSampler *self, const CalPmuCore *core, const CalPmuCode *code, gboolean is_first)
{
  CalSampling *sampling = self->sampling;
  GArray *pinned = sampling->recording->plan->pinned;
  g_autofree char *leader_name = g_strconcat (self->wanted->name, "-leader", NULL);
  gboolean is_of_core = cal_pmu_code_is_of_core (code, core);
  CalPmuRequest request = cal_sampling_request (sampling, code, self->wanted), leader;
  CalPmuCode helper;
  gboolean is_led = cal_cpu_family_event (cal_catalog_family_of (core), leader_name)
                    && cal_event_try (core, leader_name, self->wanted->modes, &helper) == 0;

  if (is_led)
    leader = (CalPmuRequest){ cal_pmu_code_attr (&helper, self->wanted->modes), 1,
                              .handler = cal_sampler_take, self, .cpus = core->cpus };
  request.cpus = is_of_core ? core->cpus : NULL;
  request.attr.sample_type
      |= (self->wanted->with_latency ? PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC : 0)
         | (sampling->regions ? PERF_SAMPLE_ADDR : 0);
  request.attr.mmap_data = request.attr.mmap2
      = sampling->regions && (is_first || !sampling->has_mappings);
  if (is_of_core)
    ask_for_detail (self, core, is_led ? &leader : NULL, &request, is_first && !is_led);

  /* Sampled events never take turns: no scaling could say where the missed samples were. */
  if (is_of_core && !cal_counter_plan_has_room (sampling->recording->plan, core, code))
    return EBUSY;
  (is_led ? &leader : &request)->attr.pinned = is_of_core;
  if (is_led && !(request.leader = cal_recording_open_event (sampling->recording, &leader)))
    return errno;
  if (!cal_sampler_open_request (self, request)) {
    int failure = errno;

    cal_pmu_stream_close (sampling->recording->stream, request.leader);
    return failure;
  }
  if (is_led)
    g_array_append_vals (pinned, &(CalPinnedEvent){ core, helper }, 1);
  if (is_of_core)
    g_array_append_vals (pinned, &(CalPinnedEvent){ core, *code }, 1);
  sampling->has_mappings |= request.attr.mmap_data;
  self->has_skid |= is_of_core ? request.attr.precise_ip < NO_SKID : cal_pmu_code_is_clock (code);
  return 0;
}

int
cal_sampler_open (CalSampler *self, const CalPmuCore *core, gboolean is_first)
{
  g_autoptr (GArray) codes
      = cal_event_codes (core, cal_catalog_family_of (core), self->wanted->name);
  int failure = ENOENT;

  for (guint i = 0; i < codes->len && failure; i++) {
    const CalPmuCode *code = CAL_AT (codes, CalPmuCode, i);

    /* An event that is no core's is opened once, on all the CPUs. */
    if (!cal_pmu_code_is_of_core (code, core) && self->events->len > 0)
      return 0;
    failure = open_code (self, core, code, is_first);
  }
  return failure;
}

gboolean
cal_sampler_is_exact (const CalSampler *self)
{
  return !self->has_skid;
}

void
cal_sampler_finish (CalSampler *self)
{
  CalRun *run = self->sampling->recording->run;
  CalMetric *metric = CAL_AT (run->metrics, CalMetric, self->metric);
  gint64 lost = 0, counted = 0;

  for (guint i = 0; i < self->events->len; i++) {
    lost += cal_pmu_event_lost (self->events->pdata[i]);
    counted += cal_pmu_event_count (self->events->pdata[i]);
  }
  if (metric->period > 0 && self->n_samples > 0)
    metric->period = MAX (self->weight / self->n_samples, 1);

  /* Each thread leaves a period unfinished on each CPU. A clock also runs while in the kernel. */
  const CalRecording *recording = self->sampling->recording;
  gboolean is_of_all = !recording->is_system_wide && !cal_spec_chooses_processes (recording->spec);
  gint64 missed = !is_of_all || self->wanted->with_latency || self->sampling->filter
                          || metric->unit != CAL_UNIT_COUNT
                      ? 0
                      : counted - self->weight;
  if (missed > 0)
    cal_run_add_sample (
        run,
        (CalSample){ CAL_ABSENT, missed,
                     cal_run_add_node (run, CAL_NONE, lost ? CAL_FRAME_LOST : CAL_FRAME_TOO_SHORT),
                     .cpu = CAL_NO_CPU, .metric = self->metric });
  cal_sampling_diagnose (self->sampling, lost, self->was_throttled && self->wanted->period);
  if (self->has_skid && metric->source == CAL_METRIC_HARDWARE)
    cal_diagnostics_add (
        run->diagnostics, "skid", CAL_SEVERITY_NOTE, NULL,
        _ ("This processor cannot sample %s precisely. Samples land some instructions late, so "
           "trust functions and loops more than single lines."),
        metric->name);
  if (self->wanted->with_records && !self->has_records)
    cal_diagnostics_add (
        run->diagnostics, "no-branch-records", CAL_SEVERITY_NOTE, NULL,
        _ ("This machine keeps no branch records, so there are no counts for single branches."));
}
