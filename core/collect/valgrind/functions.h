#pragma once

#include "collect/recording.h"

/* For the counting measurements: makes Callgrind's samples and arcs, which are in the run, mean
 * what those of a patched program do. */
void cal_simulated_functions_settle (CalRecording *recording);
