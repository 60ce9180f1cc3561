#include "collect/series.h"

#include "collect/kept-build.h"
#include "model/error.h"
#include "store/edit.h"
#include "store/run-lock.h"

#include <glib/gi18n.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* For the program at the other end of a pipe to write something. */
#define PIPE_WAIT_MS 200

typedef struct {
  const CalSpec *spec;
  CalPlacement placement;
  char *git_commit;
  CalLockFile *lock; /* from the first run on, so that the project is not taken away between two */
} Side;

static void
side_clear (Side *side)
{
  g_free (side->git_commit);
  if (side->lock) {
    cal_lock_file_hold (side->lock, CAL_SERIES_LOCK, FALSE);
    cal_lock_file_close (side->lock);
  }
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Side, side_clear)

static char *
commit_at (const char *directory, const char *folder)
{
  const char *argv[] = { "git", "-C", folder, "rev-parse", "--verify", "--short=12", "HEAD", NULL };
  g_autofree char *output = NULL;

  /* There is no exit status to be had where SIGCHLD is ignored. */
  if (!g_spawn_sync (directory, (GStrv)argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL,
                     NULL, NULL, &output, NULL, NULL, NULL)
      || !*output)
    return NULL;
  return g_strstrip (g_steal_pointer (&output));
}

/* That of the checkout that holds the program, or else of the one that it runs in. */
static char *
find_commit (const CalSpec *spec)
{
  const char *directory = cal_settings_text (spec->settings, CAL_OPTION_DIRECTORY);
  g_autofree char *folder = g_path_get_dirname (spec->argv[0]);
  char *commit = commit_at (directory, folder);

  return commit || g_str_equal (folder, ".") ? commit : commit_at (directory, ".");
}

static Side
side_new (const CalSpec *spec)
{
  /* A kept build is older than the checkout that it runs in. */
  char *commit = spec->attaches || cal_is_kept_build (spec->argv[0]) ? NULL : find_commit (spec);

  return (Side){ spec, { .group_id = CAL_ABSENT, .git_commit = commit }, commit };
}

void
cal_run_series_clear (CalRunSeries *self)
{
  cal_outcome_clear (&self->last);
  for (CalSide side = 0; side < CAL_N_SIDES; side++)
    g_clear_pointer (&self->ids[side], g_array_unref);
}

typedef struct {
  off_t start;       /* where standard input stands, or -1 if it is no file */
  gboolean is_piped; /* it is a pipe, and had something in it */
} Input;

/* How many bytes wait in standard input: 0 at its end, and -1 if it is no pipe or more may come. */
static int
piped_bytes (int patience)
{
  struct stat status;
  int count;

  return fstat (STDIN_FILENO, &status) == 0
                 && (S_ISFIFO (status.st_mode) || S_ISSOCK (status.st_mode))
                 && poll (&(struct pollfd){ STDIN_FILENO, POLLIN }, 1, patience) > 0
                 && ioctl (STDIN_FILENO, FIONREAD, &count) == 0
             ? count
             : -1;
}

static Input
begin (CalRunSeries *self, gboolean has_many)
{
  for (CalSide side = 0; side < CAL_N_SIDES; side++)
    self->ids[side] = g_array_new (FALSE, FALSE, sizeof (gint64));
  return (Input){ lseek (STDIN_FILENO, 0, SEEK_CUR), has_many && piped_bytes (PIPE_WAIT_MS) > 0 };
}

/* Each run gets the same input. One that got none would have nothing to do, and seem fast. */
static gboolean
rewind_input (Input input, GError **error)
{
  if (input.start >= 0)
    lseek (STDIN_FILENO, input.start, SEEK_SET);
  return !input.is_piped || piped_bytes (0) != 0
         || cal_fail (error, CAL_ERROR_USAGE,
                      _ ("The piped input is used up, so the next run would not do the same work. "
                         "Have the program read a file, as in sh -c 'PROGRAM < FILE'."));
}

static gboolean
must_end (const CalRunSeries *self)
{
  return self->last.cut_short || self->last.rescue_cause;
}

static gboolean
collect (CalRunSeries *self, Side *side, GArray *ids, Input input, GError **error)
{
  if (!rewind_input (input, error))
    return FALSE;
  cal_outcome_clear (&self->last);
  side->placement.project = self->project;
  if (!cal_collect (side->spec, &side->placement, self->channel, &self->last, error))
    return FALSE;

  if (!side->lock && (side->lock = cal_lock_file_open (self->project)))
    cal_lock_file_hold (side->lock, CAL_SERIES_LOCK, TRUE);
  if (self->last.exit_status != 0)
    self->exit_status = self->last.exit_status;
  if (self->last.rescue_cause) {
    g_array_set_size (ids, 0);
  } else if (self->last.cut_short && ids->len > 0) {
    g_autoptr (CalProject) project = cal_project_open (self->project, CAL_PROJECT_WRITE, error);

    return project && cal_project_set_run_apart (project, self->last.run_id, error);
  }
  g_array_append_val (ids, self->last.run_id);
  side->placement.group_id = g_array_index (ids, gint64, 0);
  return TRUE;
}

gboolean
cal_collect_repeats (CalRunSeries *self, const CalSpec *spec, GError **error)
{
  guint count = cal_settings_number (spec->settings, CAL_OPTION_REPEAT);
  g_auto (Side) side = side_new (spec);
  Input input = begin (self, count > 1);

  for (guint i = 0; i < count && !must_end (self); i++) {
    if (self->announce && count > 1)
      self->announce (i, count, self->data);
    if (!collect (self, &side, self->ids[CAL_SIDE_NEW], input, error))
      return FALSE;
  }
  return TRUE;
}

/* Measures one pair, and adds it to RUNS unless the series must end. */
static gboolean
collect_pair (CalRunSeries *self, Side *const sides[CAL_N_SIDES],
              GPtrArray *const runs[CAL_N_SIDES], Input input, GError **error)
{
  g_autofree char *pair = g_uuid_string_random ();
  CalSide first = g_random_boolean ();
  gint64 ids[CAL_N_SIDES];

  for (guint turn = 0; turn < CAL_N_SIDES; turn++) {
    CalSide side = first ^ turn;

    sides[side]->placement.pair = pair;
    if (!collect (self, sides[side], self->ids[side], input, error))
      return FALSE;
    if (must_end (self))
      return TRUE;
    ids[side] = self->last.run_id;
  }

  g_autoptr (CalProject) project = cal_project_open (self->project, CAL_PROJECT_READ, error);
  for (CalSide side = 0; project && side < CAL_N_SIDES; side++) {
    CalRun *run = cal_project_load_run (project, ids[side], NULL, error);

    if (!run)
      return FALSE;
    g_ptr_array_add (runs[side], run);
  }
  return project != NULL;
}

/* A command that fails at once would otherwise be found faster. */
static gboolean
check_endings (const GPtrArray *base, const GPtrArray *new_runs, GError **error)
{
  const CalRunInfo *a = ((CalRun *)base->pdata[base->len - 1])->info;
  const CalRunInfo *b = ((CalRun *)new_runs->pdata[new_runs->len - 1])->info;

  return a->exit_code == b->exit_code
         || cal_fail (error, CAL_ERROR_FAILED,
                      _ ("The base command exited with status %d and the new one with %d, so they "
                         "did not do the same work"),
                      (int)a->exit_code, (int)b->exit_code);
}

CalDiff *
cal_collect_pairs (CalRunSeries *self, CalSpec *const specs[CAL_N_SIDES],
                   const CalSettings *settings, GError **error)
{
  guint most = cal_settings_number (settings, CAL_OPTION_MAX_PAIRS);
  g_auto (Side) base = side_new (specs[CAL_SIDE_BASE]);
  g_auto (Side) changed = side_new (specs[CAL_SIDE_NEW]);
  g_autoptr (GPtrArray) base_runs = g_ptr_array_new_with_free_func ((GDestroyNotify)cal_run_unref);
  g_autoptr (GPtrArray) new_runs = g_ptr_array_new_with_free_func ((GDestroyNotify)cal_run_unref);
  g_autoptr (CalDiff) diff = NULL;
  Input input = begin (self, TRUE);

  for (guint i = 0; i < most && !(diff && cal_diff_is_settled (diff)); i++) {
    if (self->announce)
      self->announce (i, most, self->data);
    if (!collect_pair (self, (Side *[]){ &base, &changed }, (GPtrArray *[]){ base_runs, new_runs },
                       input, error))
      return NULL;
    if (must_end (self))
      break;
    g_clear_pointer (&diff, cal_diff_unref);
    if (!check_endings (base_runs, new_runs, error)
        || !(diff = cal_diff_new (base_runs, new_runs, settings, NULL, error)))
      return NULL;
  }
  if (!diff)
    cal_fail (error, CAL_ERROR_FAILED,
              _ ("A run was cut short before the first pair was measured"));
  return g_steal_pointer (&diff);
}
