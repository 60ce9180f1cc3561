#include "help/markdown.h"

#include "widgets/helpers.h"

#include <cmark-gfm-core-extensions.h>

#define IMAGE_WIDTH 700

#define FOR_CHILDREN(child, node)                                                                  \
  for (cmark_node *child = cmark_node_first_child (node); child; child = cmark_node_next (child))

typedef struct {
  const char *folder;
  gboolean (*follow) (gpointer data, const char *link);
  gpointer data;
} Page;

static void
add_markup (GString *markup, cmark_node *node)
{
  cmark_node_type type = cmark_node_get_type (node);
  const char *tag = type == CMARK_NODE_CODE     ? "tt"
                    : type == CMARK_NODE_EMPH   ? "i"
                    : type == CMARK_NODE_STRONG ? "b"
                    : type == CMARK_NODE_LINK   ? "a"
                                                : "span";
  const char *literal = type == CMARK_NODE_SOFTBREAK ? " " : cmark_node_get_literal (node);
  g_autofree char *text = g_markup_escape_text (literal ? literal : "", -1);
  g_autofree char *target = type == CMARK_NODE_LINK
                                ? g_markup_printf_escaped (" href='%s'", cmark_node_get_url (node))
                                : g_strdup ("");

  g_string_append_printf (markup, "<%s%s>%s", tag, target, text);
  FOR_CHILDREN (child, node)
    add_markup (markup, child);
  g_string_append_printf (markup, "</%s>", tag);
}

static GtkWidget *
new_text (const Page *page, cmark_node *node, const char *style)
{
  g_autoptr (GString) markup = g_string_new (NULL);
  GtkWidget *label = cal_paragraph_new (NULL, style);

  add_markup (markup, node);
  g_object_set (label, "label", markup->str, "use-markup", TRUE, "selectable", TRUE, "yalign", 0.0,
                "track-visited-links", FALSE, "wrap-mode", PANGO_WRAP_WORD, NULL);
  g_signal_connect_swapped (label, "activate-link", G_CALLBACK (page->follow), page->data);
  return label;
}

static GtkWidget *
new_heading (const Page *page, cmark_node *node)
{
  GtkWidget *label = new_text (
      page, node, cmark_node_get_heading_level (node) == 1 ? "help-title" : "help-heading");
  g_autoptr (GString) anchor = g_string_new (NULL);

  for (const char *at = gtk_label_get_text (GTK_LABEL (label)); *at; at++)
    if (g_ascii_isalnum (*at) || strchr (" -_", *at))
      g_string_append_c (anchor, *at == ' ' ? '-' : g_ascii_tolower (*at));
  gtk_widget_set_name (label, anchor->str);
  atk_object_set_role (gtk_widget_get_accessible (label), ATK_ROLE_HEADING);
  return label;
}

/* What is too wide scrolls by itself, so that the text around it still wraps. */
static GtkWidget *
new_strip (GtkWidget *child)
{
  return g_object_new (GTK_TYPE_SCROLLED_WINDOW, "vscrollbar-policy", GTK_POLICY_NEVER, "child",
                       child, NULL);
}

static GtkWidget *
new_code (cmark_node *node)
{
  g_autofree char *code = g_strchomp (g_strdup (cmark_node_get_literal (node)));
  GtkWidget *label
      = g_object_new (GTK_TYPE_LABEL, "label", code, "xalign", 0.0, "selectable", TRUE, NULL);

  cal_widget_add_class (label, "help-code");
  return new_strip (label);
}

static GtkWidget *
new_image (const Page *page, cmark_node *node)
{
  g_autofree char *path = g_build_filename (page->folder, cmark_node_get_url (node), NULL);
  g_autoptr (GdkPixbuf) picture
      = gdk_pixbuf_new_from_resource_at_scale (path, IMAGE_WIDTH, -1, TRUE, NULL);
  GtkWidget *image = gtk_image_new_from_pixbuf (picture);

  cal_set_accessible_name (image, cmark_node_get_literal (cmark_node_first_child (node)));
  return new_strip (image);
}

static GtkWidget *
new_table (const Page *page, cmark_node *node)
{
  GtkWidget *grid = gtk_grid_new ();
  int top = 0;

  FOR_CHILDREN (row, node) {
    int left = 0;

    FOR_CHILDREN (cell, row) {
      GtkWidget *label = new_text (page, cell, "help-cell");

      cal_widget_set_class (label, "heading", top == 0);
      gtk_widget_set_hexpand (label, !cmark_node_next (cell));
      gtk_label_set_max_width_chars (GTK_LABEL (label), left == 0 ? 28 : 60);
      gtk_grid_attach (GTK_GRID (grid), label, left++, top, 1, 1);
    }
    top++;
  }
  return grid;
}

static GtkWidget *new_blocks (const Page *page, cmark_node *node);

static GtkWidget *
new_list (const Page *page, cmark_node *node)
{
  GtkWidget *grid = g_object_new (GTK_TYPE_GRID, "row-spacing", 4, "column-spacing", 8, NULL);
  int top = 0;

  FOR_CHILDREN (item, node) {
    g_autofree char *mark = cmark_node_get_list_type (node) == CMARK_ORDERED_LIST
                                ? g_strdup_printf ("%d.", top + 1)
                                : g_strdup ("•");

    gtk_grid_attach (GTK_GRID (grid),
                     g_object_new (GTK_TYPE_LABEL, "label", mark, "yalign", 0.0, NULL), 0, top, 1,
                     1);
    gtk_grid_attach (GTK_GRID (grid), new_blocks (page, item), 1, top++, 1, 1);
  }
  return grid;
}

static GtkWidget *
new_block (const Page *page, cmark_node *node)
{
  cmark_node *first = cmark_node_first_child (node);

  switch (cmark_node_get_type (node)) {
  case CMARK_NODE_HEADING:
    return new_heading (page, node);
  case CMARK_NODE_CODE_BLOCK:
    return new_code (node);
  case CMARK_NODE_LIST:
    return new_list (page, node);
  case CMARK_NODE_PARAGRAPH:
    return cmark_node_get_type (first) == CMARK_NODE_IMAGE ? new_image (page, first)
                                                           : new_text (page, node, NULL);
  default:
    return g_str_equal (cmark_node_get_type_string (node), "table") ? new_table (page, node)
                                                                    : new_blocks (page, node);
  }
}

static GtkWidget *
new_blocks (const Page *page, cmark_node *node)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 12);

  FOR_CHILDREN (child, node)
    gtk_container_add (GTK_CONTAINER (box), new_block (page, child));
  return box;
}

GtkWidget *
cal_markdown_new (const char *text, const char *folder, gboolean (*follow) (gpointer, const char *),
                  gpointer data)
{
  cmark_parser *parser = cmark_parser_new (CMARK_OPT_DEFAULT);

  cmark_gfm_core_extensions_ensure_registered ();
  cmark_parser_attach_syntax_extension (parser, cmark_find_syntax_extension ("table"));
  cmark_parser_feed (parser, text, strlen (text));

  cmark_node *document = cmark_parser_finish (parser);
  GtkWidget *box = new_blocks (&(Page){ folder, follow, data }, document);

  cmark_node_free (document);
  cmark_parser_free (parser);
  gtk_widget_show_all (box);
  return box;
}
