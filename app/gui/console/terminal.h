#pragma once

#include <vte/vte.h>

/* A terminal for one program, in the theme's colours and with copy and paste. */
#define CAL_TYPE_TERMINAL (cal_terminal_get_type ())
G_DECLARE_FINAL_TYPE (CalTerminal, cal_terminal, CAL, TERMINAL, VteTerminal)

/* It starts by showing COMMAND, which the caller then spawns in it. */
CalTerminal *cal_terminal_new (const char *command);

/* Whether its program has yet to exit. */
gboolean cal_terminal_is_live (CalTerminal *self);

/* Whether a key is the program's, though the window may have a shortcut for it. */
gboolean cal_terminal_claims_key (CalTerminal *self, const GdkEventKey *event);
