#include "analyze/source-pane.h"

#include "analyze/advice.h"
#include "analyze/editor.h"
#include "analyze/listing.h"
#include "analyze/source-text.h"
#include "settings.h"
#include "widgets/code-gutter.h"
#include "widgets/code-view.h"
#include "widgets/empty-state.h"
#include "widgets/support.h"

#include <glib/gi18n.h>

/* Source or disassembly, with what goes around it. */
typedef struct {
  GtkWidget *box;
  CalCodeView *view;
  GtkLabel *heading;
} Half;

typedef struct {
  Half source, code;
  GtkStack *stack;
  CalEmptyState *empty;
  GtkLabel *banner, *file_name;
  GtkComboBoxText *files;
  gboolean has_source, has_code;
  guint hot_row;    /* where the last jump to a hot line went */
  CalKey selection; /* that the place on show was chosen for */
  gboolean is_filling;
} Source;

typedef struct {
  CalJob base;
  CalId function, file;
  gint64 line; /* to go to, or absent */
  gboolean is_outdated;
  GArray *files;
  CalCodeText *source, *code;
} Job;

/* Where the selection is in the function's source; NULL if it is no line or instruction. */
static const CalLocation *
selected_location (const CalNames *names, const CalPlace *place)
{
  CalId id = CAL_KEY_ID (place->selection);

  if (CAL_KEY_LEVEL (place->selection) == CAL_LEVEL_LINE)
    return cal_names_location (names, id);
  if (CAL_KEY_LEVEL (place->selection) != CAL_LEVEL_INSTRUCTION)
    return NULL;
  for (id = g_array_index (names->frame_locations, CalId, id); id != CAL_NONE;
       id = cal_names_location (names, id)->inlined_into)
    if (cal_names_location (names, id)->function == place->function)
      return cal_names_location (names, id);
  return NULL;
}

static CalCodeText *
keep_code (Job *job, CalCodeText *code)
{
  return cal_job_keep (job, code, (GDestroyNotify)cal_code_text_unref);
}

static void
compute (gpointer data)
{
  Job *job = data;
  CalView *view = job->base.view;
  const CalNames *names = cal_view_run (view)->names;

  if (job->function != CAL_NONE) {
    /* A line may be chosen though it has no cost, as on the stack of a lock's holder. */
    CalId survivor
        = job->line != CAL_ABSENT || cal_findings_has_cost (job->base.findings, job->function, NULL)
              ? job->function
              : cal_findings_function_or_hottest (job->base.findings, job->function,
                                                  job->base.metric);

    /* The analysis is about to select the survivor. */
    job->is_outdated = survivor != job->function && survivor != CAL_NONE;
    if (survivor != job->function)
      return;
    job->files = cal_job_keep (job, cal_view_function_files (view, job->function),
                               (GDestroyNotify)g_array_unref);
    if (job->file == CAL_NONE && job->files->len > 0)
      job->file = g_array_index (job->files, CalId, 0);
  }

  /* Coverage says nothing of instructions. */
  if (job->function != CAL_NONE
      && (job->file == CAL_NONE || job->base.metric->callers != CAL_CALLERS_REACHED)) {
    g_autoptr (CalTable) code = cal_view_disassembly (view, job->function, job->file);

    job->code = keep_code (job, cal_code_text_new_disassembly (code, job->base.metric));
  }
  if (job->file != CAL_NONE) {
    g_autoptr (CalTable) source = cal_view_source (view, job->file, job->function);

    job->source = keep_code (job, cal_code_text_new_source (source, job->base.metric,
                                                            cal_names_file (names, job->file)));
  }
}

/* Moves one half to the current line of the other. */
static void
follow (const Half *leader, const Half *follower)
{
  guint row = cal_code_view_row (leader->view);
  const CalCodeText *code = cal_code_view_code (follower->view);

  if (row != CAL_NONE && code)
    cal_code_view_go_to (
        follower->view,
        cal_code_text_find (
            code, 0, cal_code_text_row (cal_code_view_code (leader->view), row)->source_line));
}

static guint
hottest_row (const CalCodeText *code)
{
  guint best = CAL_NONE;

  if (code->ranking->len > 0)
    return g_array_index (code->ranking, guint, 0);
  for (guint row = 0; row < code->rows->len; row++)
    if (cal_code_text_row (code, row)->self == code->greatest_self)
      best = row;
  return best;
}

static void
go_to_place (Source *self, const Job *job)
{
  CalKey selection = job->base.place.selection;
  gboolean is_instruction = CAL_KEY_LEVEL (selection) == CAL_LEVEL_INSTRUCTION;

  if (self->has_code && (is_instruction || !self->has_source)) {
    guint row = selection ? cal_code_text_find (job->code, selection, CAL_ABSENT) : CAL_NONE;

    cal_code_view_go_to (self->code.view, row == CAL_NONE ? hottest_row (job->code) : row);
    if (self->has_source)
      follow (&self->code, &self->source);
  } else if (self->has_source) {
    guint row = cal_code_text_find (job->source, 0, job->line);

    cal_code_view_go_to (self->source.view, row == CAL_NONE ? hottest_row (job->source) : row);
    if (self->has_code)
      follow (&self->source, &self->code);

    if (self->has_code && cal_code_view_row (self->code.view) == CAL_NONE)
      cal_code_view_go_to (self->code.view, hottest_row (job->code));
  }
}

static void
show_halves (CalPane *pane)
{
  Source *self = pane->own;
  gboolean wants_code = g_settings_get_boolean (cal_gui_settings (), "show-disassembly");

  gtk_widget_set_visible (self->source.box, self->has_source);
  gtk_widget_set_visible (self->code.box, self->has_code && (wants_code || !self->has_source));
}

static gboolean
fill_half (Half *half, CalCodeText *code)
{
  if (!code || code->rows->len == 0)
    return FALSE;

  g_autofree char *heading = cal_code_gutter_heading (code);
  gtk_label_set_text (half->heading, heading);
  cal_code_view_set_code (half->view, code);
  return TRUE;
}

static void
show_files (Source *self, const Job *job, const CalNames *names)
{
  g_autofree char *current = g_strdup_printf ("%u", job->file);
  const char *path = job->source ? job->source->path : "";
  g_autofree char *name = g_path_get_basename (path);
  gboolean has_choice = job->files && job->files->len > 1;

  self->is_filling = TRUE;
  gtk_combo_box_text_remove_all (self->files);
  for (guint i = 0; has_choice && i < job->files->len; i++) {
    CalId file = g_array_index (job->files, CalId, i);
    g_autofree char *id = g_strdup_printf ("%u", file);
    g_autofree char *title = g_path_get_basename (cal_names_file (names, file));

    gtk_combo_box_text_append (self->files, id, title);
  }
  gtk_combo_box_set_active_id (GTK_COMBO_BOX (self->files), current);
  self->is_filling = FALSE;
  g_object_set (self->files, "visible", has_choice, "tooltip-text", path, NULL);
  g_object_set (self->file_name, "visible", !has_choice, "tooltip-text", path, "label", name, NULL);
}

/* Says why something is missing or may mislead: in a banner, or in place of the code. */
static void
show_notes (CalPane *pane, const Job *job)
{
  Source *self = pane->own;
  gboolean has_any = self->has_source || self->has_code;
  g_autofree char *no_file
      = job->source ? NULL : cal_source_caveat (pane->analysis->run->names, CAL_NONE);
  const char *of_source = job->source ? job->source->table->note : no_file;
  const char *of_code = job->code ? job->code->table->note : NULL;
  g_autofree char *note
      = of_source ? g_strjoin (" ", of_source, of_code, NULL) : g_strdup (of_code);

  gtk_label_set_text (self->banner, note ? note : "");
  gtk_widget_set_visible (GTK_WIDGET (self->banner), note != NULL);
  gtk_stack_set_visible_child_name (self->stack, has_any ? "code" : "empty");
  if (!job->code && !job->source)
    cal_empty_state_set (self->empty, NULL, cal_pane_empty_title (pane),
                         cal_pane_empty_hint (pane));
  else if (job->function < CAL_N_PLACEHOLDERS)
    cal_empty_state_set (self->empty, NULL, _ ("Not a Function"),
                         _ ("This row stands for time or stacks that could not be placed in any "
                            "code. Select a function to see its source."));
  else
    cal_empty_state_set (self->empty, NULL, _ ("No Source or Machine Code"), note);
}

static void
show (gpointer data, gpointer owner)
{
  const Job *job = data;
  CalPane *pane = owner;
  Source *self = pane->own;

  if (job->is_outdated)
    return;
  self->has_code = job->function >= CAL_N_PLACEHOLDERS && fill_half (&self->code, job->code);
  /* Line numbers without their text are worth the room only if there is nothing else. */
  self->has_source = job->source
                     && (job->source->text->len >= job->source->rows->len || !self->has_code)
                     && fill_half (&self->source, job->source);
  show_halves (pane);
  show_files (self, job, pane->analysis->run->names);
  show_notes (pane, job);
  go_to_place (self, job);
  self->hot_row = self->has_source ? hottest_row (job->source) : CAL_NONE;
}

/* FILE, unless it is CAL_NONE, overrules the file that the selection is in. */
static void
refresh (CalPane *pane, CalId file)
{
  Source *self = pane->own;
  Job *job = cal_job_new (pane, sizeof (Job));
  const CalPlace *place = &job->base.place;
  const CalLocation *location = selected_location (pane->analysis->run->names, place);

  self->selection = place->selection;
  job->function = place->function;
  job->file = file;
  job->line = CAL_ABSENT;
  if (CAL_KEY_LEVEL (place->selection) == CAL_LEVEL_FILE
      && CAL_KEY_ID (place->selection) != CAL_NONE) {
    job->function = CAL_NONE;
    job->file = CAL_KEY_ID (place->selection);
  } else if (location && (file == CAL_NONE || file == location->file)) {
    job->file = location->file;
    job->line = location->line;
  }
  cal_pane_run (pane, CAL_JOB_MAIN, job, compute, show);
}

static void
update (CalPane *pane, CalChange changes)
{
  Source *self = pane->own;
  const CalPlace *place = &pane->analysis->place;
  gboolean is_moved
      = place->selection != self->selection && CAL_KEY_LEVEL (place->selection) >= CAL_LEVEL_FILE;

  if (is_moved || changes & (CAL_CHANGE_FIGURES | CAL_CHANGE_FUNCTION))
    refresh (pane, CAL_NONE);
}

static void
on_line_chosen (CalPane *pane)
{
  Source *self = pane->own;
  const CalCodeRow *row = cal_code_text_row (cal_code_view_code (self->source.view),
                                             cal_code_view_row (self->source.view));

  if (self->has_code)
    follow (&self->source, &self->code);
  if (!row->key)
    return;
  /* A line of another function brings up that function's instructions. */
  if (row->in_function)
    self->selection = row->key;
  cal_analysis_select (pane->analysis, row->key);
}

static void
on_instruction_chosen (CalPane *pane)
{
  Source *self = pane->own;

  if (self->has_source)
    follow (&self->code, &self->source);
}

static void
on_file_chosen (GtkComboBox *files, CalPane *pane)
{
  const char *id = gtk_combo_box_get_active_id (files);

  if (id && !((Source *)pane->own)->is_filling)
    refresh (pane, g_ascii_strtoull (id, NULL, 10));
}

void
cal_source_pane_next_hot_line (CalPane *pane)
{
  Source *self = pane->own;

  if (!self || (!self->has_source && !self->has_code))
    return;

  CalCodeView *view = self->has_source ? self->source.view : self->code.view;
  const CalCodeText *code = cal_code_view_code (view);
  guint row = hottest_row (code);

  for (guint i = 0; i + 1 < code->ranking->len; i++)
    if (g_array_index (code->ranking, guint, i) == self->hot_row
        && self->hot_row == cal_code_view_row (view))
      row = g_array_index (code->ranking, guint, i + 1);
  self->hot_row = row;
  cal_code_view_go_to (view, row);
  if (self->has_source && row != CAL_NONE)
    on_line_chosen (pane);
}

void
cal_source_pane_open_editor (CalPane *pane)
{
  Source *self = pane->own;
  const CalNames *names = pane->analysis->run->names;
  CalId id = pane->analysis->place.function;

  if (self && self->has_source && gtk_widget_get_mapped (GTK_WIDGET (pane))) {
    const CalCodeText *code = cal_code_view_code (self->source.view);
    guint row = cal_code_view_row (self->source.view);

    cal_open_in_editor (GTK_WIDGET (pane), code->path,
                        row == CAL_NONE ? 1 : cal_code_text_row (code, row)->source_line);
  } else if (id != CAL_NONE && cal_names_function (names, id)->file != CAL_NONE) {
    cal_open_in_editor (GTK_WIDGET (pane),
                        cal_names_file (names, cal_names_function (names, id)->file),
                        cal_names_function (names, id)->line);
  }
}

static void
build (CalPane *pane, GtkBuilder *builder)
{
  Source *self = pane->own;

  *self = (Source){
    .source = { CAL_OBJECT (builder, "source_box"), CAL_OBJECT (builder, "source"),
                CAL_OBJECT (builder, "source_heading") },
    .code = { CAL_OBJECT (builder, "code_box"), CAL_OBJECT (builder, "code"),
              CAL_OBJECT (builder, "code_heading") },
    .stack = CAL_OBJECT (builder, "content"),
    .empty = CAL_OBJECT (builder, "empty"),
    .banner = CAL_OBJECT (builder, "banner"),
    .file_name = CAL_OBJECT (builder, "file_name"),
    .files = CAL_OBJECT (builder, "files"),
  };
  cal_analysis_show_advice (pane->analysis, CAL_OBJECT (builder, "advice"), CAL_CARDS_REMEDIES);
  cal_code_view_set_up (self->source.view, _ ("Source"), cal_analyze_menu ("source"));
  cal_code_view_set_up (self->code.view, _ ("Disassembly"), cal_analyze_menu ("source"));
  cal_set_accessible_name (GTK_WIDGET (self->files), _ ("Source file"));
  g_signal_connect_swapped (self->source.view, "row-chosen", G_CALLBACK (on_line_chosen), pane);
  g_signal_connect_swapped (self->code.view, "row-chosen", G_CALLBACK (on_instruction_chosen),
                            pane);
  g_signal_connect (self->files, "changed", G_CALLBACK (on_file_chosen), pane);
  g_signal_connect_object (cal_gui_settings (), "changed::show-disassembly",
                           G_CALLBACK (show_halves), pane, G_CONNECT_SWAPPED);
}

const CalPaneType cal_source_pane = { CAL_ANALYZE_RESOURCE ("source.ui"),
                                      "source",
                                      sizeof (Source),
                                      build,
                                      update,
                                      .is_slow_to_build = TRUE };
