#include "collect/counters/events.h"
#include "collect/counters/reference.h"
#include "command.h"
#include "model/error.h"

#include <glib/gi18n.h>

CalTable *
cal_invocation_look_up (const CalInvocation *self, GError **error)
{
  const char *keyword = cal_settings_text (self->settings, CAL_OPTION_INFO_COUNTER);
  const char *subject = cal_settings_text (self->settings, CAL_OPTION_INFO_REPORT);
  g_autofree char *operands = g_strjoinv (" ", self->operands);
  const char *words = subject ? subject : keyword ? keyword : operands;
  gboolean wants_all = g_ascii_strcasecmp (words, "all") == 0;
  g_autoptr (CalTable) table = keyword ? NULL : cal_reference_explain (words);

  if (table)
    return g_steal_pointer (&table);
  table = cal_reference_search (wants_all ? NULL : words);
  if (table->n_rows == 0) {
    g_autofree char *hint = cal_event_suggest (words);

    cal_fail (error, CAL_ERROR_NOT_FOUND, _ ("No measurement, set or event matches “%s”. %s"),
              words, hint);
    return NULL;
  }
  if (table->n_rows > 1 && !cal_settings_flag (self->settings, CAL_OPTION_INFO_DETAILS))
    table->columns[cal_table_find_column (table, "definition", NULL)].audience
        = CAL_AUDIENCE_SCRIPTS;
  return g_steal_pointer (&table);
}
