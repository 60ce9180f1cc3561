#include "collect/channel.h"
#include "collect/option-values.h"
#include "command.h"
#include "model/error.h"
#include "store/run-writer.h"
#include "symbols/fetch.h"
#include "symbols/rename.h"

#include <glib/gi18n.h>
#include <unistd.h>

/* "caliper fetch-symbols". A run changes in one transaction, so ending the process cancels. */

typedef struct {
  CalInvocation *invocation;
  CalFetcher *fetcher; /* or NULL */
  GHashTable *asked;   /* build IDs */
  const char *module;
  int channel;
  gboolean has_failed;
} Fetching;

GPtrArray *
cal_invocation_rename (const CalInvocation *self, CalRun *run)
{
  const char *text = run->info->specification;
  g_autoptr (CalSpec) spec = text ? cal_spec_from_text (text, NULL) : NULL;
  gboolean keep_source = run->names->sources->len > 0
                         || (spec && !cal_settings_flag (spec->settings, CAL_OPTION_NO_SOURCE));

  return cal_run_rename (run, cal_settings_search (self->settings), keep_source);
}

static gboolean
show_progress (gint64 done, gint64 total, gpointer data)
{
  Fetching *self = data;

  if (self->channel >= 0) {
    cal_message_send (self->channel, &(CalMessage){ CAL_MESSAGE_DOWNLOAD, .done = done,
                                                    .size = total, .text = (char *)self->module });
  } else if (total > 0 && isatty (STDERR_FILENO)) {
    g_autofree char *size = cal_format_quantity (CAL_UNIT_BYTES, total);

    fprintf (stderr, _ ("%3ld%% of %s"), (long)(100 * done / total), size);
    fputs ("\033[K\r", stderr);
  }
  return TRUE;
}

static void
fetch_modules (Fetching *self, const CalRun *run)
{
  g_autoptr (GArray) bare = cal_run_bare_modules (run);

  for (guint i = 0; i < bare->len; i++) {
    const CalModule *module = CAL_AT (run->modules, CalModule, g_array_index (bare, CalId, i));
    g_autoptr (GError) error = NULL;

    if (!g_hash_table_add (self->asked,
                           g_strdup (module->build_id ? module->build_id : module->name)))
      continue;
    self->module = module->name;
    if (self->channel < 0)
      cal_say (_ ("Asking for %s…"), module->name);
    show_progress (0, 0, self);
    if (!cal_fetcher_fetch (self->fetcher, module, &error)) {
      cal_say (_ ("Nothing for %s: %s"), module->name, error->message);
      self->has_failed |= error->code != CAL_ERROR_NOT_FOUND;
    }
  }
}

static gboolean
update_run (Fetching *self, CalProject *project, gint64 id, GError **error)
{
  g_autoptr (CalRun) run = cal_project_load_run (project, id, NULL, error);

  if (!run)
    return FALSE;
  if (self->fetcher)
    fetch_modules (self, run);

  g_autoptr (GPtrArray) gained = cal_invocation_rename (self->invocation, run);
  if (gained->len == 0) {
    cal_say (_ ("Run %ld is unchanged"), (long)id);
    return TRUE;
  }
  if (!cal_project_replace_names (project, run, error))
    return FALSE;
  g_ptr_array_add (gained, NULL);

  g_autofree char *list = g_strjoinv (", ", (GStrv)gained->pdata);
  cal_say (_ ("Run %ld has gained names or source for %s"), (long)id, list);
  return TRUE;
}

static gboolean
update_runs (Fetching *self, GError **error)
{
  for (int i = 0; i < MAX (self->invocation->n_operands, 1); i++) {
    g_autoptr (CalSelection) runs
        = cal_invocation_select (self->invocation, i, CAL_PROJECT_WRITE, error);

    if (!runs || !cal_selection_check (runs, error))
      return FALSE;
    for (guint j = 0; j < runs->ids->len; j++)
      if (!update_run (self, runs->project, g_array_index (runs->ids, gint64, j), error))
        return FALSE;
  }
  return TRUE;
}

static int
fetch_symbols (CalInvocation *invocation, GError **error)
{
  const char *chosen = cal_settings_text (invocation->settings, CAL_OPTION_SERVER);
  g_autofree char *servers = g_strdup (chosen ? chosen : g_getenv ("DEBUGINFOD_URLS"));
  g_autoptr (GHashTable) asked = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  Fetching self = { invocation, .asked = asked, .channel = cal_invocation_channel (invocation) };
  g_autoptr (CalFetcher) fetcher = NULL;

  if (!servers || !*g_strstrip (servers)) {
    cal_fail (error, CAL_ERROR_USAGE,
              _ ("No server is set. Give --server URL, or set DEBUGINFOD_URLS; “--server none” "
                 "uses only the files on this machine."));
    return CAL_EXIT_ERROR;
  }
  if (!g_str_equal (servers, "none")
      && !(fetcher = cal_fetcher_new (servers, show_progress, &self, error)))
    return CAL_EXIT_ERROR;
  self.fetcher = fetcher;
  return update_runs (&self, error) && !self.has_failed ? 0 : CAL_EXIT_ERROR;
}

const CalCommand cal_symbols_command = {
  "fetch-symbols",
  "[RUN…]",
  N_ ("Download missing debug information, and add its names and lines to stored runs"),
  CAL_GROUP_PROJECT | CAL_GROUP_SEARCH | CAL_GROUP_FETCH | CAL_GROUP_SESSION,
  0,
  G_MAXINT,
  fetch_symbols,
};
