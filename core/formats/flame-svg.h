#pragma once

#include "analyze/flame.h"

/* A flame graph as a picture that stands alone: it has no script, and each box's whole name and
 * cost show on hover. The root is at the bottom unless ROOT_ON_TOP. */
void cal_write_flame_svg (GString *out, const CalFlame *flame, gboolean root_on_top);

/* The same as a text, for a CalDocument. Takes FLAME. */
char *cal_flame_picture (CalFlame *flame);
