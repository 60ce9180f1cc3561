#pragma once

#include <glib.h>

/* A command as the user types it, which is as a shell reads it. */

#define CAL_SHELL "/bin/sh"

/* The program's path, and the rest as it was typed. */
void cal_command_split (const char *command, char **program, char **arguments);
char *cal_command_join (const char *program, const char *arguments);

/* The words of TEXT, of which there may be none. NULL if a quotation is left open. */
GStrv cal_command_words (const char *text, GError **error);

/* What to execute, which may be nothing. A command with pipes, redirections, variables or patterns
 * goes to the shell. */
GStrv cal_command_to_argv (const char *command, GError **error);

/* PATH with the home folder in place of a leading ~. */
char *cal_expand_home (const char *path);
