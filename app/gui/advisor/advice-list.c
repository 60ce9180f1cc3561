#include "advisor/advice-list.h"

#include "settings.h"
#include "widgets/helpers.h"

#include <glib/gi18n.h>

#define DISMISSED "dismissed-advice"
#define MOST_DISMISSED 500
#define ADVICE "cal-advice"
#define PRESSING_INDEX 60
#define NOTABLE_INDEX 30
#define BRIEF_LINES 3

struct _CalAdviceList {
  GtkBox parent_instance;
  GPtrArray *advice;
  CalCardStyle style;
  guint n_dismissed;
};

G_DEFINE_TYPE (CalAdviceList, cal_advice_list, GTK_TYPE_BOX)

static guint show_evidence, measure, refilled;

/* A dismissal outlasts edits that move the line. Names can be long and are private, so only their
 * digest is kept. */
static char *
dismissal_key (const CalAdvice *advice)
{
  const char *scope = advice->file ? advice->file : advice->command;
  g_autofree char *text
      = g_strjoin ("\n", advice->rule, scope ? scope : "", advice->function, NULL);

  return g_compute_checksum_for_string (G_CHECKSUM_SHA1, text, -1);
}

static CalAdvice *
advice_of (GtkWidget *button)
{
  return g_object_get_data (G_OBJECT (button), ADVICE);
}

static void
on_dismiss (GtkWidget *button, CalAdviceList *self)
{
  g_auto (GStrv) old = g_settings_get_strv (cal_gui_settings (), DISMISSED);
  g_autofree char *key = dismissal_key (advice_of (button));
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  g_strv_builder_addv (builder, (const char **)old + (g_strv_length (old) >= MOST_DISMISSED));
  g_strv_builder_add (builder, key);

  g_auto (GStrv) keys = g_strv_builder_end (builder);
  g_settings_set_strv (cal_gui_settings (), DISMISSED, (const char *const *)keys);
}

void
cal_advice_list_restore (CalAdviceList *self)
{
  g_auto (GStrv) old = g_settings_get_strv (cal_gui_settings (), DISMISSED);
  g_autoptr (GHashTable) own = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  for (guint i = 0; self->advice && i < self->advice->len; i++)
    g_hash_table_add (own, dismissal_key (self->advice->pdata[i]));
  for (char **key = old; *key; key++)
    if (!g_hash_table_contains (own, *key))
      g_strv_builder_add (builder, *key);

  g_auto (GStrv) keys = g_strv_builder_end (builder);
  g_settings_set_strv (cal_gui_settings (), DISMISSED, (const char *const *)keys);
}

static void
on_show (GtkWidget *button, CalAdviceList *self)
{
  g_autoptr (CalAdvice) advice = cal_advice_ref (advice_of (button));

  g_signal_emit (self, show_evidence, 0, advice);
}

static void
on_measure (GtkWidget *button, CalAdviceList *self)
{
  g_autoptr (CalAdvice) advice = cal_advice_ref (advice_of (button));

  g_signal_emit (self, measure, 0, advice);
}

static GtkWidget *
add_box (GtkWidget *parent, GtkOrientation orientation, int spacing)
{
  GtkWidget *box = gtk_box_new (orientation, spacing);

  gtk_container_add (GTK_CONTAINER (parent), box);
  return box;
}

static GtkWidget *
add_button (CalAdviceList *self, GtkWidget *box, GtkWidget *button, CalAdvice *advice,
            void (*clicked) (GtkWidget *, CalAdviceList *))
{
  gtk_widget_set_valign (button, GTK_ALIGN_CENTER);
  g_object_set_data_full (G_OBJECT (button), ADVICE, cal_advice_ref (advice),
                          (GDestroyNotify)cal_advice_unref);
  g_signal_connect (button, "clicked", G_CALLBACK (clicked), self);
  gtk_container_add (GTK_CONTAINER (box), button);
  return button;
}

/* NULL if there is no TEXT. */
static GtkWidget *
add_text (GtkWidget *box, const char *text, const char *style)
{
  GtkWidget *label = text ? cal_paragraph_new (text, style) : NULL;

  if (label) {
    g_object_set (label, "selectable", TRUE, "can-focus", FALSE, "yalign", 0.0, "hexpand", TRUE,
                  NULL);
    gtk_container_add (GTK_CONTAINER (box), label);
  }
  return label;
}

static void
add_index (GtkWidget *card, const CalAdvice *advice)
{
  g_autofree char *index = g_strdup_printf ("%u", advice->index);
  g_autofree char *help = g_strdup_printf (
      _ ("Index %u of 100: how much is at stake, and how sure the advice is"), advice->index);
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "label", index, "tooltip-text", help, "valign",
                                   GTK_ALIGN_START, NULL);

  cal_widget_add_class (label, "index");
  cal_widget_set_class (label, "pressing", advice->index >= PRESSING_INDEX);
  cal_widget_set_class (label, "slight", advice->index < NOTABLE_INDEX);
  gtk_container_add (GTK_CONTAINER (card), label);
}

static void
add_link (CalAdviceList *self, GtkWidget *box, CalAdvice *advice, const char *text)
{
  GtkWidget *link = gtk_button_new_with_label (text);

  g_object_set (link, "relief", GTK_RELIEF_NONE, "halign", GTK_ALIGN_START, NULL);
  gtk_label_set_ellipsize (GTK_LABEL (gtk_bin_get_child (GTK_BIN (link))), PANGO_ELLIPSIZE_END);
  cal_widget_add_class (link, "place");
  add_button (self, box, link, advice, on_show);
}

static void
add_tag (GtkWidget *box, const char *text, const char *style)
{
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "label", text, "valign", GTK_ALIGN_CENTER, NULL);

  cal_widget_add_class (label, style);
  gtk_container_add (GTK_CONTAINER (box), label);
}

static void
fill_headline (CalAdviceList *self, GtkWidget *card, CalAdvice *advice)
{
  g_autofree char *place = cal_advice_place (advice);
  g_autofree char *time = cal_format_quantity (CAL_UNIT_NANOSECONDS, advice->saving);
  g_autofree char *saving = g_strdup_printf (_ ("up to %s"), time);
  g_autofree char *help = g_strjoin ("\n\n", advice->texts[CAL_TEXT_DESCRIPTION],
                                     advice->texts[CAL_TEXT_IMPROVEMENT], NULL);
  GtkWidget *where = g_object_new (GTK_TYPE_LABEL, "label", place, "xalign", 0.0, "hexpand", TRUE,
                                   "ellipsize", PANGO_ELLIPSIZE_END, "max-width-chars", 1, NULL);

  gtk_widget_set_tooltip_text (card, help);
  add_link (self, card, advice, advice->texts[CAL_TEXT_TITLE]);
  cal_widget_add_class (where, GTK_STYLE_CLASS_DIM_LABEL);
  gtk_container_add (GTK_CONTAINER (card), where);
  if (advice->saving > 0)
    add_tag (card, saving, "figures");
}

static void
add_head (CalAdviceList *self, GtkWidget *body, CalAdvice *advice)
{
  GtkWidget *head = add_box (body, GTK_ORIENTATION_HORIZONTAL, 10);
  g_autofree char *saving = cal_advice_saving (advice);

  gtk_label_set_yalign (GTK_LABEL (add_text (head, advice->texts[CAL_TEXT_TITLE], "heading")),
                        0.5F);
  if (self->style != CAL_CARDS_FULL)
    return;
  if (saving)
    add_tag (head, saving, "figures");
  add_tag (head, cal_advice_class_title (advice), "class");
  add_button (self, head, cal_flat_button_new ("window-close-symbolic", _ ("Dismiss")), advice,
              on_dismiss);
}

/* Returns the text's label; NULL if there is no TEXT. */
static GtkWidget *
add_part (GtkWidget *body, GtkSizeGroup *labels, const char *name, const char *text)
{
  if (!text)
    return NULL;

  GtkWidget *row = add_box (body, GTK_ORIENTATION_HORIZONTAL, 10);
  GtkWidget *label
      = g_object_new (GTK_TYPE_LABEL, "label", name, "xalign", 0.0, "yalign", 0.0, NULL);

  cal_widget_add_class (label, GTK_STYLE_CLASS_DIM_LABEL);
  gtk_size_group_add_widget (labels, label);
  gtk_container_add (GTK_CONTAINER (row), label);
  return add_text (row, text, NULL);
}

static void
fill_card (CalAdviceList *self, GtkWidget *card, CalAdvice *advice, GtkSizeGroup *labels)
{
  gboolean is_full = self->style == CAL_CARDS_FULL;
  GtkWidget *body = add_box (card, GTK_ORIENTATION_VERTICAL, is_full ? 6 : 1);
  g_autofree char *place = cal_advice_place (advice);

  add_head (self, body, advice);
  if (place || is_full)
    add_link (self, body, advice, place ? place : _ ("Show the run"));

  GtkWidget *found = add_part (body, labels, _ ("Found"), advice->texts[CAL_TEXT_DESCRIPTION]);
  GtkWidget *change = add_part (body, labels, _ ("Change"), advice->texts[CAL_TEXT_IMPROVEMENT]);
  if (!is_full) {
    /* In a narrow pane, the whole texts would leave no room for what they are about. */
    for (GtkWidget **part = (GtkWidget *[]){ found, change, NULL }; *part; part++)
      g_object_set (*part, "lines", BRIEF_LINES, "ellipsize", PANGO_ELLIPSIZE_END, "tooltip-text",
                    gtk_label_get_text (GTK_LABEL (*part)), NULL);
    return;
  }
  add_part (body, labels, _ ("Why"), advice->texts[CAL_TEXT_EXPLANATION]);

  GtkWidget *next = add_part (body, labels, _ ("Measure"), advice->texts[CAL_TEXT_MEASUREMENT]);
  if (next && advice->measure)
    gtk_widget_set_tooltip_text (add_button (self, gtk_widget_get_parent (next),
                                             gtk_button_new_with_label (_ ("Measure This")), advice,
                                             on_measure),
                                 _ ("Fill in Collect for this measurement"));
}

static void
add_card (CalAdviceList *self, CalAdvice *advice, GtkSizeGroup *labels)
{
  static const char *const styles[]
      = { "card", [CAL_CARDS_HEADLINES] = "headline", [CAL_CARDS_REMEDIES] = "brief" };
  GtkWidget *card = add_box (GTK_WIDGET (self), GTK_ORIENTATION_HORIZONTAL, 10);

  cal_widget_add_class (card, "advice");
  cal_widget_add_class (card, styles[self->style]);
  add_index (card, advice);
  if (self->style == CAL_CARDS_HEADLINES)
    fill_headline (self, card, advice);
  else
    fill_card (self, card, advice, labels);
  gtk_widget_show_all (card);
}

static void
remove_card (GtkWidget *card, gpointer unused)
{
  gtk_widget_destroy (card);
}

static void
refill (CalAdviceList *self)
{
  static const guint most[] = { G_MAXUINT, [CAL_CARDS_HEADLINES] = 3, [CAL_CARDS_REMEDIES] = 2 };
  g_auto (GStrv) dismissed = g_settings_get_strv (cal_gui_settings (), DISMISSED);
  g_autoptr (GtkSizeGroup) labels = gtk_size_group_new (GTK_SIZE_GROUP_HORIZONTAL);

  gtk_container_foreach (GTK_CONTAINER (self), remove_card, NULL);
  self->n_dismissed = 0;
  for (guint i = 0; self->advice && i < self->advice->len; i++) {
    g_autofree char *key = dismissal_key (self->advice->pdata[i]);

    if (g_strv_contains ((const char *const *)dismissed, key))
      self->n_dismissed++;
    else if (i - self->n_dismissed < most[self->style])
      add_card (self, self->advice->pdata[i], labels);
  }
  gtk_widget_set_visible (GTK_WIDGET (self), cal_advice_list_n_kept (self) > 0);
  g_signal_emit (self, refilled, 0);
}

void
cal_advice_list_set (CalAdviceList *self, GPtrArray *advice, CalCardStyle style)
{
  g_autoptr (GPtrArray) old G_GNUC_UNUSED = self->advice;

  self->advice = advice ? g_ptr_array_ref (advice) : NULL;
  self->style = style;
  gtk_box_set_spacing (GTK_BOX (self), style == CAL_CARDS_FULL ? 10 : 2);
  refill (self);
}

guint
cal_advice_list_n_kept (CalAdviceList *self)
{
  return self->advice ? self->advice->len - self->n_dismissed : 0;
}

guint
cal_advice_list_n_dismissed (CalAdviceList *self)
{
  return self->n_dismissed;
}

static void
cal_advice_list_init (CalAdviceList *self)
{
  g_object_set (self, "orientation", GTK_ORIENTATION_VERTICAL, "no-show-all", TRUE, "hexpand",
                FALSE, NULL);
  g_signal_connect_swapped (cal_gui_settings (), "changed::" DISMISSED, G_CALLBACK (refill), self);
}

static void
cal_advice_list_destroy (GtkWidget *widget)
{
  g_signal_handlers_disconnect_by_data (cal_gui_settings (), widget);
  g_clear_pointer (&CAL_ADVICE_LIST (widget)->advice, g_ptr_array_unref);
  GTK_WIDGET_CLASS (cal_advice_list_parent_class)->destroy (widget);
}

static void
cal_advice_list_class_init (CalAdviceListClass *klass)
{
  GTK_WIDGET_CLASS (klass)->destroy = cal_advice_list_destroy;
  show_evidence = g_signal_new ("show-evidence", CAL_TYPE_ADVICE_LIST, G_SIGNAL_RUN_LAST, 0, NULL,
                                NULL, NULL, G_TYPE_NONE, 1, G_TYPE_POINTER);
  measure = g_signal_new ("measure", CAL_TYPE_ADVICE_LIST, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                          G_TYPE_NONE, 1, G_TYPE_POINTER);
  refilled = g_signal_new ("refilled", CAL_TYPE_ADVICE_LIST, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                           G_TYPE_NONE, 0);
}
