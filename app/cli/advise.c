#include "command.h"
#include "formats/advice-report.h"

#include <glib/gi18n.h>

static void
add_selection (GArray *candidates, const CalSelection *selection, const CalInvocation *invocation)
{
  for (guint i = 0; i < selection->all->len; i++) {
    const CalRunInfo *info = selection->all->pdata[i];

    for (guint j = 0; j < selection->ids->len; j++) {
      if (info->id != g_array_index (selection->ids, gint64, j))
        continue;
      if (invocation->n_operands > 0)
        g_array_append_vals (candidates, &(CalCandidate){ selection->project, info }, 1);
      else if (j + 1 == selection->ids->len)
        cal_add_candidates (
            candidates, selection->project, selection->all,
            cal_settings_is_set (invocation->settings, CAL_OPTION_ANALYSIS_FOCUS) ? NULL : info);
    }
  }
}

static int
advise (CalInvocation *invocation, GError **error)
{
  g_autoptr (GPtrArray) selections
      = g_ptr_array_new_with_free_func ((GDestroyNotify)cal_selection_free);
  g_autoptr (GArray) candidates = g_array_new (FALSE, FALSE, sizeof (CalCandidate));

  for (int i = 0; i < MAX (invocation->n_operands, 1); i++) {
    g_autoptr (CalSelection) selection
        = cal_invocation_select (invocation, i, CAL_PROJECT_READ, error);

    if (!selection || !cal_selection_check (selection, error))
      return CAL_EXIT_ERROR;
    add_selection (candidates, selection, invocation);
    g_ptr_array_add (selections, g_steal_pointer (&selection));
  }

  g_autoptr (CalAdvisor) advisor = cal_advisor_new (invocation->settings);
  g_autoptr (GPtrArray) documents
      = g_ptr_array_new_with_free_func ((GDestroyNotify)cal_document_free);

  if (!cal_advisor_add_stored (advisor, candidates, NULL, error))
    return CAL_EXIT_ERROR;
  g_ptr_array_add (documents, cal_report_advice (advisor, cal_settings_number (invocation->settings,
                                                                               CAL_OPTION_FORMAT)));
  if (!cal_output_documents (invocation, documents, error))
    return CAL_EXIT_ERROR;
  cal_say_diagnostics (cal_advisor_notes (advisor));
  return 0;
}

const CalCommand cal_advise_command = {
  "advise",
  "[RUN…]",
  N_ ("Say what to change, and where"),
  CAL_GROUP_PROJECT | CAL_GROUP_OUTPUT | CAL_GROUP_ADVICE | CAL_GROUP_FOCUS,
  0,
  G_MAXINT,
  advise,
};
