#pragma once

#include "collect/recording.h"

/* Gives the tracker the code that a letter's TEXT lists. */
void cal_maps_apply (CalRecording *recording, const CalLetter *letter, const char *text);

/* The same for the code that a live thread has now. */
void cal_maps_refresh (CalRecording *recording, int pid, int tid);
