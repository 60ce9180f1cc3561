#include "analyze/compare/statistics.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

double
cal_series_mean (CalSeries series)
{
  return gsl_stats_mean (series.values, 1, series.count);
}

double
cal_series_deviation (CalSeries series)
{
  return series.count < 2 ? 0 : gsl_stats_sd (series.values, 1, series.count);
}

char *
cal_format_spread (CalUnit unit, CalSeries series)
{
  g_autofree char *mean
      = cal_format_quantity (unit, series.count ? llround (cal_series_mean (series)) : CAL_ABSENT);
  g_autofree char *deviation = cal_format_quantity (unit, llround (cal_series_deviation (series)));

  return series.count < 2 ? g_steal_pointer (&mean) : g_strconcat (mean, " ± ", deviation, NULL);
}

static double
variance_of_mean (CalSeries series, double resolution)
{
  return pow (MAX (cal_series_deviation (series), resolution), 2) / series.count;
}

CalEstimate
cal_test_change (CalSeries base, CalSeries changed, gboolean paired, double resolution)
{
  CalEstimate result = { cal_series_mean (base), .low = NAN, .high = NAN, .p = 1 };
  double variance, freedom;

  result.change = cal_series_mean (changed) - result.base;
  if (base.count < 2 || changed.count < 2)
    return result;

  if (paired) {
    g_autofree double *differences = g_new (double, base.count);

    for (guint i = 0; i < base.count; i++)
      differences[i] = changed.values[i] - base.values[i];
    variance = variance_of_mean ((CalSeries){ differences, base.count }, resolution);
    freedom = base.count - 1;
  } else {
    double a = variance_of_mean (base, resolution), b = variance_of_mean (changed, resolution);

    variance = a + b;
    freedom = variance * variance / (a * a / (base.count - 1) + b * b / (changed.count - 1));
  }

  double margin = gsl_cdf_tdist_Qinv (CAL_INTERVAL_RISK / 2, freedom) * sqrt (variance);
  result.low = result.change - margin;
  result.high = result.change + margin;
  result.p = 2 * gsl_cdf_tdist_Q (fabs (result.change) / sqrt (variance), freedom);
  return result;
}
