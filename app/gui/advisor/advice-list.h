#pragma once

#include "advise/advice.h"

#include <gtk/gtk.h>

/* Advice as cards, best first, without what the user has dismissed. It hides itself while it has
 * none to show. It emits "show-evidence" and "measure" with a CalAdvice, and "refilled". */
#define CAL_TYPE_ADVICE_LIST (cal_advice_list_get_type ())
G_DECLARE_FINAL_TYPE (CalAdviceList, cal_advice_list, CAL, ADVICE_LIST, GtkBox)

typedef enum {
  CAL_CARDS_FULL,
  CAL_CARDS_HEADLINES, /* the best three: what and where */
  CAL_CARDS_REMEDIES,  /* the best two: what was found, and the change */
} CalCardStyle;

/* ADVICE may be NULL. */
void cal_advice_list_set (CalAdviceList *self, GPtrArray *advice, CalCardStyle style);

guint cal_advice_list_n_kept (CalAdviceList *self);
guint cal_advice_list_n_dismissed (CalAdviceList *self);

/* Takes back the dismissal of this list's advice. */
void cal_advice_list_restore (CalAdviceList *self);
