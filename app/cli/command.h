#pragma once

#include "collect/series.h"
#include "formats/writers.h"
#include "store/selector.h"

#include <stdio.h>

#define CAL_EXIT_GATE_TRIPPED 1
#define CAL_EXIT_ERROR 2
#define CAL_EXIT_MEASUREMENT_ERROR 125 /* every other status is the program's */

#define CAL_EXIT_LINK_ERROR 255 /* as that of ssh */

typedef struct CalCommand CalCommand;

/* A command line, parsed. */
typedef struct {
  const CalCommand *command;
  const CalMeasurement *measurement; /* if the command is one */
  CalSettings *settings;
  char **operands;
  int n_operands;
  gboolean after_dashes; /* the operands followed "--" */
} CalInvocation;

struct CalCommand {
  const char *name;
  const char *operands; /* for the usage line */
  const char *summary;  /* pass it to gettext */
  CalOptionGroup groups;
  int min_operands, max_operands;
  /* Returns the exit status; sets ERROR to have a message printed. */
  int (*run) (CalInvocation *invocation, GError **error);
};

extern const CalCommand cal_measure_command, cal_report_command, cal_query_command,
    cal_list_command, cal_info_command, cal_merge_command, cal_diff_command, cal_compare_command,
    cal_symbols_command, cal_import_command, cal_export_command, cal_advise_command;
extern const CalCommand cal_runs_commands[]; /* ends with one of no name */

/* Reads the WORDS that follow the command's name, and the files and variable that set options.
 * Chooses the measurement, if the command is one and none was named. */
gboolean cal_invocation_parse (CalInvocation *self, char **words, GError **error);
void cal_invocation_clear (CalInvocation *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CalInvocation, cal_invocation_clear)

/* Of the command or the measurement. */
const char *cal_invocation_name (const CalInvocation *self);

/* COMMANDS is a GPtrArray of CalCommand. */
void cal_print_help (const GPtrArray *commands);
void cal_print_manual (const GPtrArray *commands); /* the manual page */
void cal_print_command_help (const CalInvocation *invocation);

/* The project that -d names, or the default one. */
char *cal_invocation_project (const CalInvocation *self);

/* The runs that operand INDEX names; the latest if there is no such operand. */
CalSelection *cal_invocation_select (const CalInvocation *self, int index, CalProjectMode mode,
                                     GError **error);

/* cal_run_rename(), as the options say. */
GPtrArray *cal_invocation_rename (const CalInvocation *self, CalRun *run);

/* What `caliper info` says of the names or words that it was given. */
CalTable *cal_invocation_look_up (const CalInvocation *self, GError **error);

/* Fails if what -o names cannot be written, or is a project. */
gboolean cal_check_output (const CalInvocation *self, GError **error);

/* To the chosen file, or to standard output. */
gboolean cal_output_bytes (const CalInvocation *self, gconstpointer data, gsize size,
                           GError **error);

/* These write in the chosen format, to the chosen file or to standard output. */
gboolean cal_output_table (const CalInvocation *self, const CalTable *table, GError **error);
gboolean cal_output_documents (const CalInvocation *self, GPtrArray *documents, GError **error);
gboolean cal_output_report (const CalInvocation *self, GPtrArray *runs, GError **error);

/* The report of the mean of stored runs, unless --no-report says to give none. */
gboolean cal_output_stored (const CalInvocation *self, const char *project, const GArray *ids,
                            GError **error);

/* Whether an operand is a number, and so stands for a running process. */
gboolean cal_is_pid (const char *word);

/* The socket to the window that started this command, or -1. */
int cal_invocation_channel (const CalInvocation *self);

/* These tell the window, and the user, how a series ended. */
void cal_series_failed (const CalRunSeries *series, const GError *error);
void cal_series_finished (const CalRunSeries *series);

/* Call it last: it waits for a program that was left running in the window's Console. */
void cal_series_leave (const CalRunSeries *series);

/* The other machine that the command is for, or NULL. */
const char *cal_invocation_host (const CalInvocation *self);

/* These work through a link, and return an exit status. */
int cal_measure_remotely (CalInvocation *invocation, const CalSpec *spec, GError **error);
int cal_fetch_runs (CalInvocation *invocation, GError **error);

/* The two sessions at a link's far end. */
int cal_serve_link (void);
int cal_run_for_link (const char *folder);

/* A line on standard error, after the program's name. */
void cal_say (const char *format, ...) G_GNUC_PRINTF (1, 2);
void cal_say_diagnostics (const GArray *diagnostics);
void cal_say_stored (const char *project, const GArray *ids);

/* For --join: stores the sum of the new runs IDS and the one before them, and puts its id in IDS.
 */
gboolean cal_join_runs (const CalInvocation *invocation, const char *path, GArray *ids,
                        GError **error);
