#pragma once

#include "model/run.h"

/* Parts of one thread's time: a GArray of CalStretch, in order, of which none overlap. */

typedef struct {
  gint64 start, end;
} CalStretch;

GArray *cal_stretches_new (void);

/* Adds one that starts no earlier than the last, and joins the two if they touch. */
void cal_stretches_append (GArray *stretches, gint64 start, gint64 end);

/* Whether a sample of RUN lies in them. Cuts the weight of a span down to the part that does. */
gboolean cal_stretches_admit (const GArray *stretches, const CalRun *run, CalSample *sample);
