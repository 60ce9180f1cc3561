#pragma once

#include <glib.h>

#define CAL_ERROR (cal_error_quark ())

typedef enum {
  CAL_ERROR_USAGE,          /* a bad option, value or argument */
  CAL_ERROR_NOT_FOUND,      /* no such project, run or measurement */
  CAL_ERROR_NO_PROGRAM,     /* the program does not exist */
  CAL_ERROR_NOT_EXECUTABLE, /* the program exists and cannot be run */
  CAL_ERROR_DENIED,         /* the kernel refuses the measurement */
  CAL_ERROR_FORMAT,         /* a foreign or damaged file */
  CAL_ERROR_NEWER,          /* a file from a later version */
  CAL_ERROR_STORAGE,        /* reading or writing failed */
  CAL_ERROR_FAILED,
} CalError;

GQuark cal_error_quark (void);

/* Sets ERROR in the CAL_ERROR domain and returns FALSE. */
gboolean cal_fail (GError **error, CalError code, const char *format, ...) G_GNUC_PRINTF (3, 4);
