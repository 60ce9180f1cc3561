#pragma once

#include "collect/form.h"

typedef void (*CalSystemFunc) (gpointer window, const CalSpec *spec);

/* Asks how much of the machine to measure as SPEC says, and passes on SPEC with the answers. */
void cal_ask_about_system (gpointer window, const CalSpec *spec, CalSystemFunc start);
