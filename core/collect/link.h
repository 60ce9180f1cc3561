#pragma once

#include "collect/channel.h"
#include "collect/options.h"
#include "model/table.h"

#include <gio/gio.h>

/* A conversation with caliper on another machine, through the user's ssh. One session carries
 * messages, and a second on the same connection the program's terminal. Arguments travel as
 * messages, so that no shell there sees them. Calls block; use a link on one thread. */
typedef struct CalLink CalLink;

#define CAL_LINK_COMMAND "remote-link"

/* The other end's first line is this, the protocol, a space and its version. */
#define CAL_LINK_GREETING "OpenCaliper link "
#define CAL_LINK_PROTOCOL "1 "

/* To the host that SETTINGS names. */
CalLink *cal_link_open (const CalSettings *settings, GError **error);
void cal_link_free (CalLink *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalLink, cal_link_free)

/* A failure shows when the answer is read. */
void cal_link_send (CalLink *self, CalMessage message);

/* Has the other end run caliper with ARGUMENTS, on this process's standard streams. Returns the ssh
 * that carries them. The collector's messages then come as lines. */
GSubprocess *cal_link_run (CalLink *self, const char *const *arguments, gboolean with_terminal,
                           GError **error);
GDataInputStream *cal_link_lines (CalLink *self);

/* Sets ERROR for a link whose lines have ended, and returns FALSE. */
gboolean cal_link_fail (CalLink *self, GError **error);

/* Moves the runs of a project there, or with "" of all that wait there, to PROJECT. Returns their
 * ids (gint64). */
GArray *cal_link_fetch (CalLink *self, const char *path, const char *project, GError **error);

/* cal_machine_capabilities(), of that machine. */
CalTable *cal_link_capabilities (CalLink *self, GError **error);
