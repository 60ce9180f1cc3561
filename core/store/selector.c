#include "store/selector.h"

#include "model/error.h"

#include <glib/gi18n.h>

#define LATEST "latest"

/* Sets PATH, and returns the part of TEXT that names the run. Both may hold colons. */
static const char *
split (const char *text, const char *default_project, char **path)
{
  if (g_file_test (text, G_FILE_TEST_IS_REGULAR)) {
    *path = g_strdup (text);
    return LATEST;
  }
  for (const char *colon = g_strrstr (text, ":"); colon;
       colon = g_strrstr_len (text, colon - text, ":")) {
    *path = g_strndup (text, colon - text);
    if (g_file_test (*path, G_FILE_TEST_IS_REGULAR))
      return colon + 1;
    g_free (*path);
  }

  /* What looks like a file is reported as a missing file, not as a missing run. */
  const char *suffix = strstr (text, ".caliper");
  *path = suffix ? g_strndup (text, suffix - text + strcspn (suffix, ":"))
                 : g_strdup (default_project);
  return text;
}

/* The newest run that is not running and, unless WORD is NULL, has WORD as the text at OFFSET. */
static const CalRunInfo *
find_newest (GPtrArray *infos, gsize offset, const char *word)
{
  for (guint i = infos->len; i-- > 0;) {
    const CalRunInfo *info = infos->pdata[i];

    if (info->status != CAL_RUN_RUNNING
        && (!word || g_strcmp0 (G_STRUCT_MEMBER (char *, info, offset), word) == 0))
      return info;
  }
  return NULL;
}

static void
choose (CalSelection *self, const char *word)
{
  const CalRunInfo *found;
  gint64 id;

  if (g_ascii_string_to_signed (word, 10, 0, G_MAXINT64, &id, NULL))
    for (guint i = 0; i < self->all->len; i++)
      if (((CalRunInfo *)self->all->pdata[i])->id == id) {
        g_ptr_array_add (self->chosen, self->all->pdata[i]);
        return;
      }

  if (g_str_equal (word, LATEST)) {
    found = find_newest (self->all, 0, NULL);
  } else if ((found = find_newest (self->all, offsetof (CalRunInfo, name), word))) {
    for (guint i = 0; i < self->all->len; i++) {
      CalRunInfo *info = self->all->pdata[i];

      if (info->group_id == found->group_id && info->status != CAL_RUN_RUNNING)
        g_ptr_array_add (self->chosen, info);
    }
    return;
  } else {
    found = find_newest (self->all, offsetof (CalRunInfo, measurement), word);
  }
  if (found)
    g_ptr_array_add (self->chosen, (gpointer)found);
}

CalSelection *
cal_select_runs (const char *text, const char *default_project, CalProjectMode mode, GError **error)
{
  g_autoptr (CalSelection) self = g_new0 (CalSelection, 1);
  g_autofree char *path = text ? NULL : g_strdup (default_project);
  const char *word = text ? split (text, default_project, &path) : LATEST;

  self->chosen = g_ptr_array_new ();
  if (!(self->project = cal_project_open (path, mode, error))
      || !(self->all = cal_project_list_runs (self->project, error)))
    return NULL;
  choose (self, word);
  if (self->chosen->len == 0 && !g_str_equal (word, LATEST)) {
    cal_fail (error, CAL_ERROR_NOT_FOUND,
              _("The project “%s” has no run with the id, name or measurement “%s”"), path, word);
    return NULL;
  }
  return g_steal_pointer (&self);
}

void
cal_selection_free (CalSelection *self)
{
  g_clear_pointer (&self->project, cal_project_close);
  g_clear_pointer (&self->all, g_ptr_array_unref);
  g_ptr_array_unref (self->chosen);
  g_free (self);
}

gboolean
cal_selection_check (const CalSelection *self, GError **error)
{
  return self->chosen->len > 0
         || cal_fail (error, CAL_ERROR_NOT_FOUND,
                      _("The project “%s” has no finished run"), cal_project_path (self->project));
}
