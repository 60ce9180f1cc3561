#pragma once

#include "advise/advisor.h"
#include "formats/writers.h"

/* Some CalAdvice as a table: for scripts a row each, and for people a few paragraphs each. */
CalTable *cal_advice_table (const GPtrArray *advice, CalFormat format);

/* The best advice in brief, for the report of a run. */
CalTable *cal_advice_summary (CalView *view, const CalSettings *settings, CalFormat format);

/* Finishes ADVISOR. */
CalDocument *cal_report_advice (CalAdvisor *advisor, CalFormat format);
