#pragma once

#include "collect/options.h"

/* The files that set options. They only declare: nothing in them is evaluated or expanded. */

#define CAL_MAX_CONFIGURATION_SIZE (1024 * 1024)

/* A small text file, without a byte-order mark or carriage returns. The error names it. */
char *cal_read_configuration (const char *path, GError **error);

/* The words of TEXT, quoted as for a shell, with # starting a comment. There may be none. */
GStrv cal_split_words (const char *text, GError **error);

typedef struct {
  GStrv command;       /* the program and arguments that the file names, or NULL */
  GPtrArray *warnings; /* texts */
} CalInitFile;

/* Applies the home directory's .caliperinit to SETTINGS; for how reports look, that of the current
 * directory takes its place. It takes the options of GROUPS, from the top of the file and from the
 * section named SECTION. */
gboolean cal_init_file_apply (CalInitFile *self, CalSettings *settings, CalOptionGroup groups,
                              const char *section, GError **error);
void cal_init_file_clear (CalInitFile *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CalInitFile, cal_init_file_clear)

/* Why an option of HP Caliper does not exist here, and what to use; or NULL if NAME is not one. */
const char *cal_explain_refused_option (const char *name);
