#pragma once

#include "model/blob.h"

/* What no real profile comes near. docs/import-export.md states them. */

#define CAL_MAX_LINE_SIZE (16 << 20)
#define CAL_MAX_SECTION_SIZE (256 << 20)
#define CAL_MAX_STACK_DEPTH 100000
#define CAL_MAX_EVENTS 1024
#define CAL_MAX_SAMPLES 250000000
#define CAL_MAX_TOTAL (G_GINT64_CONSTANT (1) << 62)

/* perf's compressed records are never all in memory, so only how well they pack is limited. */
#define CAL_FREE_UNPACKED_SIZE (128 << 20)
#define CAL_MAX_PACKING 4096
