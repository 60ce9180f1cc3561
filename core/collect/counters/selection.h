#pragma once

#include "collect/counters/events.h"

/* A list such as "stall,cycles:all,r01c2@50021", parsed. */

typedef struct {
  char *name;
  CalPmuModes modes;
  gint64 period;         /* after "@"; 0 to let the kernel keep to a rate */
  gboolean with_latency; /* ":latency" */
  gboolean with_records; /* ":records", of the last branches */
} CalWantedEvent;

typedef struct {
  const CalDerived *metric;
  CalPmuModes modes;
  const CalEventSet *set; /* that it came with, or NULL if it was named */
} CalWantedMetric;

typedef struct {
  CalPmuModes modes; /* of the entries that name none */
  GArray *events;    /* CalWantedEvent */
  GArray *metrics;   /* CalWantedMetric */
  GPtrArray *sets;
} CalEventChoice;

CalEventChoice *cal_event_choice_new (CalPmuModes modes);
void cal_event_choice_free (CalEventChoice *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalEventChoice, cal_event_choice_free)

/* Adds the entries of LIST. One that is there already gets the later period, and "@N" alone is
 * about the first event. A name that nothing on this machine knows is an error. */
gboolean cal_event_choice_add (CalEventChoice *self, const char *list, GError **error);

/* The name for a figure or a metric: with its modes, unless they are the usual ones. */
char *cal_event_choice_label (const CalEventChoice *self, const char *name, CalPmuModes modes);

/* Splits at the commas that are not inside "PMU/…/". */
GStrv cal_split_event_list (const char *list);

/* "user", "kernel" or "all", perhaps after HP Caliper's "PLM=". 0 for anything else. */
CalPmuModes cal_parse_modes (const char *text);

gboolean cal_check_modes (const char *text, GError **error);
gboolean cal_check_event_list (const char *text, GError **error);

/* Makes an entry of HP Caliper's "PERIOD,VARIATION,EVENT". */
char *cal_event_from_sampling_spec (const char *text, GError **error);
