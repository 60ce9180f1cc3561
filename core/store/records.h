#pragma once

#include "store/database.h"

/* The plain tables: how the model's structs map to rows. */

typedef enum {
  CAL_FIELD_NUMBER, /* gint64 */
  CAL_FIELD_ID,     /* CalId */
  CAL_FIELD_TEXT,   /* char *, or NULL */
  CAL_FIELD_NAME,   /* char *, never NULL */
  CAL_FIELD_ENUM,   /* stored by name */
  CAL_FIELD_BLOB,   /* CalBlob *, or NULL; the row has its hash */
} CalFieldType;

typedef struct {
  const char *column;
  CalFieldType type;
  gsize offset;
  const char *const *names; /* of an enumeration */
} CalField;

typedef struct {
  const char *table;
  const CalField *fields; /* ends with a zeroed one */
  gsize array_offset;     /* of the GArray in a CalRun, or in CalNames for snapshots */
} CalRecordType;

#define CAL_N_RUN_RECORD_TYPES 8
#define CAL_N_SNAPSHOT_RECORD_TYPES 2

extern const CalRecordType cal_info_record;
extern const CalRecordType cal_run_records[CAL_N_RUN_RECORD_TYPES];
extern const CalRecordType cal_snapshot_records[CAL_N_SNAPSHOT_RECORD_TYPES];

static inline GArray *
cal_record_array (const CalRecordType *type, gconstpointer owner)
{
  return G_STRUCT_MEMBER (GArray *, owner, type->array_offset);
}

/* Makes COPY equal to RECORD, and returns whether that changed it. */
gboolean cal_record_update (const CalRecordType *type, gpointer copy, gconstpointer record);

/* Stores the elements of ARRAY that ROWS (guint) lists. */
gboolean cal_records_write (CalProject *project, const CalRecordType *type, gint64 run_id,
                            const GArray *array, const GArray *rows, GError **error);
gboolean cal_records_read (CalProject *project, const CalRecordType *type, gint64 run_id,
                           GArray *array, GError **error);

/* Stores a run's facts. If its id is absent it gets a new one, and if its group is, that id. */
gboolean cal_info_write (CalProject *project, CalRunInfo *info, GError **error);

/* The facts of one run, or of all if RUN_ID is absent. */
GPtrArray *cal_infos_read (CalProject *project, gint64 run_id, GError **error);

/* Fails if there is no such run. */
CalRunInfo *cal_info_read (CalProject *project, gint64 run_id, GError **error);

/* A run's rows count from 0, so a gap is one that was lost. The id is STATEMENT's last column. */
gboolean cal_check_row_id (CalProject *project, sqlite3_stmt *statement, guint expected,
                           GError **error);
