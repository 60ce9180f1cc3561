#pragma once

#include "collect/source.h"

/* Turns a program's marks into regions. It needs the recording's ring of marks. */
extern const CalSourceType cal_marks_source;

/* For a run without that ring: says so if a module has marks. */
void cal_diagnose_unheard_marks (CalRecording *recording);
