#pragma once

#include <gtk/gtk.h>

/* A button that carries out REMEDY as root, once the user has read what it permits; or NULL if that
 * is not one of a few fixed sysctl commands. It calls CHANGED with OWNER after a success. */
GtkWidget *cal_permit_button_new (const char *remedy, void (*changed) (gpointer), gpointer owner);
