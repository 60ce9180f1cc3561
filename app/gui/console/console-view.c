#include "console/console-view.h"

#include "widgets/empty-state.h"
#include "widgets/helpers.h"

#include <glib/gi18n.h>

struct _CalConsoleView {
  GtkStack parent_instance;
  GtkNotebook *terminals;
};

G_DEFINE_TYPE (CalConsoleView, cal_console_view, GTK_TYPE_STACK)

static CalTerminal *
nth_terminal (CalConsoleView *self, int index)
{
  return CAL_TERMINAL (
      gtk_bin_get_child (GTK_BIN (gtk_notebook_get_nth_page (self->terminals, index))));
}

gboolean
cal_console_view_is_busy (CalConsoleView *self)
{
  for (int i = 0; i < gtk_notebook_get_n_pages (self->terminals); i++)
    if (cal_terminal_is_live (nth_terminal (self, i)))
      return TRUE;
  return FALSE;
}

VteTerminal *
cal_console_view_add_terminal (CalConsoleView *self, const char *command)
{
  CalTerminal *terminal = cal_terminal_new (command);
  GtkWidget *page = g_object_new (GTK_TYPE_SCROLLED_WINDOW, "visible", TRUE, "hscrollbar-policy",
                                  GTK_POLICY_EXTERNAL, NULL);
  GtkWidget *tab
      = g_object_new (GTK_TYPE_LABEL, "label", command, "tooltip-text", command, "width-chars", 18,
                      "max-width-chars", 18, "xalign", 0.0, "ellipsize", PANGO_ELLIPSIZE_END, NULL);
  int index;

  for (int i = gtk_notebook_get_n_pages (self->terminals) - 1; i >= 0; i--)
    if (!cal_terminal_is_live (nth_terminal (self, i)))
      gtk_widget_destroy (gtk_notebook_get_nth_page (self->terminals, i));

  cal_widget_add_class (page, GTK_STYLE_CLASS_VIEW);
  gtk_container_add (GTK_CONTAINER (page), GTK_WIDGET (terminal));
  index = gtk_notebook_append_page (self->terminals, page, tab);
  gtk_notebook_set_current_page (self->terminals, index);
  gtk_notebook_set_show_tabs (self->terminals, index > 0);
  gtk_stack_set_visible_child (GTK_STACK (self), GTK_WIDGET (self->terminals));
  return VTE_TERMINAL (terminal);
}

GtkWidget *
cal_console_view_new (void)
{
  return g_object_new (CAL_TYPE_CONSOLE_VIEW, "visible", TRUE, "homogeneous", FALSE, NULL);
}

static void
cal_console_view_init (CalConsoleView *self)
{
  GtkWidget *empty
      = cal_empty_state_new ("utilities-terminal-symbolic", _ ("Nothing Has Run Yet"),
                             _ ("Start a run. The program prints here, and reads what you type."));

  self->terminals
      = g_object_new (GTK_TYPE_NOTEBOOK, "visible", TRUE, "show-border", FALSE, "tab-pos",
                      GTK_POS_LEFT, "scrollable", TRUE, "can-focus", FALSE, NULL);
  cal_set_accessible_name (GTK_WIDGET (self->terminals), _ ("Terminals"));
  gtk_container_add (GTK_CONTAINER (self), empty);
  gtk_container_add (GTK_CONTAINER (self), GTK_WIDGET (self->terminals));
}

static void
cal_console_view_class_init (CalConsoleViewClass *klass)
{
}
