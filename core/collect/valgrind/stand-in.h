#pragma once

/* Valgrind 3.19 and older give up on Clang's DWARF 5. For a PROGRAM that has it, makes a copy in
 * FOLDER whose debug information they do not see, and returns its path; otherwise NULL. The copy
 * finds the original's neighbours by their relative paths. */
char *cal_make_stand_in (const char *program, const char *folder);
