#include "theme.h"

#include "settings.h"

#include <gtk/gtk.h>

#define NAMESPACE "org.freedesktop.appearance"
#define KEY "color-scheme"
#define PREFER_DARK "gtk-application-prefer-dark-theme"

enum {
  PORTAL_NO_PREFERENCE,
  PORTAL_DARK,
  PORTAL_LIGHT
};

static guint32 portal_scheme;

static void
apply_scheme (void)
{
  g_autofree char *scheme = g_settings_get_string (cal_gui_settings (), KEY);
  GtkSettings *gtk = gtk_settings_get_default ();
  static gboolean overridden;

  if (!g_str_equal (scheme, "system") || portal_scheme != PORTAL_NO_PREFERENCE) {
    g_object_set (gtk, PREFER_DARK,
                  g_str_equal (scheme, "system") ? portal_scheme == PORTAL_DARK
                                                 : g_str_equal (scheme, "dark"),
                  NULL);
    overridden = TRUE;
  } else if (overridden) { /* resetting reloads the theme, which is slow */
    gtk_settings_reset_property (gtk, PREFER_DARK);
    overridden = FALSE;
  }
}

static void
portal_said (GVariant *value)
{
  if (g_variant_is_of_type (value, G_VARIANT_TYPE_VARIANT)) {
    g_autoptr (GVariant) inner = g_variant_get_variant (value);

    portal_said (inner);
  } else if (g_variant_is_of_type (value, G_VARIANT_TYPE_UINT32)) {
    portal_scheme = g_variant_get_uint32 (value);
    apply_scheme ();
  }
}

static void
portal_answered (GObject *bus, GAsyncResult *result, gpointer unused)
{
  g_autoptr (GVariant) reply
      = g_dbus_connection_call_finish (G_DBUS_CONNECTION (bus), result, NULL);
  g_autoptr (GVariant) value = reply ? g_variant_get_child_value (reply, 0) : NULL;

  if (value)
    portal_said (value);
}

static void
portal_changed (GDBusConnection *bus, const char *sender, const char *path, const char *interface,
                const char *signal, GVariant *parameters, gpointer unused)
{
  g_autoptr (GVariant) value = NULL;
  const char *key;

  if (!g_variant_is_of_type (parameters, G_VARIANT_TYPE ("(ssv)")))
    return;
  g_variant_get (parameters, "(&s&sv)", NULL, &key, &value);
  if (g_str_equal (key, KEY))
    portal_said (value);
}

/* GTK 3 does not follow the desktop's preference by itself. */
static void
follow_portal (GDBusConnection *bus)
{
  const char *name = "org.freedesktop.portal.Desktop", *path = "/org/freedesktop/portal/desktop";
  const char *interface = "org.freedesktop.portal.Settings";

  g_dbus_connection_signal_subscribe (bus, name, interface, "SettingChanged", path, NAMESPACE,
                                      G_DBUS_SIGNAL_FLAGS_NONE, portal_changed, NULL, NULL);
  g_dbus_connection_call (bus, name, path, interface, "Read",
                          g_variant_new ("(ss)", NAMESPACE, KEY), G_VARIANT_TYPE ("(v)"),
                          G_DBUS_CALL_FLAGS_NONE, -1, NULL, portal_answered, NULL);
}

void
cal_theme_init (void)
{
  GDBusConnection *bus = g_application_get_dbus_connection (g_application_get_default ());
  g_autoptr (GtkCssProvider) style = gtk_css_provider_new ();

  gtk_css_provider_load_from_resource (style, "/org/opencaliper/Caliper/ui/style.css");
  gtk_style_context_add_provider_for_screen (gdk_screen_get_default (), GTK_STYLE_PROVIDER (style),
                                             GTK_STYLE_PROVIDER_PRIORITY_APPLICATION);
  g_signal_connect (cal_gui_settings (), "changed::" KEY, G_CALLBACK (apply_scheme), NULL);
  apply_scheme ();
  if (bus)
    follow_portal (bus);
}
