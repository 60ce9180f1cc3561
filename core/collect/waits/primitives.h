#pragma once

#include "model/run.h"

/* Where a C library has its locking functions. It needs only exported symbols. */
typedef struct CalPrimitives CalPrimitives;

/* FD is read during the call, and may be -1. */
CalPrimitives *cal_primitives_new (int fd);
void cal_primitives_free (CalPrimitives *self);

/* The kind of primitive that the code at an ELF address waits for. CAL_OBJECT_FUTEX stands for
 * syscall(), by which other libraries make their own; CAL_OBJECT_UNKNOWN for all other code. */
CalObjectKind cal_primitives_find (const CalPrimitives *self, guint64 address);

/* Whether the file is, or contains, a C library. */
gboolean cal_primitives_exist (const CalPrimitives *self);
