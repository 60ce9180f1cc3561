#include "symbols/fetch.h"

#include "model/error.h"
#include "symbols/elf-file.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <glib/gi18n.h>
#include <unistd.h>

/* The library brings curl and TLS with it, which would slow the start of every command. */
#define LOADED(name) ((__typeof__ (name) *)dlsym (dlopen (DEBUGINFOD_SONAME, RTLD_LAZY), #name))

struct CalFetcher {
  debuginfod_client *client;
  CalFetchProgress progress;
  gpointer data;
};

static int
on_progress (debuginfod_client *client, long done, long total)
{
  CalFetcher *self = LOADED (debuginfod_get_user_data) (client);

  /* Until a server has answered, the figures count something else. */
  gboolean is_downloading = LOADED (debuginfod_get_url) (client) && total > 0;
  return !self->progress (is_downloading ? done : 0, is_downloading ? total : 0, self->data);
}

CalFetcher *
cal_fetcher_new (const char *servers, CalFetchProgress progress, gpointer data, GError **error)
{
  g_setenv (DEBUGINFOD_URLS_ENV_VAR, servers, TRUE);
  g_unsetenv (DEBUGINFOD_PROGRESS_ENV_VAR);

  debuginfod_client *client
      = dlopen (DEBUGINFOD_SONAME, RTLD_LAZY) ? LOADED (debuginfod_begin) () : NULL;
  if (!client) {
    cal_fail (error, CAL_ERROR_FAILED, _ ("Fetching symbols needs the library %s"),
              DEBUGINFOD_SONAME);
    return NULL;
  }

  CalFetcher *self = g_new (CalFetcher, 1);
  *self = (CalFetcher){ client, progress, data };
  LOADED (debuginfod_set_user_data) (client, self);
  LOADED (debuginfod_set_progressfn) (client, on_progress);
  return self;
}

void
cal_fetcher_free (CalFetcher *self)
{
  LOADED (debuginfod_end) (self->client);
  g_free (self);
}

static CalElfFile *
fetch (CalFetcher *self, const char *id, GError **error)
{
  g_autofree char *path = NULL;
  int fd = LOADED (debuginfod_find_debuginfo) (self->client, (const guchar *)id, 0, &path);

  if (fd == -ENOENT) {
    cal_fail (error, CAL_ERROR_NOT_FOUND, _ ("no server has this build"));
    return NULL;
  }
  if (fd < 0) {
    cal_fail (error, CAL_ERROR_FAILED, _ ("the download failed: %s"), g_strerror (-fd));
    return NULL;
  }
  close (fd);

  g_autoptr (CalElfFile) file = cal_elf_file_open (path);
  g_autofree char *found = file ? cal_build_id_text (cal_elf_file_build_id (file)) : NULL;
  if (g_strcmp0 (found, id) == 0)
    return g_steal_pointer (&file);
  unlink (path);
  cal_fail (error, CAL_ERROR_FORMAT, _ ("the server sent something that is not this build"));
  return NULL;
}

gboolean
cal_fetcher_fetch (CalFetcher *self, const CalModule *module, GError **error)
{
  const char *id = module->build_id;

  if (!cal_is_build_id (id))
    return cal_fail (error, CAL_ERROR_NOT_FOUND, _ ("it has no build ID to ask for"));

  g_autoptr (CalElfFile) file = fetch (self, id, error);
  if (!file)
    return FALSE;

  /* Distributions move what their packages share to one more file, with dwz. */
  CalCursor link = cal_elf_file_read_section (file, ".gnu_debugaltlink", NULL);
  cal_cursor_string (&link);

  g_autofree char *shared_id = cal_build_id_text (link);
  g_autoptr (CalElfFile) shared G_GNUC_UNUSED = shared_id ? fetch (self, shared_id, NULL) : NULL;
  return TRUE;
}
