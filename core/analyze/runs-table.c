#include "analyze/facts.h"

#include <glib/gi18n.h>

#define FOR_ALL(member, title, type, ...)                                                          \
  {                                                                                                \
    offsetof (CalRunInfo, member),                                                                 \
    {                                                                                              \
#member, title, CAL_COLUMN_##type, __VA_ARGS__                                               \
    }                                                                                              \
  }
#define FOR_SCRIPTS(member, type, ...)                                                             \
  FOR_ALL (member, #member, type, .audience = CAL_AUDIENCE_SCRIPTS, __VA_ARGS__)

static const struct {
  gsize offset;
  CalColumn column;
} columns[] = {
  FOR_ALL (id, N_ ("Run"), INTEGER),
  FOR_ALL (group_id, N_ ("Group"), INTEGER),
  FOR_ALL (name, N_ ("Name"), TEXT),
  FOR_ALL (measurement, N_ ("Measurement"), TEXT),
  FOR_ALL (status, N_ ("Status"), TEXT),
  FOR_ALL (started, N_ ("Started"), DATE),
  FOR_ALL (wall, N_ ("Wall time"), QUANTITY, .unit = CAL_UNIT_NANOSECONDS),
  FOR_SCRIPTS (user, QUANTITY),
  FOR_SCRIPTS (system, QUANTITY),
  FOR_SCRIPTS (exit_code, INTEGER),
  FOR_SCRIPTS (exit_signal, INTEGER),
  FOR_ALL (samples, N_ ("Samples"), QUANTITY),
  FOR_SCRIPTS (lost, QUANTITY),
  FOR_SCRIPTS (truncated, QUANTITY),
  FOR_ALL (command, N_ ("Command"), TEXT),
  FOR_SCRIPTS (directory, TEXT),
  FOR_SCRIPTS (host, TEXT),
  FOR_SCRIPTS (rank, INTEGER),
  FOR_SCRIPTS (kernel, TEXT),
  FOR_SCRIPTS (architecture, TEXT),
  FOR_SCRIPTS (processor, TEXT),
  FOR_SCRIPTS (cpus, INTEGER),
  FOR_SCRIPTS (other_work, QUANTITY),
  FOR_SCRIPTS (git_commit, TEXT),
  FOR_SCRIPTS (merged, INTEGER),
  FOR_SCRIPTS (baseline, INTEGER),
  FOR_ALL (folder, N_ ("Folder"), TEXT),
  FOR_ALL (note, N_ ("Note"), TEXT),
  FOR_SCRIPTS (uuid, TEXT),
};

CalTable *
cal_runs_table (GPtrArray *infos)
{
  CalTable *table = cal_table_new (NULL, "runs", _ ("Runs"));

  for (guint row = 0; row < infos->len; row++)
    cal_table_add_row (table, CAL_KEY (CAL_LEVEL_RUN, ((CalRunInfo *)infos->pdata[row])->id));
  for (guint i = 0; i < G_N_ELEMENTS (columns); i++) {
    CalColumn column = columns[i].column;

    column.title = _ (column.title);
    cal_table_add_column (table, column);
    for (guint row = 0; row < infos->len; row++) {
      const CalRunInfo *info = infos->pdata[row];
      CalCell *cell = cal_table_cell (table, row, i);

      if (columns[i].offset == offsetof (CalRunInfo, status))
        cell->text = cal_run_status_names[info->status];
      else if (cal_column_is_text (&column))
        cell->text = cal_table_keep (table, G_STRUCT_MEMBER (char *, info, columns[i].offset));
      else
        cell->number = G_STRUCT_MEMBER (gint64, info, columns[i].offset);
    }
  }
  return table;
}
