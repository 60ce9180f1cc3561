#pragma once

#include "collect/counters/selection.h"
#include "collect/spec.h"

typedef struct {
  const CalPmuCore *core;
  CalPmuCode code;
} CalPinnedEvent;

/* How this machine will do what a specification asks of the counters: with them, or simulated. */
typedef struct {
  CalEventChoice *counted, *sampled;
  gboolean names_counts;         /* what is counted is the user's choice */
  guint n_offered;               /* the first sampled events, which are the measurement's own */
  const CalCpuFamily *simulator; /* or NULL */
  char *why_no_counters;         /* a sentence; NULL if they work */
  GStrv sources;
  GArray *pinned; /* CalPinnedEvent: the sampled events, which keep their counters */
} CalCounterPlan;

/* Refuses what cannot be had either way, with the reason and the nearest alternative. It starts
 * nothing. Any thread. */
CalCounterPlan *cal_counter_plan_new (const CalSpec *spec, GError **error);
void cal_counter_plan_free (CalCounterPlan *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalCounterPlan, cal_counter_plan_free)

/* What to tell the user before a simulation starts; NULL if SPEC will not be simulated. */
char *cal_simulation_warning (const CalSpec *spec);

/* Adds the events (struct perf_event_attr) that keep CORE's counters to ATTRS. */
void cal_counter_plan_add_pinned (const CalCounterPlan *self, const CalPmuCore *core,
                                  GArray *attrs);

/* Whether CORE has a counter for CODE beside those. */
gboolean cal_counter_plan_has_room (const CalCounterPlan *self, const CalPmuCore *core,
                                    const CalPmuCode *code);

/* FALSE for an option about counters that a form for MEASUREMENT had better leave out. */
gboolean cal_option_suits (CalOptionId id, const CalMeasurement *measurement);
