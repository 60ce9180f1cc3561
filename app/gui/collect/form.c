#include "collect/form.h"

#include "collect/command-line.h"
#include "collect/pairs.h"
#include "model/units.h"
#include "settings.h"
#include "widgets/helpers.h"

#include <glib/gi18n.h>

#define KEY_OF_WIDGET "cal-field"

struct _CalForm {
  GObject parent_instance;
  GHashTable *values, *errors; /* texts by key */
  CalSpec *spec;               /* of the fields that are right */
};

G_DEFINE_TYPE (CalForm, cal_form, G_TYPE_OBJECT)

static guint changed_signal;

gboolean
cal_form_has_option (const CalOption *option)
{
  return (option->group
          & (CAL_GROUP_TARGET | CAL_GROUP_SCOPE | CAL_GROUP_HOST | CAL_GROUP_MEASURE
             | CAL_GROUP_SEARCH | CAL_GROUP_RESULT | CAL_GROUP_REPEAT | CAL_GROUP_PAIRS))
         && option->label && option != &cal_options[CAL_OPTION_MEASUREMENT];
}

const char *
cal_form_get (CalForm *self, const char *key)
{
  const char *value = g_hash_table_lookup (self->values, key);

  return value ? value : "";
}

const CalMeasurement *
cal_form_measurement (CalForm *self)
{
  return self->spec->measurement;
}

static void
store (CalForm *self, const char *key, char *value)
{
  g_hash_table_insert (self->values, g_strdup (key), value);
}

static gboolean
read_option (CalSettings *settings, CalOptionId id, const char *text, GError **error)
{
  g_auto (GStrv) words = NULL;

  if (cal_options[id].type == CAL_VALUE_PATH) {
    g_autofree char *path = cal_expand_home (text);

    return cal_settings_set (settings, id, path, error);
  }
  if (cal_options[id].type != CAL_VALUE_LIST)
    return cal_settings_set (settings, id, text, error);

  words = cal_command_words (text, error);
  for (guint i = 0; words && words[i]; i++)
    if (!cal_settings_set (settings, id, words[i], error))
      return FALSE;
  return words != NULL;
}

static void
note_error (CalForm *self, const char *key, GError **error)
{
  /* The message stands beside its field, so it need not name the option. */
  g_autofree char *prefix = *error ? g_strdup_printf ("--%s: ", key) : NULL;

  if (*error) {
    const char *message = (*error)->message;

    g_hash_table_insert (
        self->errors, (gpointer)key,
        g_strdup (message + (g_str_has_prefix (message, prefix) ? strlen (prefix) : 0)));
  }
  g_clear_error (error);
}

static void
check (CalForm *self)
{
  const CalMeasurement *measurement
      = cal_measurement_find (cal_form_get (self, CAL_FIELD_MEASUREMENT));
  GError *error = NULL;

  if (!measurement) {
    measurement = cal_measurement_find (CAL_DEFAULT_MEASUREMENT);
    store (self, CAL_FIELD_MEASUREMENT, g_strdup (measurement->name));
  }
  g_hash_table_remove_all (self->errors);
  g_clear_pointer (&self->spec, cal_spec_free);
  self->spec = cal_spec_new (measurement);

  self->spec->argv = cal_command_to_argv (cal_form_get (self, CAL_FIELD_COMMAND), &error);
  note_error (self, CAL_FIELD_ARGUMENTS, &error);
  g_strfreev (cal_command_words (cal_form_get (self, CAL_FIELD_BASE), &error));
  note_error (self, CAL_FIELD_BASE, &error);
  for (CalOptionId id = 0; id < CAL_N_OPTIONS; id++) {
    const char *text = cal_form_get (self, cal_options[id].name);

    if (cal_form_has_option (&cal_options[id]) && *text)
      read_option (self->spec->settings, id, text, &error);
    note_error (self, cal_options[id].name, &error);
  }
}

void
cal_form_set (CalForm *self, const char *key, const char *value)
{
  if (g_str_equal (cal_form_get (self, key), value))
    return;
  store (self, key, g_strdup (value));

  if (g_str_equal (key, CAL_FIELD_COMMAND)) {
    char *program, *arguments;

    cal_command_split (value, &program, &arguments);
    store (self, CAL_FIELD_PROGRAM, program);
    store (self, CAL_FIELD_ARGUMENTS, arguments);
  } else if (g_str_equal (key, CAL_FIELD_PROGRAM) || g_str_equal (key, CAL_FIELD_ARGUMENTS)) {
    store (self, CAL_FIELD_COMMAND,
           cal_command_join (cal_form_get (self, CAL_FIELD_PROGRAM),
                             cal_form_get (self, CAL_FIELD_ARGUMENTS)));
  }
  check (self);
  g_signal_emit (self, changed_signal, 0);
}

const char *
cal_form_error (CalForm *self, const char *key)
{
  gpointer message = NULL;
  GHashTableIter errors;

  if (key)
    return g_hash_table_lookup (self->errors, key);
  g_hash_table_iter_init (&errors, self->errors);
  g_hash_table_iter_next (&errors, NULL, &message);
  return message;
}

gboolean
cal_form_is_complete (CalForm *self)
{
  return *cal_form_get (self, CAL_FIELD_PROGRAM) && !cal_form_error (self, NULL)
         && self->spec->argv[0];
}

const CalSpec *
cal_form_spec (CalForm *self)
{
  return self->spec;
}

void
cal_form_set_spec (CalForm *self, const CalSpec *spec)
{
  g_autofree char *command = cal_spec_command (spec, FALSE);

  cal_form_set (self, CAL_FIELD_MEASUREMENT, spec->measurement->name);
  cal_form_set (self, CAL_FIELD_COMMAND, command);
  for (CalOptionId id = 0; id < CAL_N_OPTIONS; id++) {
    const char *const *values = cal_settings_list (spec->settings, id);
    gboolean is_default
        = g_strv_equal (values, cal_settings_list (spec->measurement->defaults, id));
    g_autofree char *text = cal_options[id].type == CAL_VALUE_LIST
                                ? cal_format_command (values)
                                : g_strjoinv (",", (GStrv)values);

    if (cal_form_has_option (&cal_options[id]))
      cal_form_set (self, cal_options[id].name, is_default ? "" : text);
  }
}

GStrv
cal_form_arguments (CalForm *self, gboolean in_pairs)
{
  g_autoptr (CalSpec) alone = cal_spec_copy (self->spec);
  const char *most_pairs = cal_form_get (self, cal_options[CAL_OPTION_MAX_PAIRS].name);

  cal_settings_unset (alone->settings, CAL_OPTION_MAX_PAIRS);
  return in_pairs ? cal_pairs_arguments (alone, cal_form_get (self, CAL_FIELD_BASE),
                                         cal_form_get (self, CAL_FIELD_COMMAND),
                                         *most_pairs ? most_pairs : NULL)
                  : cal_spec_to_arguments (alone);
}

static void
show_field (GtkWidget *widget, CalForm *self)
{
  const char *value = cal_form_get (self, g_object_get_data (G_OBJECT (widget), KEY_OF_WIDGET));

  if (GTK_IS_COMBO_BOX (widget))
    gtk_combo_box_set_active_id (GTK_COMBO_BOX (widget), value);
  else if (!g_str_equal (gtk_entry_get_text (GTK_ENTRY (widget)), value))
    gtk_entry_set_text (GTK_ENTRY (widget), value);
}

static void
read_field (GtkWidget *widget, CalForm *self)
{
  const char *value = GTK_IS_COMBO_BOX (widget)
                          ? gtk_combo_box_get_active_id (GTK_COMBO_BOX (widget))
                          : gtk_entry_get_text (GTK_ENTRY (widget));

  cal_form_set (self, g_object_get_data (G_OBJECT (widget), KEY_OF_WIDGET), value ? value : "");
}

void
cal_form_bind (CalForm *self, const char *key, GtkWidget *widget)
{
  g_object_set_data (G_OBJECT (widget), KEY_OF_WIDGET, (gpointer)key);
  show_field (widget, self);
  g_signal_connect_object (widget, "changed", G_CALLBACK (read_field), self, 0);
  g_signal_connect_object (self, "changed", G_CALLBACK (show_field), widget, G_CONNECT_SWAPPED);
}

GtkWidget *
cal_form_measurement_chooser (CalForm *self)
{
  GtkWidget *chooser = gtk_combo_box_text_new ();

  for (guint i = 0; i < cal_measurements ()->len; i++) {
    const CalMeasurement *measurement = cal_measurements ()->pdata[i];

    gtk_combo_box_text_append (GTK_COMBO_BOX_TEXT (chooser), measurement->name, measurement->title);
  }
  cal_set_accessible_name (chooser, _ ("Measurement"));
  cal_form_bind (self, CAL_FIELD_MEASUREMENT, chooser);

  /* As a grid it drops down whole; a list would run off the screen above the chosen item. */
  gtk_combo_box_set_wrap_width (GTK_COMBO_BOX (chooser), 2);

  /* The longest title must not set how narrow the window can be. */
  g_autoptr (GList) cells = gtk_cell_layout_get_cells (GTK_CELL_LAYOUT (chooser));
  g_object_set (cells->data, "ellipsize", PANGO_ELLIPSIZE_END, "width-chars", 12, NULL);
  gtk_combo_box_set_popup_fixed_width (GTK_COMBO_BOX (chooser), FALSE);
  gtk_widget_show (chooser);
  return chooser;
}

void
cal_form_remember (CalForm *self)
{
  GVariantBuilder fields;
  GHashTableIter values;
  gpointer key, value;

  g_variant_builder_init (&fields, G_VARIANT_TYPE ("a{ss}"));
  g_hash_table_iter_init (&values, self->values);
  while (g_hash_table_iter_next (&values, &key, &value))
    g_variant_builder_add (&fields, "{ss}", key, value);
  g_settings_set_value (cal_gui_settings (), "collect-form", g_variant_builder_end (&fields));
}

CalForm *
cal_form_new (void)
{
  CalForm *self = g_object_new (CAL_TYPE_FORM, NULL);
  g_autoptr (GVariantIter) fields = NULL;
  const char *key, *value;

  g_settings_get (cal_gui_settings (), "collect-form", "a{ss}", &fields);
  while (g_variant_iter_next (fields, "{&s&s}", &key, &value))
    store (self, key, g_strdup (value));
  check (self);
  return self;
}

static void
cal_form_init (CalForm *self)
{
  self->values = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->errors = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
}

static void
cal_form_finalize (GObject *object)
{
  CalForm *self = CAL_FORM (object);

  g_hash_table_unref (self->values);
  g_hash_table_unref (self->errors);
  cal_spec_free (self->spec);
  G_OBJECT_CLASS (cal_form_parent_class)->finalize (object);
}

static void
cal_form_class_init (CalFormClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = cal_form_finalize;
  changed_signal = g_signal_new ("changed", CAL_TYPE_FORM, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                 G_TYPE_NONE, 0);
}
