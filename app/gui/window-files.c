#include "projects/import-bar.h"
#include "projects/recent.h"
#include "settings.h"
#include "window-private.h"

#include <glib/gi18n.h>

/* Files that the user opens, drops on the window or names on the command line. */

static void
import (CalWindow *self, const char *path)
{
  cal_window_leave_welcome (self);
  cal_import_bar_add (CAL_IMPORT_BAR (self->import_bar), path);
}

void
cal_window_open_file (gpointer window, const char *path)
{
  gtk_widget_hide (CAL_WINDOW (window)->banner);
  if (cal_is_to_import (path))
    import (window, path);
  else
    cal_window_open_project (window, path, CAL_IF_MISSING_FAIL, TRUE);
}

char *
cal_window_open_files (CalWindow *self, const char *const *paths)
{
  gboolean has_project = FALSE, has_imports = FALSE;

  for (const char *const *path = paths; *path; path++)
    if (cal_is_to_import (*path)) {
      has_imports = TRUE;
      import (self, *path);
    } else if (has_project) {
      cal_workspace_open (self->workspace, *path, CAL_IF_MISSING_FAIL, NULL, NULL, 0);
    } else {
      has_project = TRUE;
      cal_window_open_project (self, *path, CAL_IF_MISSING_FAIL, TRUE);
    }
  if (has_project)
    return NULL;

  g_autofree char *starting = cal_starting_project ();
  cal_window_open_project (self, starting, CAL_IF_MISSING_WAIT, FALSE);
  return has_imports ? NULL : g_steal_pointer (&starting);
}

static void
dropped (CalWindow *self, GdkDragContext *drag, int x, int y, GtkSelectionData *data)
{
  g_auto (GStrv) uris = gtk_selection_data_get_uris (data);

  for (char **uri = uris; uri && *uri; uri++) {
    g_autoptr (GFile) file = g_file_new_for_uri (*uri);

    if (g_file_peek_path (file))
      cal_window_open_file (self, g_file_peek_path (file));
    else
      cal_window_show_error (self,
                             _ ("Only files on this machine can be opened. Save it here first."));
  }
}

static void
imported (CalWindow *self, const char *project, gint64 id)
{
  cal_workspace_open (self->workspace, project, CAL_IF_MISSING_FAIL, cal_window_show_result, self,
                      id);
}

void
cal_window_accept_files (CalWindow *self)
{
  g_autoptr (GAction) source = g_settings_create_action (cal_gui_settings (), "import-source");

  g_action_map_add_action (G_ACTION_MAP (self), source);
  cal_import_bar_set_workspace (CAL_IMPORT_BAR (self->import_bar), self->workspace);
  g_signal_connect_swapped (self->import_bar, "imported", G_CALLBACK (imported), self);
  gtk_drag_dest_set (GTK_WIDGET (self), GTK_DEST_DEFAULT_MOTION | GTK_DEST_DEFAULT_DROP, NULL, 0,
                     GDK_ACTION_COPY);
  gtk_drag_dest_add_uri_targets (GTK_WIDGET (self));
  g_signal_connect (self, "drag-data-received", G_CALLBACK (dropped), NULL);
}
