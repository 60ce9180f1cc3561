#pragma once

#include "collect/counters/code-filter.h"
#include "collect/traps/regions.h"

/* Turns the overflows of one event, on any kinds of core, into the samples of one metric. Use it
 * with the run's lock held. */
typedef struct CalSampler CalSampler;

typedef struct {
  CalRecording *recording;
  guint n_rings;         /* how many rings on each CPU share the memory that may be locked */
  CalCodeFilter *filter; /* or NULL */
  CalRegions *regions;   /* NULL unless data is to be named */
  gboolean has_mappings; /* one of the events tells the regions of data mappings */
  CalId unknown_data;    /* the object, once it is needed; start it as CAL_NONE */
} CalSampling;

/* A request for samples with stacks, at the event's period or else at the rate that -s gives. */
CalPmuRequest cal_sampling_request (const CalSampling *self, const CalPmuCode *code,
                                    const CalWantedEvent *wanted);

/* Adds the metric for an event, unless the run has it. */
CalId cal_sampling_add_metric (const CalSampling *self, const char *name, const CalPmuCode *code,
                               gint64 period);

/* Adds a diagnostic if records were lost, or the kernel slowed the sampling. */
void cal_sampling_diagnose (const CalSampling *self, gint64 lost, gboolean was_throttled);

/* SAMPLING and WANTED are borrowed. */
CalSampler *cal_sampler_new (CalSampling *sampling, const CalWantedEvent *wanted);
void cal_sampler_free (CalSampler *self);

/* Samples on one kind of core, as precisely and with as much detail as it allows. Returns 0 or an
 * errno. */
int cal_sampler_open (CalSampler *self, const CalPmuCore *core, gboolean is_first);

/* Adds the metric, for an event that will be opened only once the run has started. */
void cal_sampler_add_metric (CalSampler *self, const struct perf_event_attr *attr);

/* For an event that the caller opens. NULL with errno set on failure. */
CalPmuEvent *cal_sampler_open_request (CalSampler *self, CalPmuRequest request);

/* Takes in a record, for a caller that has given such a request a handler of its own. */
void cal_sampler_take (const CalPmuRecord *record, gpointer self);

/* Whether samples are at the very instruction that caused them. */
gboolean cal_sampler_is_exact (const CalSampler *self);

/* Adds what the samples missed, and diagnostics. */
void cal_sampler_finish (CalSampler *self);
