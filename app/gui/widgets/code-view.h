#pragma once

#include "widgets/code-text.h"

#include <gtksourceview/gtksource.h>

/* Read-only source or disassembly with its costs. It emits "row-chosen" when the user moves to
 * another row. */
#define CAL_TYPE_CODE_VIEW (cal_code_view_get_type ())
G_DECLARE_FINAL_TYPE (CalCodeView, cal_code_view, CAL, CODE_VIEW, GtkSourceView)

/* NAME is for screen readers. MENU, which may be NULL, is added to the context menu. */
void cal_code_view_set_up (CalCodeView *self, const char *name, GMenuModel *menu);

/* Long texts arrive piece by piece. If only the costs differ, the view stays where it is. */
void cal_code_view_set_code (CalCodeView *self, CalCodeText *code);

/* NULL before the first is set. */
const CalCodeText *cal_code_view_code (CalCodeView *self);

/* Moves to a row without a signal; CAL_NONE leaves no row current. Every row of the same source
 * line is highlighted. */
void cal_code_view_go_to (CalCodeView *self, guint row);

/* The current row, or CAL_NONE. */
guint cal_code_view_row (CalCodeView *self);
