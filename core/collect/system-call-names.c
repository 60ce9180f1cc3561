#include "collect/system-call-names.h"

#include <asm/unistd.h>

char *
cal_system_call_name (gint64 number)
{
  static const struct {
    int number;
    const char *name;
  } calls[] = {
#include "collect/system-call-list.h"
  };

  for (guint i = 0; i < G_N_ELEMENTS (calls); i++)
    if (calls[i].number == number)
      return g_strdup (calls[i].name);
  return g_strdup_printf ("syscall_%" G_GINT64_FORMAT, number);
}
