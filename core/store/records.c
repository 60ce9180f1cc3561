#include "store/records.h"

#include "model/error.h"
#include "store/run-lock.h"

#include <glib/gi18n.h>

#define FIELD(type, member, kind, ...)                                                             \
  {                                                                                                \
#member, CAL_FIELD_##kind, offsetof(type, member), __VA_ARGS__                                 \
  }

static const CalField info_fields[] = {
  FIELD (CalRunInfo, id, NUMBER),         FIELD (CalRunInfo, group_id, NUMBER),
  FIELD (CalRunInfo, uuid, NAME),         FIELD (CalRunInfo, name, TEXT),
  FIELD (CalRunInfo, measurement, TEXT),  FIELD (CalRunInfo, status, ENUM, cal_run_status_names),
  FIELD (CalRunInfo, started, NUMBER),    FIELD (CalRunInfo, wall, NUMBER),
  FIELD (CalRunInfo, user, NUMBER),       FIELD (CalRunInfo, system, NUMBER),
  FIELD (CalRunInfo, exit_code, NUMBER),  FIELD (CalRunInfo, exit_signal, NUMBER),
  FIELD (CalRunInfo, samples, NUMBER),    FIELD (CalRunInfo, lost, NUMBER),
  FIELD (CalRunInfo, truncated, NUMBER),  FIELD (CalRunInfo, command, TEXT),
  FIELD (CalRunInfo, directory, TEXT),    FIELD (CalRunInfo, specification, TEXT),
  FIELD (CalRunInfo, host, TEXT),         FIELD (CalRunInfo, kernel, TEXT),
  FIELD (CalRunInfo, architecture, TEXT), FIELD (CalRunInfo, processor, TEXT),
  FIELD (CalRunInfo, cpus, NUMBER),       FIELD (CalRunInfo, other_work, NUMBER),
  FIELD (CalRunInfo, git_commit, TEXT),   FIELD (CalRunInfo, pair, TEXT),
  FIELD (CalRunInfo, merged, NUMBER),     FIELD (CalRunInfo, turns, NUMBER),
  FIELD (CalRunInfo, note, TEXT),         FIELD (CalRunInfo, folder, TEXT),
  FIELD (CalRunInfo, baseline, NUMBER),   FIELD (CalRunInfo, version, TEXT),
  FIELD (CalRunInfo, rank, NUMBER),       { NULL },
};

static const CalField metric_fields[] = {
  FIELD (CalMetric, name, NAME),
  FIELD (CalMetric, unit, ENUM, cal_unit_names),
  FIELD (CalMetric, source, ENUM, cal_metric_source_names),
  FIELD (CalMetric, period, NUMBER),
  FIELD (CalMetric, part_of, ID),
  FIELD (CalMetric, callers, ENUM, cal_callers_names),
  FIELD (CalMetric, merged, NUMBER),
  { NULL },
};

static const CalField process_fields[] = {
  FIELD (CalProcess, pid, NUMBER),         FIELD (CalProcess, ppid, NUMBER),
  FIELD (CalProcess, parent, ID),          FIELD (CalProcess, origin, ENUM, cal_origin_names),
  FIELD (CalProcess, name, NAME),          FIELD (CalProcess, executable, TEXT),
  FIELD (CalProcess, command, TEXT),       FIELD (CalProcess, start, NUMBER),
  FIELD (CalProcess, end, NUMBER),         FIELD (CalProcess, exit_code, NUMBER),
  FIELD (CalProcess, exit_signal, NUMBER), FIELD (CalProcess, rank, NUMBER),
  FIELD (CalProcess, host, TEXT),          { NULL },
};

static const CalField thread_fields[] = {
  FIELD (CalThread, tid, NUMBER),   FIELD (CalThread, process, ID), FIELD (CalThread, name, NAME),
  FIELD (CalThread, start, NUMBER), FIELD (CalThread, end, NUMBER), { NULL },
};

static const CalField module_fields[] = {
  FIELD (CalModule, kind, ENUM, cal_module_kind_names),
  FIELD (CalModule, name, NAME),
  FIELD (CalModule, path, TEXT),
  FIELD (CalModule, build_id, TEXT),
  FIELD (CalModule, modified, NUMBER),
  { NULL },
};

static const CalField diagnostic_fields[] = {
  FIELD (CalDiagnostic, code, NAME),
  FIELD (CalDiagnostic, severity, ENUM, cal_severity_names),
  FIELD (CalDiagnostic, message, NAME),
  FIELD (CalDiagnostic, remedy, TEXT),
  { NULL },
};

static const CalField object_fields[] = {
  FIELD (CalObject, kind, ENUM, cal_object_kind_names),
  FIELD (CalObject, name, TEXT),
  { NULL },
};

static const CalField figure_fields[] = {
  FIELD (CalFigure, section, NAME),
  FIELD (CalFigure, name, NAME),
  FIELD (CalFigure, title, NAME),
  FIELD (CalFigure, unit, ENUM, cal_unit_names),
  FIELD (CalFigure, source, ENUM, cal_metric_source_names),
  FIELD (CalFigure, value, NUMBER),
  FIELD (CalFigure, count, NUMBER),
  FIELD (CalFigure, is_level, NUMBER),
  FIELD (CalFigure, reason, TEXT),
  FIELD (CalFigure, scaled_from, NUMBER),
  { NULL },
};

static const CalField gauge_fields[] = {
  FIELD (CalGauge, name, NAME),
  FIELD (CalGauge, title, NAME),
  FIELD (CalGauge, unit, ENUM, cal_unit_names),
  FIELD (CalGauge, source, ENUM, cal_metric_source_names),
  { NULL },
};

static const CalField source_fields[] = {
  FIELD (CalSourceSnapshot, file, ID),
  FIELD (CalSourceSnapshot, state, ENUM, cal_source_state_names),
  { "blob", CAL_FIELD_BLOB, offsetof (CalSourceSnapshot, text) },
  { NULL },
};

static const CalField code_fields[] = {
  FIELD (CalCodeSnapshot, module, ID),
  FIELD (CalCodeSnapshot, address, NUMBER),
  FIELD (CalCodeSnapshot, size, NUMBER),
  { "blob", CAL_FIELD_BLOB, offsetof (CalCodeSnapshot, code) },
  { NULL },
};

const CalRecordType cal_info_record = { "runs", info_fields };

const CalRecordType cal_run_records[] = {
  { "metrics", metric_fields, offsetof (CalRun, metrics) },
  { "processes", process_fields, offsetof (CalRun, processes) },
  { "threads", thread_fields, offsetof (CalRun, threads) },
  { "modules", module_fields, offsetof (CalRun, modules) },
  { "diagnostics", diagnostic_fields, offsetof (CalRun, diagnostics) },
  { "objects", object_fields, offsetof (CalRun, objects) },
  { "figures", figure_fields, offsetof (CalRun, figures) },
  { "gauges", gauge_fields, offsetof (CalRun, gauges) },
};

const CalRecordType cal_snapshot_records[] = {
  { "sources", source_fields, offsetof (CalNames, sources) },
  { "code", code_fields, offsetof (CalNames, code) },
};

#define MEMBER(type, record) G_STRUCT_MEMBER (type, record, field->offset)

gboolean
cal_record_update (const CalRecordType *type, gpointer copy, gconstpointer record)
{
  gboolean changed = FALSE;

  for (const CalField *field = type->fields; field->column; field++) {
    if (field->type == CAL_FIELD_NUMBER) {
      changed |= MEMBER (gint64, copy) != MEMBER (gint64, record);
      MEMBER (gint64, copy) = MEMBER (gint64, record);
    } else if (field->type == CAL_FIELD_ID || field->type == CAL_FIELD_ENUM) {
      changed |= MEMBER (guint32, copy) != MEMBER (guint32, record);
      MEMBER (guint32, copy) = MEMBER (guint32, record);
    } else if (g_strcmp0 (MEMBER (char *, copy), MEMBER (char *, record)) != 0) {
      changed = TRUE;
      cal_set_text (&MEMBER (char *, copy), MEMBER (char *, record));
    }
  }
  return changed;
}

/* PATTERN for each field, with the name of its column for each %, and commas between. */
static char *
list_columns (const CalRecordType *type, const char *pattern)
{
  GString *list = g_string_new (NULL);

  for (const CalField *field = type->fields; field->column; field++) {
    g_string_append_printf (list, "%s%s", list->len ? ", " : "", pattern);
    g_string_replace (list, "%", field->column, 0);
  }
  return g_string_free (list, FALSE);
}

static gboolean
run_and_reset (CalProject *project, sqlite3_stmt *statement, GError **error)
{
  gboolean failed = FALSE;

  cal_database_next (project, statement, &failed, error);
  sqlite3_reset (statement);
  return !failed;
}

static gboolean
write_record (CalProject *project, sqlite3_stmt *statement, const CalRecordType *type,
              gconstpointer record, GError **error)
{
  int index = 1;

  for (const CalField *field = type->fields; field->column; field++, index++) {
    const char *text = NULL;

    if (field->type == CAL_FIELD_NUMBER && MEMBER (gint64, record) != CAL_ABSENT) {
      sqlite3_bind_int64 (statement, index, MEMBER (gint64, record));
      continue;
    }
    if (field->type == CAL_FIELD_ID && MEMBER (CalId, record) != CAL_NONE) {
      sqlite3_bind_int64 (statement, index, MEMBER (CalId, record));
      continue;
    }
    if (field->type == CAL_FIELD_TEXT || field->type == CAL_FIELD_NAME) {
      text = MEMBER (char *, record);
    } else if (field->type == CAL_FIELD_ENUM) {
      text = field->names[MEMBER (guint32, record)];
    } else if (field->type == CAL_FIELD_BLOB && MEMBER (CalBlob *, record)) {
      const CalBlob *blob = MEMBER (CalBlob *, record);

      text = blob->hash;
      if (!run_and_reset (project,
                          cal_database_kept (project, error,
                                             "INSERT OR IGNORE INTO blobs VALUES (?, ?)", "sb",
                                             blob->hash, blob->packed),
                          error))
        return FALSE;
    }
    sqlite3_bind_text (statement, index, text, -1, SQLITE_STATIC);
  }
  return run_and_reset (project, statement, error);
}

gboolean
cal_records_write (CalProject *project, const CalRecordType *type, gint64 run_id,
                   const GArray *array, const GArray *rows, GError **error)
{
  if (rows->len == 0)
    return TRUE;

  g_autofree char *columns = list_columns (type, "\"%\"");
  g_autofree char *values = list_columns (type, "?");
  g_autofree char *sql = g_strdup_printf ("REPLACE INTO %s (%s, run, id) VALUES (%s, ?, ?)",
                                          type->table, columns, values);
  g_autoptr (sqlite3_stmt) statement = cal_database_prepare (project, error, sql, "");
  gsize size = g_array_get_element_size ((GArray *)array);

  for (guint i = 0; statement && i < rows->len; i++) {
    guint row = g_array_index (rows, guint, i);
    int last = sqlite3_bind_parameter_count (statement);

    sqlite3_bind_int64 (statement, last - 1, run_id);
    sqlite3_bind_int64 (statement, last, row);
    if (!write_record (project, statement, type, array->data + row * size, error))
      return FALSE;
  }
  return statement != NULL;
}

gboolean
cal_info_write (CalProject *project, CalRunInfo *info, GError **error)
{
  g_autofree char *columns = list_columns (&cal_info_record, "\"%\"");
  g_autofree char *values = list_columns (&cal_info_record, "?");
  g_autofree char *sql = g_strdup_printf ("REPLACE INTO runs (%s) VALUES (%s)", columns, values);
  g_autoptr (sqlite3_stmt) statement = cal_database_prepare (project, error, sql, "");

  if (!statement || !write_record (project, statement, &cal_info_record, info, error))
    return FALSE;
  info->id = sqlite3_last_insert_rowid (project->db);
  if (info->group_id != CAL_ABSENT)
    return TRUE;
  info->group_id = info->id;
  return cal_database_run (project, error, "UPDATE runs SET group_id = id WHERE id = ?", "i",
                           info->id);
}

static gboolean
read_blob (CalProject *project, const char *hash, CalBlob **blob, GError **error)
{
  sqlite3_stmt *statement
      = cal_database_kept (project, error, "SELECT data FROM blobs WHERE hash = ?", "s", hash);
  gboolean failed = FALSE;
  g_autoptr (GBytes) packed = cal_database_next (project, statement, &failed, error)
                                  ? cal_database_bytes (statement, 0)
                                  : NULL;

  sqlite3_reset (statement);
  if (!packed)
    return !failed && cal_database_damaged (project, _ ("a snapshot is missing"), error);
  *blob = cal_blob_new_packed (hash, packed);
  return TRUE;
}

static gboolean
read_record (CalProject *project, sqlite3_stmt *statement, const CalRecordType *type,
             gpointer record, GError **error)
{
  int index = 0;

  for (const CalField *field = type->fields; field->column; field++, index++) {
    gboolean is_null = sqlite3_column_type (statement, index) == SQLITE_NULL;

    if (field->type == CAL_FIELD_NUMBER) {
      MEMBER (gint64, record) = is_null ? CAL_ABSENT : sqlite3_column_int64 (statement, index);
      continue;
    }
    if (field->type == CAL_FIELD_ID) {
      MEMBER (CalId, record) = is_null ? CAL_NONE : sqlite3_column_int64 (statement, index);
      continue;
    }

    const char *text = (const char *)sqlite3_column_text (statement, index);
    if (field->type == CAL_FIELD_ENUM) {
      guint32 value = 0;

      while (field->names[value] && g_strcmp0 (field->names[value], text) != 0)
        value++;
      if (!field->names[value])
        return cal_database_damaged (project, field->column, error);
      MEMBER (guint32, record) = value;
    } else if (field->type == CAL_FIELD_BLOB) {
      if (text && !read_blob (project, text, &MEMBER (CalBlob *, record), error))
        return FALSE;
    } else {
      cal_set_text (&MEMBER (char *, record), !text && field->type == CAL_FIELD_NAME ? "" : text);
    }
  }
  return TRUE;
}

gboolean
cal_check_row_id (CalProject *project, sqlite3_stmt *statement, guint expected, GError **error)
{
  return sqlite3_column_int64 (statement, sqlite3_column_count (statement) - 1) == expected
         || cal_database_damaged (project, _ ("a part of a run is missing"), error);
}

gboolean
cal_records_read (CalProject *project, const CalRecordType *type, gint64 run_id, GArray *array,
                  GError **error)
{
  g_autofree char *columns = list_columns (type, "\"%\"");
  g_autofree char *sql
      = g_strdup_printf ("SELECT %s, id FROM %s WHERE run = ? ORDER BY id", columns, type->table);
  g_autoptr (sqlite3_stmt) statement = cal_database_prepare (project, error, sql, "i", run_id);
  gsize size = g_array_get_element_size (array);
  gboolean failed = FALSE;

  while (cal_database_next (project, statement, &failed, error)) {
    g_array_set_size (array, array->len + 1);
    failed
        = !cal_check_row_id (project, statement, array->len - 1, error)
          || !read_record (project, statement, type, array->data + (array->len - 1) * size, error);
  }
  return !failed;
}

GPtrArray *
cal_infos_read (CalProject *project, gint64 run_id, GError **error)
{
  g_autofree char *columns = list_columns (&cal_info_record, "\"%\"");
  g_autofree char *sql = g_strdup_printf ("SELECT %s FROM runs WHERE id %s ? ORDER BY id", columns,
                                          run_id == CAL_ABSENT ? "IS NOT" : "=");
  g_autoptr (sqlite3_stmt) statement = cal_database_prepare (project, error, sql, "i", run_id);
  g_autoptr (GPtrArray) infos = g_ptr_array_new_with_free_func ((GDestroyNotify)cal_run_info_free);
  gboolean failed = FALSE;

  while (cal_database_next (project, statement, &failed, error)) {
    CalRunInfo *info = cal_run_info_new ();

    g_ptr_array_add (infos, info);
    failed = !read_record (project, statement, &cal_info_record, info, error);
    /* The open statement keeps writers out, so the run cannot finish between the two looks. */
    if (info->status == CAL_RUN_RUNNING && !cal_lock_file_is_held (project->lock_file, info->id))
      info->status = CAL_RUN_INTERRUPTED;
  }
  return failed ? NULL : g_steal_pointer (&infos);
}

CalRunInfo *
cal_info_read (CalProject *project, gint64 run_id, GError **error)
{
  g_autoptr (GPtrArray) infos = cal_infos_read (project, run_id, error);

  if (infos && infos->len == 1)
    return g_ptr_array_steal_index (infos, 0);
  if (infos)
    cal_fail (error, CAL_ERROR_NOT_FOUND, _ ("The project “%s” has no run %ld"), project->path,
              (long)run_id);
  return NULL;
}
