#include "formats/export/export.h"

#include "analyze/coverage.h"
#include "formats/export/exporters.h"
#include "formats/flame-svg.h"
#include "model/error.h"

#include <glib/gi18n.h>

static const struct {
  const char *prefix, *suffix;
  const char *pattern; /* of the names that stand for it */
} formats[CAL_N_EXPORT_FORMATS] = {
  { "", ".folded", "\\.(folded|collapsed)$" },
  { "", ".pb.gz", "\\.(pprof|pb\\.gz)$" },
  { "callgrind.out.", "", "(^|/)callgrind\\.out[^/]*$|\\.callgrind$" },
  { "", ".speedscope.json", "\\.json$" },
  { "", ".svg", "\\.svg$" },
  { "", ".info", "\\.(info|lcov)$" },
};

char *
cal_export_file_name (CalExportFormat format, const char *stem)
{
  return g_strdelimit (g_strconcat (formats[format].prefix, stem, formats[format].suffix, NULL),
                       "/", '-');
}

CalExportFormat
cal_export_format_of (const char *path)
{
  CalExportFormat format = 0;

  while (format < CAL_N_EXPORT_FORMATS
         && !g_regex_match_simple (formats[format].pattern, path, G_REGEX_RAW, 0))
    format++;
  return format;
}

void
cal_append_one_line (GString *out, const char *text)
{
  for (; *text; text++)
    g_string_append_c (out, g_ascii_iscntrl (*text) ? ' ' : *text);
}

const char *
cal_module_path (const CalRun *run, CalId id)
{
  const CalModule *module = CAL_AT (run->modules, CalModule, id);

  return module->path ? module->path : module->name;
}

GBytes *
cal_export (CalView *view, CalExportFormat format, CalId metric, GError **error)
{
  const GArray *all = view->run->metrics;
  CalMetricRange metrics = metric == CAL_NONE ? (CalMetricRange){ 0, all->len }
                                              : (CalMetricRange){ metric, metric + 1 };
  const char *why = cal_metric_why_no_stacks (CAL_AT (all, CalMetric, metrics.first));

  if (format == CAL_EXPORT_SVG && why) {
    cal_fail (error, CAL_ERROR_USAGE, "%s", why);
    return NULL;
  }
  if (format == CAL_EXPORT_LCOV && cal_run_coverage_metric (view->run) == CAL_NONE) {
    cal_fail (error, CAL_ERROR_USAGE,
              _ ("LCOV tells which functions ran, which only fcover measures"));
    return NULL;
  }

  GString *out = g_string_new (NULL);
  if (format == CAL_EXPORT_FOLDED) {
    cal_write_folded (out, view, metrics.first);
  } else if (format == CAL_EXPORT_LCOV) {
    cal_write_lcov (out, view);
  } else if (format == CAL_EXPORT_PPROF) {
    cal_write_pprof (out, view, metrics);
  } else if (format == CAL_EXPORT_CALLGRIND) {
    cal_write_callgrind (out, view, metrics);
  } else if (format == CAL_EXPORT_SPEEDSCOPE) {
    cal_write_speedscope (out, view, metrics.first);
  } else {
    g_autoptr (CalFlame) flame = cal_flame_new (view, metrics.first, FALSE);

    cal_write_flame_svg (out, flame, FALSE);
  }
  return g_string_free_to_bytes (out);
}
