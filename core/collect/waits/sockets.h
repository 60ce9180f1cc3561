#pragma once

#include <glib.h>

/* Names sockets from the kernel's tables, which leaves the sockets themselves untouched. One thread
 * at a time. */
typedef struct CalSockets CalSockets;

CalSockets *cal_sockets_new (void);
void cal_sockets_free (CalSockets *self);

/* Such as "tcp to 10.0.0.7:5432" or "unix /run/db.sock", for the socket with this inode that LINK
 * in /proc leads to, in the network of thread TID. NULL if it has no address. */
char *cal_sockets_describe (CalSockets *self, int tid, const char *link, guint64 inode);
