#pragma once

#include "model/run.h"
#include "pmu-record.h"

/* A subject with the latency of a sampled load and the level that served it, as far as the sample
 * tells them. It has neither for anything but a load. The caller sets its object. */
CalSubject cal_load_subject (const CalPmuSample *sample);
