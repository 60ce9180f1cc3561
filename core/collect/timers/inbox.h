#pragma once

#include "collect/spec.h"
#include "preload/mailbox.h"

#define CAL_LIBRARY_NAME "caliper-timers"

/* The collector's end of the preloaded library. The library and its mailbox are files in memory,
 * which programs open through /proc, so nothing has to be installed, written or inherited. */
typedef struct CalInbox CalInbox;

/* Where SPEC needs timers instead of perf events, makes an inbox for the program at PATH and adds
 * the library to its ENVIRONMENT. Otherwise it does nothing. Fails if timers cannot serve. */
gboolean cal_inbox_prepare (CalInbox **inbox, const CalSpec *spec, const char *path,
                            GStrv *environment, GError **error);
void cal_inbox_free (CalInbox *self);

/* The errno with which the kernel denies all perf events, or 0. */
int cal_perf_denial (void);

/* The shortest period that a timer can have. */
gint64 cal_kernel_tick (void);

/* Whether the scheduler's counts can be read, which stand in for switch records. */
gboolean cal_has_schedules (void);

/* LETTER is a copy with its time on cal_pmu_now()'s clock. DATA has its size. */
typedef void (*CalLetterFunc) (const CalLetter *letter, const guint8 *data, gpointer user_data);

/* Hands over the letters that were sent before the call, causes first. */
void cal_inbox_drain (CalInbox *self, CalLetterFunc func, gpointer user_data);

/* Frees the slots that a dead process was writing. */
void cal_inbox_forget (CalInbox *self, int pid);

/* Has the programs stop their timers. */
void cal_inbox_close (CalInbox *self);

/* Any program can have overwritten it. */
const CalMailbox *cal_inbox_mailbox (const CalInbox *self);

/* A descriptor of the library. */
int cal_inbox_library (const CalInbox *self);
