#pragma once

#include <glib.h>

/* Where to look for what is not in the place that a binary or its debug information gives. */
typedef struct {
  GStrv folders;     /* of binaries and debug files; ends with the usual ones */
  GStrv source_map;  /* a start of a path, what replaces it, the next start, and so on */
  char *kernel_path; /* see kernel-file.h; or NULL */
} CalSearch;

#define CAL_SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

/* The arguments may be NULL. FOLDERS and MAPS are lists with colons, and a map is
 * FROM=TO or FROM,TO. */
CalSearch *cal_search_new (const char *folders, const char *maps, const char *kernel_path);
void cal_search_free (CalSearch *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalSearch, cal_search_free)

gboolean cal_check_folders (const char *text, GError **error);
gboolean cal_check_source_map (const char *text, GError **error);

/* Where the first map that applies puts a source file; NULL if none applies. */
char *cal_search_map_source (const CalSearch *self, const char *path);
