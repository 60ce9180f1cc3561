#pragma once

#include "advisor/advice-list.h"
#include "analyze/analysis.h"

/* Advice inside the Analyze view. It is about the whole run, whatever the filter. */

/* Selects the line that a piece of advice names, in the metric of its evidence. */
void cal_analysis_go_to_advice (CalAnalysis *self, const CalAdvice *advice);

/* Keeps LIST filled for as long as it lives: with headlines, or with the remedies for the selected
 * function. */
void cal_analysis_show_advice (CalAnalysis *self, CalAdviceList *list, CalCardStyle style);

/* Any thread. Finds the advice now if that is quick, so that no pane has to make room for it later.
 */
void cal_findings_prepare_advice (CalFindings *findings);
