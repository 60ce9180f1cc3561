#pragma once

#include <gio/gio.h>

/* What the window remembers; not a new reference. Changes take effect at once, and reach the disk
 * on g_settings_apply(), which the application calls as it quits. Main thread. */
GSettings *cal_gui_settings (void);
