#include "model/error.h"

GQuark
cal_error_quark (void)
{
  return g_quark_from_static_string ("cal-error");
}

gboolean
cal_fail (GError **error, CalError code, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_propagate_error (error, g_error_new_valist (CAL_ERROR, code, format, arguments));
  va_end (arguments);
  return FALSE;
}
