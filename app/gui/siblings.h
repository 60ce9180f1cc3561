#pragma once

#include <glib.h>

/* The path of NAME in the folder of this executable, where `caliper` and the example are too. */
char *cal_sibling_path (const char *name);
