#include "analyze/commands.h"

#include "analyze/costs.h"
#include "analyze/waits.h"
#include "widgets/helpers.h"

/* Actions that add a term about the selection. */
static const struct {
  const char *name;
  CalTermKind kind;
} term_actions[] = {
  { "only-process", CAL_TERM_PROCESS },
  { "only-thread", CAL_TERM_THREAD },
  { "only-module", CAL_TERM_MODULE },
  { "focus", CAL_TERM_FOCUS },
  { "skip", CAL_TERM_SKIP },
  { "stop", CAL_TERM_STOP },
};

/* What a term of KIND would name, given the selection; CAL_NONE if it does not apply. */
static CalId
subject (const CalAnalysis *analysis, CalTermKind kind)
{
  const CalPlace *place = &analysis->place;
  CalLevel level = CAL_KEY_LEVEL (place->selection);
  CalId id = CAL_KEY_ID (place->selection);
  CalId function = level >= CAL_LEVEL_FUNCTION ? place->function : CAL_NONE;

  switch (kind) {
  case CAL_TERM_PROCESS:
    if (level == CAL_LEVEL_THREAD)
      return CAL_AT (analysis->run->threads, CalThread, id)->process;
    return level == CAL_LEVEL_PROCESS ? id : CAL_NONE;
  case CAL_TERM_THREAD:
    return level == CAL_LEVEL_THREAD ? id : CAL_NONE;
  case CAL_TERM_MODULE:
    if (function != CAL_NONE)
      return cal_names_function (analysis->run->names, function)->module;
    return level == CAL_LEVEL_MODULE ? id : CAL_NONE;
  default:
    return function;
  }
}

static void
add_term (GSimpleAction *action, GVariant *parameter, gpointer analysis)
{
  for (guint i = 0; i < G_N_ELEMENTS (term_actions); i++)
    if (g_str_equal (g_action_get_name (G_ACTION (action)), term_actions[i].name))
      cal_analysis_add_term (
          analysis, (CalTerm){ term_actions[i].kind, subject (analysis, term_actions[i].kind) });
}

static void
switch_term (CalAnalysis *analysis, CalTermKind kind, GVariant *state)
{
  if (g_variant_get_boolean (state))
    cal_analysis_add_term (analysis, (CalTerm){ kind });
  else
    cal_analysis_remove_term (analysis, &(CalTerm){ kind });
}

static void
switch_my_code (GSimpleAction *action, GVariant *state, gpointer analysis)
{
  switch_term (analysis, CAL_TERM_MY_CODE, state);
}

static void
switch_inlines (GSimpleAction *action, GVariant *state, gpointer analysis)
{
  switch_term (analysis, CAL_TERM_NO_INLINES, state);
}

static void
switch_idle (GSimpleAction *action, GVariant *state, gpointer analysis)
{
  switch_term (analysis, CAL_TERM_NO_IDLE, state);
}

static void
clear_filter (GSimpleAction *action, GVariant *parameter, gpointer analysis)
{
  cal_analysis_clear_filter (analysis);
}

static void
go_back (GSimpleAction *action, GVariant *parameter, gpointer analysis)
{
  cal_analysis_go_back (analysis);
}

static void
go_forward (GSimpleAction *action, GVariant *parameter, gpointer analysis)
{
  cal_analysis_go_forward (analysis);
}

/* Takes TEXT. */
static void
copy (char *text)
{
  gtk_clipboard_set_text (gtk_clipboard_get (GDK_SELECTION_CLIPBOARD), text, -1);
  g_free (text);
}

static void
copy_name (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  const CalAnalysis *analysis = data;

  copy (cal_key_name (analysis->run, analysis->place.selection));
}

static void
copy_filter (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  const CalAnalysis *analysis = data;
  g_auto (GStrv) arguments = cal_filter_to_arguments (analysis->filter, analysis->run);

  copy (cal_format_command ((const char *const *)arguments));
}

static void
set_state (GActionMap *actions, const char *name, gboolean state)
{
  g_simple_action_set_state (G_SIMPLE_ACTION (g_action_map_lookup_action (actions, name)),
                             g_variant_new_boolean (state));
}

static void
update (CalAnalysis *analysis, CalChange changes, GActionMap *actions)
{
  for (guint i = 0; i < G_N_ELEMENTS (term_actions); i++)
    cal_action_set_enabled (actions, term_actions[i].name,
                            subject (analysis, term_actions[i].kind) != CAL_NONE);
  cal_action_set_enabled (actions, "back", analysis->back->len > 0);
  cal_action_set_enabled (actions, "forward", analysis->forward->len > 0);
  cal_action_set_enabled (actions, "clear-filter", analysis->filter->len > 0);
  cal_action_set_enabled (actions, "copy-filter", analysis->filter->len > 0);
  cal_action_set_enabled (actions, "copy-name", analysis->place.selection != 0);
  cal_action_set_enabled (actions, "no-idle", cal_run_has_waits (analysis->run));
  set_state (actions, "no-idle", cal_filter_has (analysis->filter, CAL_TERM_NO_IDLE));
  set_state (actions, "my-code", cal_filter_has (analysis->filter, CAL_TERM_MY_CODE));
  set_state (actions, "no-inlines", cal_filter_has (analysis->filter, CAL_TERM_NO_INLINES));
}

void
cal_commands_add (GActionMap *actions, CalAnalysis *analysis)
{
  static const GActionEntry entries[] = {
    { "back", go_back },
    { "forward", go_forward },
    { "clear-filter", clear_filter },
    { "copy-filter", copy_filter },
    { "copy-name", copy_name },
    { "my-code", NULL, NULL, "false", switch_my_code },
    { "no-inlines", NULL, NULL, "false", switch_inlines },
    { "no-idle", NULL, NULL, "false", switch_idle },
  };

  g_action_map_add_action_entries (actions, entries, G_N_ELEMENTS (entries), analysis);
  for (guint i = 0; i < G_N_ELEMENTS (term_actions); i++)
    g_action_map_add_action_entries (actions, &(GActionEntry){ term_actions[i].name, add_term }, 1,
                                     analysis);
  g_signal_connect_object (analysis, "changed", G_CALLBACK (update), actions, 0);
  update (analysis, CAL_CHANGE_ALL, actions);
}
