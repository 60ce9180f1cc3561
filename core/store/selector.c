#include "store/selector.h"

#include "model/error.h"
#include "store/database.h"

#include <glib/gi18n.h>

#define LATEST "latest"
#define BASELINE "baseline"
#define GROUP_PREFIX "group-"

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

/* Chooses the runs whose number at OFFSET is VALUE. */
static gboolean
choose_all (CalSelection *self, gsize offset, gint64 value, gboolean prefer_complete)
{
  for (guint i = 0; i < self->all->len; i++) {
    const CalRunInfo *info = self->all->pdata[i];

    if (G_STRUCT_MEMBER (gint64, info, offset) == value
        && (!prefer_complete || info->status == CAL_RUN_COMPLETE))
      g_array_append_val (self->ids, info->id);
  }
  return self->ids->len > 0 || (prefer_complete && choose_all (self, offset, value, FALSE));
}

static gboolean
choose_numbered (CalSelection *self, gsize offset, const char *digits, gboolean prefer_complete)
{
  gint64 number;

  return g_ascii_string_to_signed (digits, 10, 0, G_MAXINT64, &number, NULL)
         && choose_all (self, offset, number, prefer_complete);
}

static gboolean
choose (CalSelection *self, const char *word, gboolean prefer_complete)
{
  const CalRunInfo *named = find_newest (self->all, offsetof (CalRunInfo, name), word);
  const CalRunInfo *newest = find_newest (self->all, offsetof (CalRunInfo, measurement),
                                          g_str_equal (word, LATEST) ? NULL : word);
  gsize group = offsetof (CalRunInfo, group_id);

  return choose_numbered (self, offsetof (CalRunInfo, id), word, FALSE)
         || (named && !g_str_equal (word, LATEST)
             && choose_all (self, group, named->group_id, prefer_complete))
         || (newest && choose_all (self, offsetof (CalRunInfo, id), newest->id, FALSE))
         || (g_str_equal (word, BASELINE)
             && choose_all (self, offsetof (CalRunInfo, baseline), TRUE, prefer_complete))
         || (g_str_has_prefix (word, GROUP_PREFIX)
             && choose_numbered (self, group, word + strlen (GROUP_PREFIX), prefer_complete));
}

static CalSelection *
open_selection (const char *path, CalProjectMode mode, GError **error)
{
  g_autoptr (CalSelection) self = g_new0 (CalSelection, 1);

  self->ids = g_array_new (FALSE, FALSE, sizeof (gint64));
  if (!(self->project = cal_project_open (path, mode, error))
      || !(self->all = cal_project_list_runs (self->project, error)))
    return NULL;
  return g_steal_pointer (&self);
}

CalSelection *
cal_select_runs (const char *text, const char *default_project, CalProjectMode mode, GError **error)
{
  g_autofree char *path = text ? NULL : g_strdup (default_project);
  const char *word = text ? split (text, default_project, &path) : LATEST;
  g_autoptr (CalSelection) self = open_selection (path, mode, error);

  if (self && !choose (self, word, mode == CAL_PROJECT_READ) && !g_str_equal (word, LATEST)) {
    cal_fail (error, CAL_ERROR_NOT_FOUND,
              _ ("The project “%s” has no run with the id, name or measurement “%s”"), path, word);
    return NULL;
  }
  return g_steal_pointer (&self);
}

CalSelection *
cal_select_baseline (const char *path, GError **error)
{
  g_autoptr (CalSelection) self = open_selection (path, CAL_PROJECT_READ, error);

  if (self && !choose_all (self, offsetof (CalRunInfo, baseline), TRUE, TRUE)) {
    cal_fail (error, CAL_ERROR_NOT_FOUND,
              _ ("The project “%s” has no baseline. Name the run to compare with, or mark one with "
                 "“caliper runs baseline”."),
              path);
    return NULL;
  }
  return g_steal_pointer (&self);
}

void
cal_selection_free (CalSelection *self)
{
  g_clear_pointer (&self->project, cal_project_close);
  g_clear_pointer (&self->all, g_ptr_array_unref);
  g_array_unref (self->ids);
  g_free (self);
}

gboolean
cal_selection_check (const CalSelection *self, GError **error)
{
  return self->ids->len > 0
         || cal_fail (error, CAL_ERROR_NOT_FOUND, _ ("The project “%s” has no finished run"),
                      cal_project_path (self->project));
}

gboolean
cal_selection_join (CalSelection *self, const CalSelection *other)
{
  if (self->project->lock_file != other->project->lock_file)
    return FALSE;
  for (guint i = 0; i < other->ids->len; i++) {
    gint64 id = g_array_index (other->ids, gint64, i);
    guint known = 0;

    while (known < self->ids->len && g_array_index (self->ids, gint64, known) != id)
      known++;
    if (known == self->ids->len)
      g_array_append_val (self->ids, id);
  }
  return TRUE;
}
