#include "projects/recent.h"

#include "projects/open-project.h"
#include "settings.h"

#include <glib/gi18n.h>

#define KEY "recent-projects"
#define MOST_RECENT 8

void
cal_recent_add (const char *path)
{
  g_auto (GStrv) older = g_settings_get_strv (cal_gui_settings (), KEY);
  const char *paths[MOST_RECENT + 1] = { path };
  guint n_paths = 1;

  if (!g_utf8_validate (path, -1, NULL))
    return;
  for (guint i = 0; older[i] && n_paths < MOST_RECENT; i++)
    if (!g_str_equal (older[i], path))
      paths[n_paths++] = older[i];
  g_settings_set_strv (cal_gui_settings (), KEY, paths);
}

void
cal_recent_fill_menu (GMenu *menu)
{
  g_auto (GStrv) paths = g_settings_get_strv (cal_gui_settings (), KEY);

  g_menu_remove_all (menu);
  for (guint i = 0; paths[i]; i++) {
    g_autofree char *shown = cal_display_path (paths[i]);

    if (g_file_test (paths[i], G_FILE_TEST_EXISTS))
      cal_menu_add (menu, shown, "win.open-recent", g_variant_new_string (paths[i]));
  }
}

static char *
own_project (const char *name)
{
  g_autofree char *folder = g_build_filename (g_get_user_data_dir (), GETTEXT_PACKAGE, NULL);
  g_autofree char *real = NULL;

  g_mkdir_with_parents (folder, 0700);
  real = cal_project_real_path (folder);
  return g_build_filename (real, name, NULL);
}

char *
cal_scratch_project (void)
{
  return own_project ("Scratch.caliper");
}

char *
cal_trash_project (void)
{
  return own_project ("Trash.caliper");
}

char *
cal_starting_project (void)
{
  g_auto (GStrv) recent = g_settings_get_strv (cal_gui_settings (), KEY);
  g_autofree char *here = cal_project_default_path ();

  if (g_file_test (here, G_FILE_TEST_IS_REGULAR))
    return g_steal_pointer (&here);
  if (recent[0] && g_file_test (recent[0], G_FILE_TEST_IS_REGULAR))
    return g_strdup (recent[0]);
  return cal_scratch_project ();
}

static void
add_filter (GtkFileChooserNative *chooser, const char *name, const char *pattern)
{
  GtkFileFilter *filter = gtk_file_filter_new ();

  gtk_file_filter_set_name (filter, name);
  gtk_file_filter_add_pattern (filter, pattern);
  gtk_file_chooser_add_filter (GTK_FILE_CHOOSER (chooser), filter);
}

void
cal_choose_project (GtkWindow *window, gboolean is_new, CalPathFunc chosen)
{
  GtkFileChooserNative *chooser
      = is_new ? gtk_file_chooser_native_new (_ ("New Project"), window,
                                              GTK_FILE_CHOOSER_ACTION_SAVE, _ ("C_reate"), NULL)
               : gtk_file_chooser_native_new (_ ("Open a Project or a Profile"), window,
                                              GTK_FILE_CHOOSER_ACTION_OPEN, NULL, NULL);
  g_autofree char *here = g_get_current_dir ();

  gtk_file_chooser_set_current_folder (GTK_FILE_CHOOSER (chooser), here);
  if (is_new)
    gtk_file_chooser_set_current_name (GTK_FILE_CHOOSER (chooser), "profile.caliper");

  /* Profiles have all sorts of names. */
  if (!is_new)
    add_filter (chooser, _ ("All Files"), "*");
  add_filter (chooser, _ ("Projects"), "*.caliper");
  cal_choose_path (chooser, chosen, window);
}
