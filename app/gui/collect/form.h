#pragma once

#include "collect/spec.h"

#include <gtk/gtk.h>

/* What the user has entered about the next run, shared by every widget that shows a part of it.
 * A field is a text under one of the keys below or under an option's name; an empty one has its
 * default. It emits "changed". */
#define CAL_TYPE_FORM (cal_form_get_type ())
G_DECLARE_FINAL_TYPE (CalForm, cal_form, CAL, FORM, GObject)

#define CAL_FIELD_COMMAND "command" /* always the next two together */
#define CAL_FIELD_PROGRAM "program"
#define CAL_FIELD_ARGUMENTS "arguments"
#define CAL_FIELD_MEASUREMENT "measurement"
#define CAL_FIELD_BASE "base" /* the command to measure in pairs with */

/* Starts with the values that were remembered. */
CalForm *cal_form_new (void);
void cal_form_remember (CalForm *self);

gboolean cal_form_has_option (const CalOption *option);

const char *cal_form_get (CalForm *self, const char *key);
void cal_form_set (CalForm *self, const char *key, const char *value);

const CalMeasurement *cal_form_measurement (CalForm *self);

/* What is wrong with a field, or with any field if KEY is NULL. NULL if nothing is. */
const char *cal_form_error (CalForm *self, const char *key);

/* Whether there is a program, and nothing is wrong. */
gboolean cal_form_is_complete (CalForm *self);

/* Of the fields that are right. */
const CalSpec *cal_form_spec (CalForm *self);

/* Fills in the command, the measurement and its options, and clears the other options. */
void cal_form_set_spec (CalForm *self, const CalSpec *spec);

/* The arguments that make `caliper` measure the program, alone or in pairs with the base command.
 * The form must be complete. */
GStrv cal_form_arguments (CalForm *self, gboolean in_pairs);

/* Keeps an entry or a combo box, and the field, the same. */
void cal_form_bind (CalForm *self, const char *key, GtkWidget *widget);

/* A combo box of the measurements, bound to its field. */
GtkWidget *cal_form_measurement_chooser (CalForm *self);
