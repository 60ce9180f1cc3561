#include "collect/tracepoints.h"

#include "collect/proc.h"
#include "pmu-event.h"

#include <glib/gi18n.h>
#include <unistd.h>

static char *
explain (int failure)
{
  g_auto (CalPmuRefusal) refusal = cal_pmu_explain (failure, TRUE);

  return g_strjoin (" ", refusal.cause, refusal.remedy, NULL);
}

gint64
cal_tracepoint_find (const char *name, char **reason)
{
  g_autofree char *id = cal_proc_text ("/sys/kernel/tracing/events/%s/id", name);

  if (!id)
    id = cal_proc_text ("/sys/kernel/debug/tracing/events/%s/id", name);

  gint64 number = id ? g_ascii_strtoll (id, NULL, 10) : -1;
  int failure = id ? cal_pmu_probe (PERF_TYPE_TRACEPOINT, number, TRUE) : 0;

  if (id && !failure)
    return number;
  if (reason && id)
    *reason = explain (failure);
  else if (reason)
    *reason = g_strdup (geteuid () == 0
                            ? _ ("Tracepoints need “mount -t tracefs none /sys/kernel/tracing”.")
                            : _ ("Tracepoints need root."));
  return -1;
}
