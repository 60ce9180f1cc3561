#pragma once

#include <gtk/gtk.h>

/* PIDS has one number or more. */
typedef void (*CalPickFunc) (gpointer window, GStrv pids);

/* Asks which of the user's running processes to attach to. */
void cal_pick_processes (gpointer window, CalPickFunc picked);
