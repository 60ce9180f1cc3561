#include "store/records.h"
#include "store/transfer.h"
#include "symbols/code.h"

#include <unistd.h>

#define PART "[^/\\s'\"]+"

/* The folders whose next part is a user's name, wherever they stand, as in -I/home/name; and the
 * home and name of whoever does the sharing. */
static GRegex *
home_pattern (void)
{
  g_autofree char *home = g_canonicalize_filename (g_get_home_dir (), "/");
  g_autofree char *own = g_regex_escape_string (home, -1);
  g_autofree char *name = g_regex_escape_string (g_get_user_name (), -1);
  g_autofree char *pattern = g_strdup_printf (
      "((?<![\\w.-])(%s|/root|(/run)?/media/" PART ")|(/var)?/(home|Users)/" PART "|(?<=/)%s)"
      "(?![\\w.-])",
      strlen (own) > 1 ? own : "(*FAIL)", getuid () != 0 ? name : "(*FAIL)");

  return g_regex_new (pattern, G_REGEX_RAW, 0, NULL);
}

static char *
hide_home (const char *text, gpointer homes)
{
  return g_regex_replace_literal (homes, text, -1, 0, "~", 0, NULL);
}

static void
hide_homes_in_record (const CalRecordType *type, gpointer record, GRegex *homes)
{
  for (const CalField *field = type->fields; field->column; field++) {
    char **text = G_STRUCT_MEMBER_P (record, field->offset);

    if ((field->type == CAL_FIELD_TEXT || field->type == CAL_FIELD_NAME) && *text) {
      g_autofree char *hidden = hide_home (*text, homes);

      cal_set_text (text, hidden);
    }
  }
}

static void
hide_homes_in_names (CalNames *names, GRegex *homes)
{
  for (guint i = 0; i < names->files->len; i++) {
    g_autofree char *path = hide_home (cal_names_file (names, i), homes);

    g_array_index (names->files, const char *, i) = g_string_chunk_insert (names->strings, path);
  }

  /* Generated code and lambdas can have a path in their name. */
  for (guint i = 0; i < names->functions->len; i++) {
    CalFunction *function = CAL_AT (names->functions, CalFunction, i);
    g_autofree char *name = hide_home (function->name, homes);

    function->name = g_string_chunk_insert (names->strings, name);
  }
  for (guint i = names->code->len; i-- > 0;) {
    CalCodeSnapshot *snapshot = CAL_AT (names->code, CalCodeSnapshot, i);
    g_autoptr (CalBlob) old = snapshot->code;

    snapshot->code = cal_code_edit_texts (old, hide_home, homes);
    if (!snapshot->code)
      g_array_remove_index (names->code, i);
  }
}

static void
omit_host (CalRun *run)
{
  CalRunInfo *info = run->info;
  char **details[]
      = { &info->host, &info->kernel, &info->processor, &info->directory, &info->specification };
  g_autoptr (GRegex) homes = home_pattern ();

  for (guint i = 0; i < G_N_ELEMENTS (details); i++)
    g_clear_pointer (details[i], g_free);
  for (guint i = 0; i < run->processes->len; i++)
    g_clear_pointer (&CAL_AT (run->processes, CalProcess, i)->host, g_free);
  hide_homes_in_record (&cal_info_record, info, homes);
  for (guint i = 0; i < CAL_N_RUN_RECORD_TYPES; i++) {
    GArray *records = cal_record_array (&cal_run_records[i], run);

    for (guint row = 0; row < records->len; row++)
      hide_homes_in_record (&cal_run_records[i],
                            records->data + row * g_array_get_element_size (records), homes);
  }
  hide_homes_in_names (run->names, homes);
}

void
cal_run_redact (CalRun *run, CalOmission omit)
{
  if (omit & CAL_OMIT_SOURCE) {
    g_array_set_size (run->names->sources, 0);
    g_array_set_size (run->names->code, 0);
  }
  if (omit & CAL_OMIT_HOST)
    omit_host (run);

  /* With less in it, it must not pass for the original when that is moved to the same project. */
  if (omit != CAL_OMIT_NOTHING) {
    g_free (run->info->uuid);
    run->info->uuid = g_uuid_string_random ();
  }
}
