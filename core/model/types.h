#pragma once

#include <glib.h>

/* An index into one of a run's arrays. */
typedef guint32 CalId;

#define CAL_NONE G_MAXUINT32

/* A figure that was not measured. It is never shown as zero. */
#define CAL_ABSENT G_MININT64

#define CAL_MICROSECOND G_GINT64_CONSTANT (1000)
#define CAL_MILLISECOND G_GINT64_CONSTANT (1000000)
#define CAL_SECOND G_GINT64_CONSTANT (1000000000)

/* A pointer to element INDEX of a GArray. It is good until the array grows. */
#define CAL_AT(array, type, index) (&g_array_index (array, type, index))
