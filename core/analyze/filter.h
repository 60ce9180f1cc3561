#pragma once

#include "collect/options.h"
#include "model/table.h"

/* What to look at in a run. Terms of one kind are alternatives; different kinds all apply. */

typedef enum {
  CAL_TERM_TIME,       /* samples from start up to end; costs that have no time are left out */
  CAL_TERM_PROCESS,    /* samples of a process */
  CAL_TERM_THREAD,     /* samples of a thread */
  CAL_TERM_OBJECT,     /* samples about a wait object, or a piece of data */
  CAL_TERM_REGION,     /* samples of a thread while it is in a region, whose object is the id */
  CAL_TERM_MODULE,     /* samples that end in a module */
  CAL_TERM_FOCUS,      /* samples in or under a function, which becomes their root */
  CAL_TERM_SKIP,       /* hide a function: its own cost goes to its caller */
  CAL_TERM_STOP,       /* charge all that a function calls to the function */
  CAL_TERM_MY_CODE,    /* charge libraries and the kernel to the line that called them */
  CAL_TERM_NO_INLINES, /* charge inlined code to the function that holds it */
  CAL_TERM_NO_IDLE,    /* leave out idle waits; see cal_view_is_idle() */
} CalTermKind;

typedef struct {
  CalTermKind kind;
  CalId id; /* of the process, thread, object, module or function */
  gint64 start, end;
} CalTerm;

/* A filter is a GArray of CalTerm; g_array_copy() copies it. */
GArray *cal_filter_new (void);

/* Does nothing if the term is there already. A time replaces an earlier one. */
void cal_filter_add (GArray *filter, CalTerm term);
void cal_filter_remove_kind (GArray *filter, CalTermKind kind);
gboolean cal_filter_has (const GArray *filter, CalTermKind kind);

gboolean cal_terms_equal (const CalTerm *a, const CalTerm *b);
gboolean cal_filters_equal (const GArray *a, const GArray *b);
gboolean cal_filters_equal_but_for (const GArray *a, const GArray *b, CalTermKind kind);

/* A new filter with the terms of other kinds. */
GArray *cal_filter_without (const GArray *filter, CalTermKind kind);

/* The first term of a kind, or NULL. */
const CalTerm *cal_filter_find (const GArray *filter, CalTermKind kind);

/* A byte for each of N_IDS things, 1 where a term of KIND names it; all 1 if there is no such term.
 */
guint8 *cal_filter_mark (const GArray *filter, CalTermKind kind, guint n_ids);

/* A few words for a chip: "Thread worker (4711)". */
char *cal_term_describe (const CalTerm *term, const CalRun *run);

/* Fails, naming the option, if one matches nothing in the run. */
GArray *cal_filter_from_settings (const CalSettings *settings, const CalRun *run, GError **error);

/* For several runs, of which some may lack what an option names. The first fails only if none of
 * the CalRuns has it. The second leaves nothing of a run that has nothing an option selects. */
gboolean cal_filter_check_settings (const CalSettings *settings, const GPtrArray *runs,
                                    GError **error);
GArray *cal_filter_from_settings_leniently (const CalSettings *settings, const CalRun *run);

/* The options that make `caliper report` and `caliper query` filter in the same way. */
GStrv cal_filter_to_arguments (const GArray *filter, const CalRun *run);
