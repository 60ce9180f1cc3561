#pragma once

#include "model/run.h"

/* Downloads debug files from debuginfod servers into libdebuginfod's cache, which is among the
 * folders of every CalSearch. This is the only code that uses the network. */
typedef struct CalFetcher CalFetcher;

/* Bytes so far, and in all or 0. Returns FALSE to cancel. */
typedef gboolean (*CalFetchProgress) (gint64 done, gint64 total, gpointer data);

/* SERVERS are URLs with spaces between them. It sets a variable: call it with no other thread. */
CalFetcher *cal_fetcher_new (const char *servers, CalFetchProgress progress, gpointer data,
                             GError **error);
void cal_fetcher_free (CalFetcher *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalFetcher, cal_fetcher_free)

/* Fails with CAL_ERROR_NOT_FOUND if no server has the build. */
gboolean cal_fetcher_fetch (CalFetcher *self, const CalModule *module, GError **error);
