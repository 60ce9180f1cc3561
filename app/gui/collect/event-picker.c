#include "collect/event-picker.h"

#include "collect/counters/reference.h"
#include "widgets/dialog.h"
#include "widgets/table-view.h"
#include "widgets/worker.h"

#include <glib/gi18n.h>

#define WIDTH 760
#define HEIGHT 320

typedef struct {
  GtkEntry *entry;
  gboolean with_sets;
  GtkWidget *dialog;
  CalWorker *worker;
  CalTable *table; /* that is shown, or NULL; a row's key is its number plus one */
  CalKey chosen;
} Picker;

typedef struct {
  char *words;
  gboolean with_sets;
  CalTable *table;
} Search;

static const char *
text_at (const CalTable *table, guint row, const char *column)
{
  return cal_table_cell (table, row, cal_table_find_column (table, column, NULL))->text;
}

/* What this machine has comes first. */
static void
search (gpointer data)
{
  Search *self = data;
  g_autoptr (CalTable) all = cal_reference_search (self->words);
  g_autoptr (GArray) rows
      = cal_table_order (all, cal_table_find_column (all, "available", NULL), TRUE);

  for (guint i = rows->len; i-- > 0;) {
    const char *kind = text_at (all, g_array_index (rows, guint, i), "kind");

    if (g_str_equal (kind, "measurement") || (!self->with_sets && !g_str_equal (kind, "event")))
      g_array_remove_index (rows, i);
  }
  self->table = cal_table_select (all, (const guint *)rows->data, rows->len);
  for (guint row = 0; row < rows->len; row++)
    self->table->keys[row] = row + 1;
}

static void
search_free (gpointer data)
{
  Search *self = data;

  g_clear_pointer (&self->table, cal_table_unref);
  g_free (self->words);
  g_free (self);
}

static void
choose (Picker *self, CalKey key)
{
  const char *definition = key ? text_at (self->table, key - 1, "definition") : NULL;
  g_autofree char *text
      = key ? g_strdup_printf ("%s%s%s", text_at (self->table, key - 1, "description"),
                               definition ? ": " : "", definition ? definition : "")
            : NULL;

  self->chosen = key;
  gtk_label_set_text (cal_dialog_get (self->dialog, "about"), text ? text : "");
  gtk_dialog_set_response_sensitive (GTK_DIALOG (self->dialog), GTK_RESPONSE_ACCEPT, key != 0);
}

static void
show (gpointer job, gpointer owner)
{
  Picker *self = owner;
  CalTableView *view = cal_dialog_get (self->dialog, "events");

  g_clear_pointer (&self->table, cal_table_unref);
  self->table = g_steal_pointer (&((Search *)job)->table);
  cal_table_view_show (
      view, self->table,
      &(CalTableStyle){ "name kind here description", .wide = "name description",
                        .empty_title = _ ("No Such Event"),
                        .empty_hint = _ ("Try fewer words, such as “cache” or “branch”.") });
  choose (self, MIN (self->table->n_rows, 1));
  cal_table_view_select (view, self->chosen);
}

static void
start_search (Picker *self)
{
  Search job = { g_strdup (gtk_entry_get_text (cal_dialog_get (self->dialog, "search"))),
                 self->with_sets };

  choose (self, 0);
  cal_worker_run (self->worker, (CalJobType){ search, show, search_free },
                  g_memdup2 (&job, sizeof job));
}

static void
add_chosen (GtkWidget *dialog, gpointer data)
{
  const Picker *self = data;
  const char *old = gtk_entry_get_text (self->entry);
  g_autofree char *list
      = g_strconcat (old, *old ? "," : "", text_at (self->table, self->chosen - 1, "name"), NULL);

  gtk_entry_set_text (self->entry, list);
}

static void
activate (Picker *self, CalKey key)
{
  choose (self, key);
  gtk_dialog_response (GTK_DIALOG (self->dialog), GTK_RESPONSE_ACCEPT);
}

static void
stop_searching (Picker *self)
{
  g_clear_pointer (&self->worker, cal_worker_free);
}

static void
picker_free (gpointer data)
{
  Picker *self = data;

  stop_searching (self);
  g_clear_pointer (&self->table, cal_table_unref);
  g_free (self);
}

void
cal_pick_event (GtkEntry *entry, gboolean with_sets)
{
  Picker *self = g_memdup2 (&(Picker){ entry, with_sets }, sizeof *self);
  GtkWidget *words = g_object_new (GTK_TYPE_SEARCH_ENTRY, "activates-default", TRUE,
                                   "placeholder-text", _ ("Search names and descriptions"), NULL);
  CalTableView *view = g_object_new (CAL_TYPE_TABLE_VIEW, "width-request", WIDTH, "height-request",
                                     HEIGHT, "expand", TRUE, NULL);
  GtkWidget *about = cal_paragraph_new ("", GTK_STYLE_CLASS_DIM_LABEL);

  self->worker = cal_worker_new (self);
  self->dialog = cal_dialog_new (
      entry, with_sets ? _ ("Choose What to Count") : _ ("Choose an Event to Sample"), _ ("_Add"),
      add_chosen, self, picker_free);
  g_object_set (about, "ellipsize", PANGO_ELLIPSIZE_END, "lines", 2, "max-width-chars",
                CAL_DIALOG_CHARS, NULL);
  cal_set_accessible_name (words, _ ("Search events"));
  cal_table_view_set_up (view, _ ("Events"), NULL);
  cal_widget_add_class (GTK_WIDGET (view), GTK_STYLE_CLASS_FRAME);
  cal_dialog_add (self->dialog, "search", NULL, words);
  cal_dialog_add (self->dialog, "events", NULL, GTK_WIDGET (view));
  cal_dialog_add (self->dialog, "about", NULL, about);
  g_signal_connect_swapped (words, "changed", G_CALLBACK (start_search), self);
  g_signal_connect_swapped (view, "key-selected", G_CALLBACK (choose), self);
  g_signal_connect_swapped (view, "key-activated", G_CALLBACK (activate), self);
  g_signal_connect_swapped (self->dialog, "destroy", G_CALLBACK (stop_searching), self);
  start_search (self);
  gtk_widget_show (self->dialog);
}
