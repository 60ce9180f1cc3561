#pragma once

#include "analyze/stacks.h"

/* The metrics from FIRST up to END. */
typedef struct {
  CalId first, end;
} CalMetricRange;

void cal_write_folded (GString *out, CalView *view, CalId metric);
void cal_write_speedscope (GString *out, CalView *view, CalId metric);
void cal_write_lcov (GString *out, CalView *view);
void cal_write_pprof (GString *out, CalView *view, CalMetricRange metrics);
void cal_write_callgrind (GString *out, CalView *view, CalMetricRange metrics);

/* Appends TEXT with a space for each control character, for formats that go by lines. */
void cal_append_one_line (GString *out, const char *text);

/* Its path, or its name if it has none. */
const char *cal_module_path (const CalRun *run, CalId module);
