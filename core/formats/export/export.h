#pragma once

#include "analyze/view.h"

/* A view in the formats of other tools. Any thread. */

/* In the order of cal_export_format_names. */
typedef enum {
  CAL_EXPORT_FOLDED,
  CAL_EXPORT_PPROF,
  CAL_EXPORT_CALLGRIND,
  CAL_EXPORT_SPEEDSCOPE,
  CAL_EXPORT_SVG,
  CAL_EXPORT_LCOV,
  CAL_N_EXPORT_FORMATS,
} CalExportFormat;

/* A usual name for a file of the format, made from STEM. */
char *cal_export_file_name (CalExportFormat format, const char *stem);

/* The format that a file's name stands for, or CAL_N_EXPORT_FORMATS. */
CalExportFormat cal_export_format_of (const char *path);

/* With CAL_NONE for METRIC, pprof and Callgrind files have all the metrics, and the others the
 * first. A metric that has only arcs keeps them in a Callgrind file, has no flame graph, and in the
 * other formats is a list of functions with their own costs. */
GBytes *cal_export (CalView *view, CalExportFormat format, CalId metric, GError **error);
