#pragma once

#include "model/run.h"
#include "pmu-record.h"

/* A subject with the latency of a sampled load and the level that served it, as far as the sample
 * tells them. It has neither for anything but a load. The caller sets its object. */
CalSubject cal_load_subject (const CalPmuSample *sample);

/* One entry of a sample's branch records. FROM and TO are its frames. */
CalBranch cal_recorded_branch (const struct perf_branch_entry *entry, CalId from, CalId to,
                               CalId thread);
