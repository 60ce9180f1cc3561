#pragma once

#include "analyze/compare/diff.h"

/* Fills a diff's findings and verdict from its costs and totals. */
void cal_diff_judge (CalDiff *self);
