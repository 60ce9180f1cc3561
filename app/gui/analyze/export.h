#pragma once

#include "analyze/analysis.h"

#include <gtk/gtk.h>

/* Asks where to, and writes what the analysis's filter leaves. FORMAT is one of
 * cal_export_format_names. A format that holds one metric gets the one that is shown. */
void cal_analysis_export (CalAnalysis *analysis, GtkWidget *widget, const char *format);
