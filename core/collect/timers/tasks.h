#pragma once

#include "collect/recording.h"

/* Turns the library's letters into the records that the kernel would have given, and notices the
 * processes that end without a word. Use it with the run's lock held. */
typedef struct CalTasks CalTasks;

/* It keeps the threads' clocks in the recording's accounts. */
CalTasks *cal_tasks_new (CalRecording *recording);
void cal_tasks_free (CalTasks *self);

/* Takes in what any letter tells of processes, threads and code. Returns the task that sent it. */
CalTask cal_tasks_apply (CalTasks *self, const CalLetter *letter, const guint8 *data);

/* A dead process can have letters left, so drain the inbox between these two. In the LAST round,
 * everything is looked at, and processes that are exiting count as dead. */
void cal_tasks_inspect (CalTasks *self, gboolean last);
void cal_tasks_bury (CalTasks *self);
