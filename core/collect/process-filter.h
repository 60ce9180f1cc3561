#pragma once

#include "model/run.h"

/* The values of -p, which choose the processes to measure. */
typedef struct CalProcessFilter CalProcessFilter;

typedef enum {
  CAL_PROCESS_MEASURE,
  CAL_PROCESS_TRACK,  /* it is not measured, but what it starts may be */
  CAL_PROCESS_IGNORE, /* nor is anything that it starts */
} CalProcessAction;

/* With no rules at all, every process is measured. */
CalProcessFilter *cal_process_filter_new (const char *const *rules, GError **error);
void cal_process_filter_free (CalProcessFilter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalProcessFilter, cal_process_filter_free)

gboolean cal_process_filter_takes_all (const CalProcessFilter *self);

/* What the last rule that matches says, whatever is said of the process's ancestors. */
CalProcessAction cal_process_filter_apply (const CalProcessFilter *self, const CalRun *run,
                                           CalId process);

gboolean cal_check_process_rule (const char *text, GError **error);
