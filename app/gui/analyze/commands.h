#pragma once

#include "analyze/analysis.h"

/* Adds the actions that work on the analysis alone, and keeps them enabled only where they apply.
 */
void cal_commands_add (GActionMap *actions, CalAnalysis *analysis);
