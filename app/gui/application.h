#pragma once

#include <gtk/gtk.h>

GtkApplication *cal_application_new (void);
