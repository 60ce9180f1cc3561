#pragma once

#include "collect/recording.h"

/* Chooses samples by their instruction: --opcode-match and --ibrp. Use it with the run's lock held.
 */
typedef struct CalCodeFilter CalCodeFilter;

/* NULL if the options ask for none. */
CalCodeFilter *cal_code_filter_new (CalRecording *recording);
void cal_code_filter_free (CalCodeFilter *self);

/* Whether to keep a sample of WEIGHT that is in FRAME. */
gboolean cal_code_filter_keeps (CalCodeFilter *self, CalId frame, gint64 weight);

/* Says how much was kept. */
void cal_code_filter_diagnose (const CalCodeFilter *self, gboolean is_exact);

gboolean cal_check_code_ranges (const char *text, GError **error);
