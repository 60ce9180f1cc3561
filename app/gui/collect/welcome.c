#include "collect/welcome.h"

#include "collect/run-bar.h"

GtkWidget *
cal_welcome_new (CalForm *form)
{
  g_autoptr (GtkBuilder) builder
      = gtk_builder_new_from_resource ("/org/opencaliper/Caliper/ui/welcome.ui");
  GtkWidget *welcome = g_object_new (GTK_TYPE_BOX, "visible", TRUE, NULL);

  cal_bind_command_entry (GTK_ENTRY (gtk_builder_get_object (builder, "command")), form);
  gtk_box_pack_start (GTK_BOX (welcome), GTK_WIDGET (gtk_builder_get_object (builder, "page")),
                      TRUE, TRUE, 0);
  return welcome;
}
