#include "projects/run-set.h"

#include "analyze/group.h"
#include "collect/command-line.h"

#include <glib/gi18n.h>

CalRunSet *
cal_run_set_new (const char *project, GPtrArray *listing, gpointer *infos, guint n_infos)
{
  CalRunSet *self = g_atomic_rc_box_new (CalRunSet);

  *self = (CalRunSet){ g_strdup (project), g_ptr_array_sized_new (n_infos),
                       g_ptr_array_ref (listing) };
  for (guint i = 0; i < n_infos; i++)
    g_ptr_array_add (self->infos, infos[i]);
  return self;
}

CalRunSet *
cal_run_set_ref (CalRunSet *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  CalRunSet *self = data;

  g_free (self->project);
  g_ptr_array_unref (self->infos);
  g_ptr_array_unref (self->listing);
}

void
cal_run_set_unref (CalRunSet *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

GPtrArray *
cal_run_sets_new (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify)cal_run_set_unref);
}

guint
cal_run_sets_count (const GPtrArray *sets)
{
  guint count = 0;

  for (guint i = 0; i < sets->len; i++)
    count += ((CalRunSet *)sets->pdata[i])->infos->len;
  return count;
}

GPtrArray *
cal_run_set_counted (const CalRunSet *self)
{
  GPtrArray *counted = g_ptr_array_new ();

  for (guint i = 0; i < self->infos->len; i++)
    if (((CalRunInfo *)self->infos->pdata[i])->status == CAL_RUN_COMPLETE)
      g_ptr_array_add (counted, self->infos->pdata[i]);
  if (!counted->len)
    g_ptr_array_extend (counted, self->infos, NULL, NULL);
  return counted;
}

GArray *
cal_run_set_counted_ids (const CalRunSet *self)
{
  g_autoptr (GPtrArray) counted = cal_run_set_counted (self);

  return cal_run_ids (counted);
}

gboolean
cal_run_set_is_running (const CalRunSet *self)
{
  return cal_run_set_last (self)->status == CAL_RUN_RUNNING;
}

gboolean
cal_run_set_is_baseline (const CalRunSet *self)
{
  for (guint i = 0; i < self->infos->len; i++)
    if (((CalRunInfo *)self->infos->pdata[i])->baseline != 1)
      return FALSE;
  return TRUE;
}

gboolean
cal_run_sets_are_paired (const CalRunSet *a, const CalRunSet *b)
{
  const CalRunInfo *first = cal_run_set_first (a), *second = cal_run_set_first (b);

  return first->pair && g_strcmp0 (first->pair, second->pair) == 0
         && g_strcmp0 (first->uuid, second->uuid) != 0;
}

static gboolean
is_named_base (const CalRunSet *self)
{
  return cal_run_set_first (self)->name
         && g_str_has_suffix (cal_run_set_first (self)->name, "base");
}

gboolean
cal_run_set_is_base_of (const CalRunSet *a, const CalRunSet *b)
{
  if (cal_run_sets_are_paired (a, b) && is_named_base (a) != is_named_base (b))
    return is_named_base (a);
  if (cal_run_set_is_baseline (a) != cal_run_set_is_baseline (b))
    return cal_run_set_is_baseline (a);
  return cal_run_set_first (a)->started <= cal_run_set_first (b)->started;
}

static char *
program_name (const char *command)
{
  g_auto (GStrv) words = command ? cal_command_words (command, NULL) : NULL;

  if (!words || !words[0])
    return g_strdup (_ ("Run"));
  if (g_strv_length (words) == 3
      && (g_str_equal (words[0], "sh") || g_str_equal (words[0], CAL_SHELL))
      && g_str_equal (words[1], "-c"))
    return program_name (words[2]);
  return g_path_get_basename (words[0]);
}

static char *
name_of (const CalRunInfo *info)
{
  if (info->name && *info->name)
    return g_strdup (info->name);
  return info->merged == CAL_ABSENT ? program_name (info->command) : g_strdup (_ ("Merge"));
}

static char *
title_of (const CalRunInfo *info, long long id, guint count)
{
  g_autofree char *name = name_of (info);

  /* Translators: a name, the number of the first run, and how many runs there are. */
  return count > 1 ? g_strdup_printf (_ ("%s #%lld ×%u"), name, id, count)
                   : g_strdup_printf (_ ("%s #%lld"), name, id);
}

char *
cal_run_set_name (const CalRunSet *self)
{
  return name_of (cal_run_set_first (self));
}

char *
cal_run_set_title (const CalRunSet *self)
{
  return title_of (cal_run_set_first (self), cal_run_set_first (self)->id, self->infos->len);
}

char *
cal_run_title (const CalRun *run)
{
  return title_of (run->info, run->mean_of > 1 ? run->info->group_id : run->info->id, run->mean_of);
}

char *
cal_run_set_key (const CalRunSet *self)
{
  return g_strdup_printf ("%s:%ld-%ld:%u", self->project, (long)cal_run_set_first (self)->id,
                          (long)cal_run_set_last (self)->id, self->infos->len);
}
