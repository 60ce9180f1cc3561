#pragma once

#include "collect/options.h"
#include "model/run.h"

/* Whether --module-default, --module-include and --module-exclude choose a module. */
gboolean cal_module_is_chosen (const CalSettings *settings, const CalModule *module);

/* Whether one of the last two names it. */
gboolean cal_module_is_listed (const CalSettings *settings, CalOptionId option,
                               const CalModule *module);
