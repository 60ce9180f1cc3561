#pragma once

#include "model/run.h"

/* Adds a figure that the kernel counted. REASON may be NULL. The result is good until the next. */
static inline CalFigure *
cal_add_kernel_figure (CalRun *run, const char *section, const char *name, const char *title,
                       CalUnit unit, gint64 value, const char *reason)
{
  CalId id = cal_run_add_figure (run, (CalFigure){ (char *)section, (char *)name, (char *)title,
                                                   unit, CAL_METRIC_KERNEL, value, CAL_ABSENT,
                                                   .reason = (char *)reason });

  return CAL_AT (run->figures, CalFigure, id);
}
