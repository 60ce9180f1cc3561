#pragma once

#include "model/types.h"

typedef enum {
  CAL_UNIT_COUNT,
  CAL_UNIT_NANOSECONDS,
  CAL_UNIT_BYTES,
  CAL_UNIT_MILLIONTHS, /* this and the next two are quotients, which do not add up */
  CAL_UNIT_PPM,        /* shown as a percentage */
  CAL_UNIT_PER_SECOND,
} CalUnit;

static inline gboolean
cal_unit_is_quotient (CalUnit unit)
{
  return unit >= CAL_UNIT_MILLIONTHS;
}

/* How files and queries spell the units. Ends with NULL. */
extern const char *const cal_unit_names[];

/* For people, in their locale: "2.46 s", "1,204", "3.1 MB"; a dash for CAL_ABSENT. */
char *cal_format_quantity (CalUnit unit, gint64 value);

/* "12.3%"; a dash if PART is absent or WHOLE is not positive. */
char *cal_format_share (gint64 part, gint64 whole);

/* With their sign: "+12.3%", "−40.2 ms". */
char *cal_format_change (double fraction);
char *cal_format_difference (CalUnit unit, gint64 value);

/* Local date and time, from nanoseconds since 1970. */
char *cal_format_date (gint64 time);

/* Reads "250us", "1.5ms", "2s", "3m" or "1h". A bare number counts in BARE_UNIT nanoseconds, and
 * is refused if that is 0. */
gboolean cal_parse_duration (const char *text, gint64 bare_unit, gint64 *duration, GError **error);

/* A command line that a shell reads back as ARGV, quoted only where needed. */
char *cal_format_command (const char *const *argv);
