#include "collect/fields.h"

#include "collect/command-line.h"
#include "collect/counters/plan.h"
#include "collect/event-picker.h"
#include "collect/kept-build.h"
#include "collect/run-bar.h"
#include "widgets/helpers.h"

#include <glib/gi18n.h>

#define FIELD_CHARS 42

/* One row. It lives as long as its input does. */
typedef struct {
  CalForm *form;
  const char *key;
  CalOptionId option; /* or CAL_N_OPTIONS */
  GtkWidget *input;
  GtkWidget *note;  /* below the input: an error, or what the choice means */
  GtkWidget *title; /* or NULL */
} Field;

static gboolean
default_flag (const Field *field)
{
  return cal_settings_flag (cal_form_measurement (field->form)->defaults, field->option);
}

static void
show_default (const Field *field)
{
  const CalOption *option = &cal_options[field->option];
  const char *value = cal_form_get (field->form, field->key);
  const char *fallback
      = cal_settings_text (cal_form_measurement (field->form)->defaults, field->option);

  if (option->type == CAL_VALUE_FLAG)
    gtk_toggle_button_set_active (GTK_TOGGLE_BUTTON (field->input),
                                  *value ? !g_str_equal (value, "false") : default_flag (field));
  else if (fallback && GTK_IS_ENTRY (field->input))
    gtk_entry_set_placeholder_text (GTK_ENTRY (field->input), fallback);
}

/* A field that has a value stays in sight. */
static void
show_if_suited (const Field *field)
{
  gboolean is_shown = *cal_form_get (field->form, field->key)
                      || cal_option_suits (field->option, cal_form_measurement (field->form));

  gtk_widget_set_visible (gtk_widget_get_parent (field->input), is_shown);
  if (field->title)
    gtk_widget_set_visible (field->title, is_shown);
}

/* What this machine will make of the counters that the form asks for. */
static void
update_outlook (GtkWidget *label)
{
  const CalSpec *spec = cal_form_spec (g_object_get_data (G_OBJECT (label), "cal-form"));
  g_autoptr (GError) error = NULL;
  g_autoptr (CalCounterPlan) plan
      = cal_spec_is_remote (spec) ? NULL : cal_counter_plan_new (spec, &error);
  g_autofree char *warning = plan && plan->simulator ? cal_simulation_warning (spec) : NULL;
  const char *text = error ? error->message : warning;

  g_object_set (label, "label", text, "visible", text != NULL, NULL);
  cal_widget_set_class (label, "problem", error != NULL);
  cal_widget_set_class (label, "caution", error == NULL);
}

static void
update_field (GtkWidget *input)
{
  const Field *field = g_object_get_data (G_OBJECT (input), "cal-row");
  const char *error = cal_form_error (field->form, field->key);
  const char *note = error;

  if (g_str_equal (field->key, CAL_FIELD_MEASUREMENT))
    note = cal_form_measurement (field->form)->description;
  g_object_set (field->note, "label", note, "visible", note != NULL, NULL);
  cal_widget_set_class (field->note, "problem", error != NULL);
  cal_widget_set_class (field->note, GTK_STYLE_CLASS_DIM_LABEL, !error);
  cal_widget_set_class (input, GTK_STYLE_CLASS_ERROR, error != NULL);
  if (field->option < CAL_N_OPTIONS) {
    show_default (field);
    show_if_suited (field);
  }
}

static int
next_row (GtkGrid *grid)
{
  int row = 0;

  while (gtk_grid_get_child_at (grid, 1, row))
    row++;
  return row;
}

/* TITLE and HELP may be NULL. */
static Field *
add_field (GtkGrid *grid, CalForm *form, const char *key, GtkWidget *input, const char *title,
           const char *help)
{
  Field *field = g_new (Field, 1);
  GtkWidget *line = g_object_new (GTK_TYPE_BOX, "visible", TRUE, "hexpand", TRUE, NULL);
  int row = next_row (grid);

  *field = (Field){ form, key, cal_option_find (key), input, cal_paragraph_new (NULL, "caption") };
  g_object_set_data_full (G_OBJECT (input), "cal-row", field, g_free);
  g_object_set (input, "visible", TRUE, "tooltip-text", help, NULL);
  g_object_set (field->note, "max-width-chars", FIELD_CHARS, "no-show-all", TRUE, NULL);
  cal_widget_add_class (line, GTK_STYLE_CLASS_LINKED);
  gtk_box_pack_start (GTK_BOX (line), input, TRUE, TRUE, 0);
  gtk_grid_attach (grid, line, 1, row, 1, 1);
  gtk_grid_attach (grid, field->note, 1, row + 1, 1, 1);
  if (title) {
    field->title = g_object_new (GTK_TYPE_LABEL, "visible", TRUE, "label", title, "xalign", 1.0,
                                 "mnemonic-widget", input, NULL);
    gtk_grid_attach (grid, field->title, 0, row, 1, 1);
    cal_set_accessible_name (input, title);
  }
  update_field (input);
  g_signal_connect_object (form, "changed", G_CALLBACK (update_field), input, G_CONNECT_SWAPPED);
  return field;
}

static GtkWidget *
new_entry (CalForm *form, const char *key, const char *placeholder)
{
  GtkWidget *entry = g_object_new (GTK_TYPE_ENTRY, "width-chars", 8, "max-width-chars", FIELD_CHARS,
                                   "placeholder-text", placeholder, NULL);

  cal_form_bind (form, key, entry);
  g_signal_connect (entry, "activate", G_CALLBACK (cal_activate_run), NULL);
  return entry;
}

static void
path_chosen (gpointer entry, const char *path)
{
  g_autofree char *text = cal_display_path (path);

  gtk_entry_set_text (entry, text);
}

static void
choose_path (GtkWidget *button, const Field *field)
{
  gboolean folder = field->option == CAL_OPTION_DIRECTORY;
  g_autofree char *title = gtk_widget_get_tooltip_text (button);
  g_autofree char *directory
      = cal_expand_home (cal_form_get (field->form, cal_options[CAL_OPTION_DIRECTORY].name));
  g_autofree char *start = g_canonicalize_filename (directory, NULL);
  GtkFileChooserNative *chooser = gtk_file_chooser_native_new (
      title, GTK_WINDOW (gtk_widget_get_toplevel (button)),
      folder ? GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER : GTK_FILE_CHOOSER_ACTION_OPEN, _ ("_Select"),
      NULL);

  gtk_file_chooser_set_current_folder (GTK_FILE_CHOOSER (chooser), start);
  cal_choose_path (chooser, path_chosen, field->input);
}

static void
choose_event (GtkWidget *button, const Field *field)
{
  cal_pick_event (GTK_ENTRY (field->input), field->option == CAL_OPTION_METRICS);
}

static void
add_icon_button (Field *field, const char *icon, const char *name, GCallback clicked)
{
  GtkWidget *button = cal_flat_button_new (icon, name);

  g_object_set (button, "relief", GTK_RELIEF_NORMAL, "valign", GTK_ALIGN_FILL, NULL);
  g_signal_connect (button, "clicked", clicked, field);
  gtk_container_add (GTK_CONTAINER (gtk_widget_get_parent (field->input)), button);
}

static void
add_chooser (Field *field, const char *title)
{
  g_autofree char *name = g_strdup_printf (_ ("Choose %s"), title);

  add_icon_button (field, "document-open-symbolic", name, G_CALLBACK (choose_path));
}

static void
flag_toggled (GtkToggleButton *button, const Field *field)
{
  gboolean active = gtk_toggle_button_get_active (button);
  const char *value = active ? "true" : "false";

  /* A value such as a period stays while the flag is on. */
  const char *old = cal_form_get (field->form, field->key);
  if (active && *old && !g_str_equal (old, "false"))
    return;
  cal_form_set (field->form, field->key, active == default_flag (field) ? "" : value);
}

static GtkWidget *
new_choice (CalForm *form, const CalOption *option)
{
  GtkComboBoxText *choice = GTK_COMBO_BOX_TEXT (gtk_combo_box_text_new ());

  gtk_combo_box_text_append (choice, "", _ ("Default"));
  for (guint i = 0; option->choices[i]; i++)
    gtk_combo_box_text_append (choice, option->choices[i], option->choices[i]);
  cal_form_bind (form, option->name, GTK_WIDGET (choice));
  return GTK_WIDGET (choice);
}

static char *
placeholder_of (const CalOption *option)
{
  g_autofree char *here = g_get_current_dir ();

  if (option == &cal_options[CAL_OPTION_DIRECTORY])
    return cal_display_path (here);
  if (option->type == CAL_VALUE_LIST)
    return g_strdup_printf ("%s …", option->value_name);
  return g_strdup (_ ("Optional"));
}

static void
add_option (GtkGrid *grid, CalForm *form, const CalOption *option)
{
  const char *title = _ (option->label), *help = _ (option->help);
  g_autofree char *placeholder = placeholder_of (option);
  Field *field;

  if (option->type == CAL_VALUE_FLAG) {
    field
        = add_field (grid, form, option->name, gtk_check_button_new_with_label (title), NULL, help);
    g_signal_connect (field->input, "toggled", G_CALLBACK (flag_toggled), field);
    return;
  }
  field = add_field (grid, form, option->name,
                     option->type == CAL_VALUE_CHOICE ? new_choice (form, option)
                                                      : new_entry (form, option->name, placeholder),
                     title, help);
  if (option->type == CAL_VALUE_PATH)
    add_chooser (field, title);
  if (field->option == CAL_OPTION_METRICS || field->option == CAL_OPTION_EVENT)
    add_icon_button (field, "edit-find-symbolic",
                     field->option == CAL_OPTION_EVENT ? _ ("Choose an Event to Sample")
                                                       : _ ("Choose What to Count"),
                     G_CALLBACK (choose_event));
}

static void
add_options (GtkGrid *grid, CalForm *form, CalOptionGroup group)
{
  for (CalOptionId id = 0; id < CAL_N_OPTIONS; id++)
    if (cal_options[id].group & group && cal_form_has_option (&cal_options[id]))
      add_option (grid, form, &cal_options[id]);
}

void
cal_add_target_fields (GtkGrid *grid, CalForm *form)
{
  int row = next_row (grid);
  Field *program = add_field (grid, form, CAL_FIELD_PROGRAM,
                              new_entry (form, CAL_FIELD_PROGRAM, _ ("Required")), _ ("Program"),
                              _ ("A path, or a name to look for on PATH"));
  g_autofree char *marked
      = g_markup_printf_escaped ("%s <span foreground='#e01b24'>*</span>", _ ("Program"));

  gtk_label_set_markup (GTK_LABEL (gtk_grid_get_child_at (grid, 0, row)), marked);
  add_chooser (program, _ ("Program"));
  add_field (grid, form, CAL_FIELD_ARGUMENTS, new_entry (form, CAL_FIELD_ARGUMENTS, NULL),
             _ ("Arguments"), _ ("As in a shell: quotes, patterns, < and > all work"));
  add_options (grid, form, CAL_GROUP_TARGET);
  add_options (grid, form, CAL_GROUP_RESULT | CAL_GROUP_REPEAT);
  add_options (grid, form, CAL_GROUP_HOST);
}

void
cal_add_measurement_fields (GtkGrid *grid, CalForm *form)
{
  add_field (grid, form, CAL_FIELD_MEASUREMENT, cal_form_measurement_chooser (form),
             _ ("Measurement"), NULL);

  GtkWidget *outlook = cal_paragraph_new (NULL, "caption");
  g_object_set (outlook, "max-width-chars", FIELD_CHARS, "no-show-all", TRUE, NULL);
  g_object_set_data (G_OBJECT (outlook), "cal-form", form);
  gtk_grid_attach (grid, outlook, 1, next_row (grid), 1, 1);
  update_outlook (outlook);
  g_signal_connect_object (form, "changed", G_CALLBACK (update_outlook), outlook,
                           G_CONNECT_SWAPPED);
  add_options (grid, form, CAL_GROUP_MEASURE | CAL_GROUP_SEARCH);
}

static void
add_button (GtkWidget *beside, const char *label, const char *action, const char *help)
{
  gtk_container_add (GTK_CONTAINER (gtk_widget_get_parent (beside)),
                     g_object_new (GTK_TYPE_BUTTON, "visible", TRUE, "label", label, "action-name",
                                   action, "tooltip-text", help, NULL));
}

void
cal_add_scope_fields (GtkGrid *grid, CalForm *form)
{
  add_options (grid, form, CAL_GROUP_SCOPE);
}

void
cal_add_pairs_fields (GtkGrid *grid, CalForm *form)
{
  GtkWidget *base
      = g_object_new (GTK_TYPE_ENTRY, "width-chars", 8, "placeholder-text", "./app-old", NULL);

  cal_form_bind (form, CAL_FIELD_BASE, base);
  add_field (grid, form, CAL_FIELD_BASE, base, _ ("Base command"),
             _ ("What Measure in Pairs compares the program with"));
  add_button (base, _ ("Baseline"), "win.use-baseline",
              _ ("Use the kept copy of the baseline’s program"));
  add_options (grid, form, CAL_GROUP_PAIRS);
}

gboolean
cal_focus_first_field (GtkGrid *grid)
{
  g_autoptr (GList) line
      = gtk_container_get_children (GTK_CONTAINER (gtk_grid_get_child_at (grid, 1, 0)));

  return gtk_widget_child_focus (line->data, GTK_DIR_TAB_FORWARD);
}
