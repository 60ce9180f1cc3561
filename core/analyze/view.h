#pragma once

#include "analyze/filter.h"

/* A run through a filter: the weights summed by stack, which every analysis reads. Making a view,
 * and each analysis of it, takes a pass over the stacks, so the window does them off its main
 * thread. A view never changes, and threads share it by reference. */
typedef struct CalView CalView;

/* FILTER is copied, and may be NULL. */
CalView *cal_view_new (CalRun *run, const GArray *filter);
CalView *cal_view_ref (CalView *self);
void cal_view_unref (CalView *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalView, cal_view_unref)

CalRun *cal_view_run (const CalView *self);
const GArray *cal_view_filter (const CalView *self);

/* The weight that passes the filter, which is what shares are shares of. */
gint64 cal_view_total (const CalView *self, CalId metric);
gint64 cal_view_n_samples (const CalView *self, CalId metric);

/* Whether samples of this stack pass the terms that look at stacks. */
gboolean cal_view_keeps_stack (const CalView *self, CalId stack);

/* Whether samples of this thread pass the process and thread terms. */
gboolean cal_view_keeps_thread (const CalView *self, CalId thread);

/* Whether a function is the user's own, as opposed to the system's or a toolchain's. */
gboolean cal_function_is_mine (const CalRun *run, CalId function);

/* FALSE for the templates, inline functions and packages that get compiled into a program. */
gboolean cal_source_is_mine (const char *path);

/* Whether a sample passes the terms that look at what it is about. */
gboolean cal_view_keeps_subject (const CalView *self, CalId subject, CalId thread);

/* Whether a sample passes the whole filter. Cuts a stretch of time down to the part that does. */
gboolean cal_view_admits (const CalView *self, CalSample *sample);

/* Whether a thread that waits for OBJECT is idle: it waits for the work of another thread or
 * process to end, or it is not its process's main thread and waits to be given work. */
gboolean cal_view_is_idle (const CalView *self, CalId object, CalId thread);
