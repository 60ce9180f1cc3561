#pragma once

#include "collect/images.h"
#include "collect/options.h"
#include "model/run.h"

/* Whether --module-default, --module-include and --module-exclude choose a module. */
gboolean cal_module_is_chosen (const CalSettings *settings, const CalModule *module);

/* Whether they have its functions counted, for which programs need no choosing. */
gboolean cal_module_is_counted (const CalSettings *settings, const CalModule *module,
                                CalImageRole role, gboolean is_coverage);
