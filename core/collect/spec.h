#pragma once

#include "collect/measurement.h"

/* All the inputs of a measurement. */
typedef struct {
  const CalMeasurement *measurement;
  CalSettings *settings; /* starts as the measurement's defaults */
  GStrv argv;            /* owned: the program and its arguments; NULL until set */
  gboolean attaches;     /* ARGV is the numbers of running processes; none for the whole system */
} CalSpec;

CalSpec *cal_spec_new (const CalMeasurement *measurement);
CalSpec *cal_spec_copy (const CalSpec *self);
void cal_spec_free (CalSpec *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalSpec, cal_spec_free)

/* Whether it asks for each thread's stack of the moment, and not for a run. */
gboolean cal_spec_is_snapshot (const CalSpec *self);

/* Whether it has a delay, or waits to be resumed. */
gboolean cal_spec_starts_paused (const CalSpec *self);

/* Whether its -p may leave processes out. */
gboolean cal_spec_chooses_processes (const CalSpec *self);

/* Fails if its options do not suit its target. */
gboolean cal_spec_check (const CalSpec *self, GError **error);

/* The arguments that make `caliper` do this, from the measurement's name on. Options that have
 * their default are left out. */
GStrv cal_spec_to_arguments (const CalSpec *self);

/* A key file with the measurement, the command and the target and measure options. */
char *cal_spec_to_text (const CalSpec *self);
CalSpec *cal_spec_from_text (const char *text, GError **error);

/* The names of its sources: the measurement's, and those that options switch on. */
GStrv cal_spec_sources (const CalSpec *self);
