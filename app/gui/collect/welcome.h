#pragma once

#include "collect/form.h"

/* The first screen: one field, one button and an example to try. */
GtkWidget *cal_welcome_new (CalForm *form);
