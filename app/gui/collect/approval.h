#pragma once

#include "collect/spec.h"
#include "widgets/dialog.h"

/* A project may be somebody else's, so a specification from one runs only if this user has run or
 * allowed the very same before. Hashes of those are in the user's settings, never in a project. */

void cal_approve (const CalSpec *spec);

/* Calls ALLOWED at once if all SPECS are approved, and else once the user has seen and allowed
 * them. Takes DATA, which must keep SPECS alive. */
void cal_with_approval (gpointer window, CalSpec *const *specs, guint n_specs,
                        void (*allowed) (gpointer data), gpointer data, GDestroyNotify free_data);
