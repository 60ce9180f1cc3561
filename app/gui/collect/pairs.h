#pragma once

#include "collect/spec.h"

/* The arguments of `caliper compare`, from that word on, that measure two commands as SPEC says.
 * MOST_PAIRS may be NULL. */
GStrv cal_pairs_arguments (const CalSpec *spec, const char *base, const char *changed,
                           const char *most_pairs);

/* Whether two programs start in the same directory, with the same variables. */
gboolean cal_specs_start_alike (const CalSpec *a, const CalSpec *b);

/* The command of SPEC. With IN_FULL it sets its own directory and variables, through env(1). */
char *cal_spec_command (const CalSpec *spec, gboolean in_full);
