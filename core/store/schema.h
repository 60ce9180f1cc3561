#pragma once

#include "store/database.h"

#define CAL_FORMAT_VERSION 1

/* Checks that the file is a project that this version reads. An empty file becomes one. */
gboolean cal_schema_prepare (CalProject *project, CalProjectMode mode, GError **error);

/* Call these two in a transaction, the second once all runs that are to go have gone. */
gboolean cal_schema_delete_run (CalProject *project, gint64 run_id, GError **error);
gboolean cal_schema_drop_unused_blobs (CalProject *project, GError **error);
