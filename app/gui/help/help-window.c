#include "help/help-window.h"

#include "help/markdown.h"

#define ROOT "/org/opencaliper/Caliper/help/"
#define PAGES ROOT "docs"
#define FIRST_PAGE "tutorial.md"
#define LINK_KEY "help-link"

typedef struct {
  GtkWidget *window, *contents, *scroller;
  GtkWidget *page, *target; /* the latter is to be scrolled to once it has a place; or NULL */
} Help;

static const char *
read_page (const char *folder, const char *file)
{
  g_autofree char *path = g_build_filename (folder, file, NULL);
  g_autoptr (GBytes) text = g_resources_lookup_data (path, 0, NULL);

  /* Resources that are not compressed outlive their GBytes. */
  return text ? g_bytes_get_data (text, NULL) : NULL;
}

static void
page_placed (Help *self)
{
  GtkAllocation place;

  if (!self->target)
    return;
  gtk_widget_get_allocation (g_steal_pointer (&self->target), &place);
  gtk_adjustment_set_value (
      gtk_scrolled_window_get_vadjustment (GTK_SCROLLED_WINDOW (self->scroller)), place.y - 12);
}

static GtkWidget *
find_named (GtkWidget *container, const char *name)
{
  g_autoptr (GList) children = gtk_container_get_children (GTK_CONTAINER (container));

  for (GList *child = children; child; child = child->next)
    if (g_strcmp0 (gtk_widget_get_name (child->data), name) == 0)
      return child->data;
  return NULL;
}

static gboolean
follow (gpointer data, const char *link)
{
  Help *self = data;
  g_auto (GStrv) parts = g_strsplit (link, "#", 2);
  GtkWidget *row = *parts[0] ? find_named (self->contents, parts[0]) : NULL;

  if (row)
    gtk_list_box_select_row (GTK_LIST_BOX (self->contents), GTK_LIST_BOX_ROW (row));
  if ((row || !*parts[0]) && (self->target = find_named (self->page, parts[1])))
    gtk_widget_queue_resize (self->page);
  return !g_uri_peek_scheme (link);
}

static void
show_page (Help *self, GtkWidget *row)
{
  if (!row)
    return;
  if (self->page)
    gtk_widget_destroy (self->page);
  self->target = NULL;
  self->page = cal_markdown_new (read_page (PAGES, gtk_widget_get_name (row)), PAGES, follow, self);
  g_object_set (self->page, "margin", 24, NULL);
  gtk_container_add (GTK_CONTAINER (gtk_bin_get_child (GTK_BIN (self->scroller))), self->page);
  gtk_adjustment_set_value (
      gtk_scrolled_window_get_vadjustment (GTK_SCROLLED_WINDOW (self->scroller)), 0);
}

/* The README's table of pages is the table of contents. */
static void
list_pages (Help *self)
{
  g_autoptr (GRegex) link = g_regex_new ("\\[([^]]+)\\]\\(docs/([\\w-]+\\.md)\\)", 0, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  for (g_regex_match (link, strstr (read_page (ROOT, "README.md"), "## Documentation"), 0, &match);
       g_match_info_matches (match); g_match_info_next (match, NULL)) {
    g_autofree char *title = g_match_info_fetch (match, 1), *file = g_match_info_fetch (match, 2);
    GtkWidget *label
        = g_object_new (GTK_TYPE_LABEL, "label", title, "xalign", 0.0, "margin", 6, NULL);

    if (read_page (PAGES, file))
      gtk_container_add (GTK_CONTAINER (self->contents),
                         g_object_new (GTK_TYPE_LIST_BOX_ROW, "name", file, "child", label, NULL));
  }
}

static gboolean
close_on_escape (GtkWidget *window, GdkEventKey *event)
{
  if (event->keyval == GDK_KEY_Escape)
    gtk_window_close (GTK_WINDOW (window));
  return FALSE;
}

static Help *
help_new (GtkWindow *parent)
{
  g_autoptr (GtkBuilder) builder
      = gtk_builder_new_from_resource ("/org/opencaliper/Caliper/ui/help.ui");
  Help *self = g_new0 (Help, 1);

  self->window = GTK_WIDGET (gtk_builder_get_object (builder, "window"));
  self->contents = GTK_WIDGET (gtk_builder_get_object (builder, "contents"));
  self->scroller = GTK_WIDGET (gtk_builder_get_object (builder, "scroller"));
  list_pages (self);
  gtk_widget_show_all (self->contents);
  g_signal_connect_swapped (self->contents, "row-selected", G_CALLBACK (show_page), self);
  g_signal_connect_data (self->scroller, "size-allocate", G_CALLBACK (page_placed), self, NULL,
                         G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  g_signal_connect (self->window, "delete-event", G_CALLBACK (gtk_widget_hide_on_delete), NULL);
  g_signal_connect (self->window, "key-press-event", G_CALLBACK (close_on_escape), NULL);
  g_object_set_data_full (G_OBJECT (self->window), "help", self, g_free);
  g_signal_connect_object (parent, "destroy", G_CALLBACK (gtk_widget_destroy), self->window,
                           G_CONNECT_SWAPPED);
  return self;
}

void
cal_set_help_link (GtkWidget *widget, const char *link)
{
  g_object_set_data (G_OBJECT (widget), LINK_KEY, (gpointer)link);
}

void
cal_show_help (GtkWindow *window)
{
  Help *self = g_object_get_data (G_OBJECT (window), "help");
  const char *link = NULL;

  if (!self)
    g_object_set_data (G_OBJECT (window), "help", self = help_new (window));
  for (GtkWidget *widget = gtk_window_get_focus (window); widget && !link;
       widget = gtk_widget_get_parent (widget))
    link = g_object_get_data (G_OBJECT (widget), LINK_KEY);
  follow (self, link ? link : FIRST_PAGE);
  gtk_widget_grab_focus (
      GTK_WIDGET (gtk_list_box_get_selected_row (GTK_LIST_BOX (self->contents))));
  gtk_window_present (GTK_WINDOW (self->window));
}
