#include "model/units.h"

#include "model/error.h"

#include <glib/gi18n.h>
#include <math.h>

#define DASH "–"

const char *const cal_unit_names[]
    = { "count", "ns", "bytes", "millionths", "ppm", "per-second", NULL };

/* Three significant digits, for a SIZE from 1 to 1,000. */
static int
decimals_for (double size)
{
  return (size < 99.95) + (size < 9.995);
}

static char *
format_duration (gint64 value)
{
  static const struct {
    double size;
    const char *symbol;
  } steps[] = { { 1e9, "s" }, { 1e6, "ms" }, { 1e3, "µs" } };

  for (guint i = 0; i < G_N_ELEMENTS (steps); i++) {
    double scaled = value / steps[i].size;
    double size = fabs (scaled);

    if (size >= 0.9995)
      return g_strdup_printf ("%.*f %s", decimals_for (size), scaled, steps[i].symbol);
  }
  return value ? g_strdup_printf ("%d ns", (int)value) : g_strdup ("0");
}

static char *
format_rate (double rate)
{
  static const char *const prefixes[] = { "", "k", "M", "G", "T" };
  guint step = 0;

  for (; step + 1 < G_N_ELEMENTS (prefixes) && fabs (rate) >= 999.5; step++)
    rate /= 1000;
  return g_strdup_printf ("%.*f %s/s", step ? decimals_for (fabs (rate)) : 0, rate, prefixes[step]);
}

char *
cal_format_quantity (CalUnit unit, gint64 value)
{
  if (value == CAL_ABSENT)
    return g_strdup (DASH);
  if (unit == CAL_UNIT_NANOSECONDS)
    return format_duration (value);
  if (unit == CAL_UNIT_MILLIONTHS)
    return g_strdup_printf (
        "%'.*f", decimals_for (fabs (value / 1e6)) + (value && ABS (value) < 999500), value / 1e6);
  if (unit == CAL_UNIT_PPM)
    return g_strdup_printf ("%.*f%%", value && ABS (value) < 9950 ? 2 : 1, value / 1e4);
  if (unit == CAL_UNIT_PER_SECOND)
    return format_rate (value);
  if (unit == CAL_UNIT_BYTES && value >= 0)
    return g_format_size (value);
  return g_strdup_printf ("%'" G_GINT64_FORMAT, value);
}

char *
cal_format_share (gint64 part, gint64 whole)
{
  if (part == CAL_ABSENT || whole <= 0)
    return g_strdup (DASH);
  return g_strdup_printf ("%.1f%%", 100.0 * part / whole);
}

char *
cal_format_change (double fraction)
{
  return g_strdup_printf ("%s%.1f%%", fraction <= -0.0005 ? "−" : "+", 100 * fabs (fraction));
}

char *
cal_format_difference (CalUnit unit, gint64 value)
{
  g_autofree char *size = cal_format_quantity (unit, value == CAL_ABSENT ? value : ABS (value));

  return g_strconcat (value == CAL_ABSENT || value == 0 ? "" : value < 0 ? "−" : "+", size, NULL);
}

char *
cal_format_date (gint64 time)
{
  g_autoptr (GDateTime) date = NULL;

  if (time == CAL_ABSENT)
    return g_strdup (DASH);
  date = g_date_time_new_from_unix_local (time / CAL_SECOND);
  return g_date_time_format (date, "%Y-%m-%d %H:%M:%S");
}

gboolean
cal_parse_duration (const char *text, gint64 bare_unit, gint64 *duration, GError **error)
{
  const struct {
    const char *symbol;
    gint64 size;
  } units[] = {
    { "", bare_unit },         { "ns", 1 },
    { "us", CAL_MICROSECOND }, { "µs", CAL_MICROSECOND },
    { "ms", CAL_MILLISECOND }, { "s", CAL_SECOND },
    { "m", 60 * CAL_SECOND },  { "h", 3600 * CAL_SECOND },
  };
  g_autofree char *copy = g_strdup (text);
  char *symbol;
  double number = g_ascii_strtod (copy, &symbol);

  if (symbol != copy && number >= 0) {
    g_strstrip (symbol);
    for (guint i = 0; i < G_N_ELEMENTS (units); i++)
      if (units[i].size && g_ascii_strcasecmp (symbol, units[i].symbol) == 0
          && number * units[i].size < 1e18) {
        *duration = llround (number * units[i].size);
        return TRUE;
      }
  }
  return cal_fail (error, CAL_ERROR_USAGE, _ ("“%s” is not a time such as 250us, 1.5ms or 2s"),
                   text);
}

char *
cal_format_command (const char *const *argv)
{
  static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_";
  GString *command = g_string_new (NULL);

  for (guint i = 0; argv[i]; i++) {
    gboolean is_plain = *argv[i] && argv[i][strspn (argv[i], plain)] == '\0';
    g_autofree char *word = is_plain ? g_strdup (argv[i]) : g_shell_quote (argv[i]);

    g_string_append_printf (command, "%s%s", i ? " " : "", word);
  }
  return g_string_free (command, FALSE);
}
