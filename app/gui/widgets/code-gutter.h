#pragma once

#include "widgets/code-text.h"

#include <gtksourceview/gtksource.h>

/* The margin of a CalCodeView: self and total cost, the line number or address, and branches. */
#define CAL_TYPE_CODE_GUTTER (cal_code_gutter_get_type ())
G_DECLARE_FINAL_TYPE (CalCodeGutter, cal_code_gutter, CAL, CODE_GUTTER, GtkSourceGutterRenderer)

/* CODE is borrowed, and may be NULL. Call it again when the view's font changes. */
void cal_code_gutter_set_code (CalCodeGutter *self, const CalCodeText *code);

/* The jumps from and to this row stand out. */
void cal_code_gutter_set_cursor (CalCodeGutter *self, guint row);

/* The titles of the cost columns, spaced for the view's font. */
char *cal_code_gutter_heading (const CalCodeText *code);
