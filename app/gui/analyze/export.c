#include "analyze/export.h"

#include "collect/option-values.h"
#include "formats/export/export.h"
#include "widgets/support.h"

typedef struct {
  CalRun *run;
  GArray *filter;
  CalExportFormat format;
  CalId metric;
} Export;

static void
export_free (gpointer data)
{
  Export *self = data;

  cal_run_unref (self->run);
  g_array_unref (self->filter);
  g_free (self);
}

/* The analysis's own view may not have followed the filter yet. */
static GBytes *
make_file (gpointer data, GError **error)
{
  const Export *self = data;
  g_autoptr (CalView) view = cal_view_new (self->run, self->filter);

  return cal_export (view, self->format, self->metric, error);
}

void
cal_analysis_export (CalAnalysis *analysis, GtkWidget *widget, const char *format_name)
{
  CalExportFormat format = cal_parse_choice (format_name, cal_export_format_names, NULL);
  const char *title = analysis->run->info->name;
  g_autofree char *name = cal_export_file_name (format, title ? title : "profile");
  Export export = {
    cal_run_ref (analysis->run),
    g_array_ref (analysis->filter),
    format,
    format == CAL_EXPORT_PPROF || format == CAL_EXPORT_CALLGRIND ? CAL_NONE
                                                                 : analysis->place.metric,
  };

  cal_save_as (widget, name, make_file, g_memdup2 (&export, sizeof export), export_free);
}
