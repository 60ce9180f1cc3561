#include "console/terminal.h"

#include "widgets/helpers.h"
#include "widgets/support.h"

#include <glib/gi18n.h>
#include <sys/wait.h>

#define SCROLLBACK_LINES 10000

struct _CalTerminal {
  VteTerminal parent_instance;
  GActionMap *actions;
  gboolean live;
};

G_DEFINE_TYPE (CalTerminal, cal_terminal, VTE_TYPE_TERMINAL)

static void
remark (CalTerminal *self, const char *text)
{
  g_autofree char *line = g_strdup_printf ("\033[0;90m%s\033[0m", text);

  vte_terminal_feed (VTE_TERMINAL (self), line, -1);
}

static void
child_exited (CalTerminal *self, int status)
{
  g_autofree char *text
      = WIFEXITED (status) ? g_strdup_printf (_ ("[Ended with status %d]"), WEXITSTATUS (status))
                           : g_strdup_printf (_ ("[Ended: %s]"), g_strsignal (WTERMSIG (status)));
  glong column;

  self->live = FALSE;
  if (gtk_widget_in_destruction (GTK_WIDGET (self)))
    return;
  vte_terminal_get_cursor_position (VTE_TERMINAL (self), &column, NULL);
  remark (self, column ? "\r\n" : "");
  remark (self, text);
  remark (self, "\033[?25l"); /* hides the cursor */
}

gboolean
cal_terminal_is_live (CalTerminal *self)
{
  return self->live;
}

gboolean
cal_terminal_claims_key (CalTerminal *self, const GdkEventKey *event)
{
  return self->live && (event->state & gtk_accelerator_get_default_mod_mask ()) == GDK_CONTROL_MASK
         && g_unichar_isalpha (gdk_keyval_to_unicode (event->keyval));
}

static void
copy (GSimpleAction *action, GVariant *unused, gpointer self)
{
  vte_terminal_copy_clipboard_format (self, VTE_FORMAT_TEXT);
}

static void
paste (GSimpleAction *action, GVariant *unused, gpointer self)
{
  vte_terminal_paste_clipboard (self);
}

static void
select_all (GSimpleAction *action, GVariant *unused, gpointer self)
{
  vte_terminal_select_all (self);
}

static gboolean
key_pressed (CalTerminal *self, GdkEventKey *event)
{
  guint modifiers = event->state & gtk_accelerator_get_default_mod_mask ();
  guint key = gdk_keyval_to_lower (event->keyval);

  if (modifiers != (GDK_CONTROL_MASK | GDK_SHIFT_MASK))
    return GDK_EVENT_PROPAGATE;
  if (key == GDK_KEY_c)
    copy (NULL, NULL, self);
  else if (key == GDK_KEY_v)
    paste (NULL, NULL, self);
  else if (key == GDK_KEY_a)
    select_all (NULL, NULL, self);
  else
    return GDK_EVENT_PROPAGATE;
  return GDK_EVENT_STOP;
}

static gboolean
show_menu (CalTerminal *self)
{
  cal_action_set_enabled (self->actions, "copy",
                          vte_terminal_get_has_selection (VTE_TERMINAL (self)));
  cal_action_set_enabled (self->actions, "paste", self->live);
  cal_show_menu (GTK_WIDGET (self), "terminal-menu");
  return TRUE;
}

static gboolean
button_pressed (CalTerminal *self, GdkEventButton *event)
{
  return gdk_event_triggers_context_menu ((GdkEvent *)event) && show_menu (self);
}

static void
follow_theme (GtkWidget *self)
{
  /* The eight colours of a terminal, in shades that read on a light and on a dark ground. */
  static const guint32 shades[2][8] = {
    { 0x241f31, 0xc01c28, 0x1b7f4d, 0x9c6e03, 0x1a5fb4, 0x813d9c, 0x0a7f96, 0xc0bfbc },
    { 0x5e5c64, 0xf66151, 0x57e389, 0xf8e45c, 0x62a0ea, 0xdc8add, 0x4fd2fd, 0xf6f5f4 },
  };
  GtkStyleContext *style = gtk_widget_get_style_context (self);
  GdkRGBA text, base, palette[16];

  for (guint i = 0; i < G_N_ELEMENTS (palette); i++)
    palette[i] = cal_rgba (shades[cal_widget_is_dark (self)][i % 8], 1);
  palette[8] = cal_rgba (0x8b8a8f, 1); /* bright black, which programs use for what matters less */
  if (gtk_style_context_lookup_color (style, "theme_text_color", &text)
      && gtk_style_context_lookup_color (style, "theme_base_color", &base))
    vte_terminal_set_colors (VTE_TERMINAL (self), &text, &base, palette, G_N_ELEMENTS (palette));
}

CalTerminal *
cal_terminal_new (const char *command)
{
  CalTerminal *self = g_object_new (CAL_TYPE_TERMINAL, "visible", TRUE, "scrollback-lines",
                                    SCROLLBACK_LINES, "audible-bell", FALSE, "font-scale", 0.9,
                                    "margin-start", 8, "margin-top", 4, NULL);
  g_autofree char *prompt = g_strdup_printf ("$ %s\r\n", command);

  remark (self, prompt);
  return self;
}

static void
cal_terminal_init (CalTerminal *self)
{
  static const GActionEntry entries[]
      = { { "copy", copy }, { "paste", paste }, { "select-all", select_all } };

  self->live = TRUE;
  self->actions = cal_widget_add_actions (self, "terminal", entries, G_N_ELEMENTS (entries), self);

  g_signal_connect (self, "child-exited", G_CALLBACK (child_exited), NULL);
  g_signal_connect (self, "key-press-event", G_CALLBACK (key_pressed), NULL);
  g_signal_connect (self, "button-press-event", G_CALLBACK (button_pressed), NULL);
  g_signal_connect (self, "popup-menu", G_CALLBACK (show_menu), NULL);
  g_signal_connect_after (self, "style-updated", G_CALLBACK (follow_theme), NULL);
  follow_theme (GTK_WIDGET (self));
}

static void
cal_terminal_class_init (CalTerminalClass *klass)
{
}
