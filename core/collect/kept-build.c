#include "collect/kept-build.h"

#include "model/error.h"
#include "symbols/linkage.h"
#include "symbols/source-snapshot.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <glib/gstdio.h>
#include <stdlib.h>

#define LARGEST_BUILD ((gint64)256 << 20)
#define MOST_ORDINARY_BUILDS 4

/* A build's folder has its files under their whole paths, so that $ORIGIN leads where it did, the
 * source that the run had, and a link to the project. It is named after the run, and is complete
 * once the link is there. */
#define FILES "files"
#define SOURCE "source"
#define LINK "project"

G_LOCK_DEFINE_STATIC (builds);

static char *
cache_path (const char *name)
{
  return g_build_filename (g_get_user_cache_dir (), GETTEXT_PACKAGE, "builds", name, NULL);
}

gboolean
cal_is_kept_build (const char *path)
{
  g_autofree char *cache = cache_path ("/");

  return g_str_has_prefix (path, cache);
}

/* A project may hold any text as a UUID. */
static char *
folder_of (const CalRunInfo *info)
{
  g_autofree char *name
      = g_compute_checksum_for_string (G_CHECKSUM_SHA256, info->uuid ? info->uuid : "", -1);

  name[16] = '\0';
  return cache_path (name);
}

gboolean
cal_spec_is_remote (const CalSpec *spec)
{
  return cal_settings_text (spec->settings, CAL_OPTION_HOST) != NULL;
}

CalSpec *
cal_spec_of_run (const CalRunInfo *info, GError **error)
{
  g_autofree char *here = realpath (".", NULL);
  g_autoptr (CalSpec) spec = NULL;

  if (info->specification && !(spec = cal_spec_from_text (info->specification, error)))
    return NULL;
  if (!spec || !spec->argv || !info->directory) {
    cal_fail (error, CAL_ERROR_NOT_FOUND,
              _ ("Run %ld does not say how to start its program: it was attached, merged, or "
                 "shared without host details"),
              (long)info->id);
    return NULL;
  }
  if (cal_spec_is_remote (spec))
    return g_steal_pointer (&spec);
  if (g_strcmp0 (here, info->directory) == 0)
    cal_settings_unset (spec->settings, CAL_OPTION_DIRECTORY);
  else if (!cal_settings_set (spec->settings, CAL_OPTION_DIRECTORY, info->directory, error))
    return NULL;
  return g_steal_pointer (&spec);
}

static char *
resolve (const CalRun *run, const char *name)
{
  g_autofree char *directory = g_canonicalize_filename (run->info->directory, NULL);
  g_autofree char *path = g_canonicalize_filename (name, directory);
  char *real = realpath (path, NULL);

  return real ? real : g_steal_pointer (&path);
}

static char *
program_of (const CalRun *run, const CalSpec *spec)
{
  const char *found
      = run->processes->len ? CAL_AT (run->processes, CalProcess, 0)->executable : NULL;

  return resolve (run, found && !strchr (spec->argv[0], '/') ? found : spec->argv[0]);
}

static gboolean
is_the_systems (const char *path)
{
  return g_str_has_prefix (path, "/usr/") || g_str_has_prefix (path, "/bin/")
         || g_str_has_prefix (path, "/lib");
}

static gint64
nanoseconds (struct timespec time)
{
  return time.tv_sec * CAL_SECOND + time.tv_nsec;
}

/* A file that had no sample is no module, and so has only its age to go by. */
static gboolean
is_as_measured (const CalRun *run, const char *path)
{
  g_autofree char *real = resolve (run, path);
  GStatBuf status;

  if (g_stat (real, &status) < 0)
    return FALSE;
  for (guint i = 0; i < run->modules->len; i++) {
    const CalModule *module = CAL_AT (run->modules, CalModule, i);

    if (g_strcmp0 (module->path, real) == 0) {
      g_autofree char *build_id = module->build_id ? cal_file_build_id (real) : NULL;

      return module->build_id ? g_strcmp0 (build_id, module->build_id) == 0
                              : nanoseconds (status.st_mtim) == module->modified;
    }
  }
  return nanoseconds (status.st_ctim) <= run->info->started;
}

static const char *
first_changed (const CalRun *run, const GPtrArray *paths)
{
  for (guint i = 0; i < paths->len; i++)
    if (!is_as_measured (run, paths->pdata[i]))
      return paths->pdata[i];
  return NULL;
}

typedef struct {
  GPtrArray *movable; /* the program first, then the libraries that go where it does */
  GPtrArray *fixed;   /* the user's other code, which even a copy would use */
} Build;

static void
build_clear (Build *self)
{
  g_ptr_array_unref (self->movable);
  g_ptr_array_unref (self->fixed);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Build, build_clear)

static Build
build_of (const CalRun *run, const CalSpec *spec)
{
  Build self = { g_ptr_array_new_with_free_func (g_free), g_ptr_array_new_with_free_func (g_free) };
  char *program = program_of (run, spec);
  g_autofree char *script = spec->argv[1] ? resolve (run, spec->argv[1]) : NULL;

  g_ptr_array_add (self.movable, program);
  cal_find_own_libraries (program, self.movable, self.fixed);
  if (is_the_systems (program) && script && g_file_test (script, G_FILE_TEST_IS_REGULAR))
    g_ptr_array_add (self.fixed, g_steal_pointer (&script));
  return self;
}

static gboolean
is_movable (const CalRun *run, const Build *build, const char *path)
{
  for (guint i = 0; i < build->movable->len; i++) {
    g_autofree char *real = resolve (run, build->movable->pdata[i]);

    if (g_str_equal (real, path))
      return TRUE;
  }
  return FALSE;
}

/* Adds what was loaded by other means, and the programs that the first one started. */
static void
add_modules (Build *self, const CalRun *run)
{
  for (guint i = 0; i < run->modules->len; i++) {
    const char *path = CAL_AT (run->modules, CalModule, i)->path;

    if (path && !is_the_systems (path) && !is_movable (run, self, path))
      g_ptr_array_add (self->fixed, g_strdup (path));
  }
}

static void
remove_tree (const char *path)
{
  g_autoptr (GDir) folder
      = g_file_test (path, G_FILE_TEST_IS_SYMLINK) ? NULL : g_dir_open (path, 0, NULL);

  for (const char *name; folder && (name = g_dir_read_name (folder));) {
    g_autofree char *child = g_build_filename (path, name, NULL);

    remove_tree (child);
  }
  g_remove (path);
}

static gboolean
copy_files (const GPtrArray *paths, const char *folder)
{
  g_autofree char *source = g_build_filename (folder, SOURCE, NULL);
  gint64 size = 0;

  for (guint i = 0; i < paths->len; i++) {
    g_autoptr (GFile) from = g_file_new_for_path (paths->pdata[i]);
    g_autoptr (GFile) to = g_file_new_build_filename (folder, FILES, paths->pdata[i], NULL);
    g_autofree char *parent = g_path_get_dirname (g_file_peek_path (to));
    g_autofree char *beside = g_strconcat (g_file_peek_path (to), CAL_SOURCE_FOLDER_SUFFIX, NULL);
    GStatBuf status;

    if (g_stat (g_file_peek_path (from), &status) < 0 || !S_ISREG (status.st_mode)
        || (size += status.st_size) > LARGEST_BUILD || g_mkdir_with_parents (parent, 0700) < 0
        || !g_file_copy (from, to, G_FILE_COPY_OVERWRITE | G_FILE_COPY_TARGET_DEFAULT_PERMS, NULL,
                         NULL, NULL, NULL)
        || g_chmod (g_file_peek_path (to), 0700) < 0
        || utimensat (AT_FDCWD, g_file_peek_path (to),
                      (struct timespec[]){ status.st_atim, status.st_mtim }, 0)
               < 0
        || symlink (source, beside) < 0)
      return FALSE;
  }
  return TRUE;
}

/* The files in the checkout will have been edited by the time that the copy runs. */
static void
write_sources (const CalNames *names, const char *folder)
{
  for (guint i = 0; i < names->sources->len; i++) {
    const CalSourceSnapshot *source = CAL_AT (names->sources, CalSourceSnapshot, i);
    g_autoptr (GBytes) text = source->state == CAL_SOURCE_KEPT && source->text
                                  ? cal_unpack (source->text->packed, NULL)
                                  : NULL;
    g_autofree char *whole = g_canonicalize_filename (cal_names_file (names, source->file), "/");
    g_autofree char *path = g_build_filename (folder, SOURCE, whole, NULL);
    g_autofree char *parent = g_path_get_dirname (path);

    /* Its date must not be later than the program's. */
    if (text && g_mkdir_with_parents (parent, 0700) == 0
        && g_file_set_contents_full (path, g_bytes_get_data (text, NULL),
                                     (gssize)g_bytes_get_size (text), G_FILE_SET_CONTENTS_NONE,
                                     0600, NULL))
      utimensat (AT_FDCWD, path, (struct timespec[2]){ 0 }, 0);
  }
}

static char *
project_of (const char *folder)
{
  g_autofree char *link = g_build_filename (folder, LINK, NULL);

  return g_file_read_link (link, NULL);
}

void
cal_keep_build (const char *project, const CalRun *run)
{
  g_autoptr (CalSpec) spec = cal_spec_of_run (run->info, NULL);

  if (!spec || cal_spec_is_remote (spec))
    return;

  g_auto (Build) build = build_of (run, spec);
  g_autofree char *folder = folder_of (run->info), *kept_for = project_of (folder);
  g_autofree char *link = g_build_filename (folder, LINK, NULL);
  const char *program = build.movable->pdata[0];

  if (kept_for || is_the_systems (program) || cal_is_kept_build (program)
      || first_changed (run, build.movable))
    return;

  /* A compiler may be writing the files just now, so they are checked again after the copy. */
  G_LOCK (builds);
  remove_tree (folder);
  write_sources (run->names, folder);
  if (!copy_files (build.movable, folder) || first_changed (run, build.movable)
      || symlink (project, link) < 0)
    remove_tree (folder);
  G_UNLOCK (builds);
}

/* When the run of a build's folder started, or 0 if it is gone. G_MAXINT64 for a baseline. */
static gint64
rank_of (const char *folder)
{
  g_autofree char *path = project_of (folder);
  g_autoptr (CalProject) project = path ? cal_project_open (path, CAL_PROJECT_READ, NULL) : NULL;
  g_autoptr (GPtrArray) infos = project ? cal_project_list_runs (project, NULL) : NULL;

  for (guint i = infos ? infos->len : 0; i-- > 0;) {
    const CalRunInfo *info = infos->pdata[i];
    g_autofree char *its = folder_of (info);

    if (g_str_equal (its, folder))
      return info->baseline == 1 ? G_MAXINT64 : info->started;
  }
  return 0;
}

typedef struct {
  gint64 rank;
  char *folder;
} Kept;

static int
compare_ranks (gconstpointer a, gconstpointer b)
{
  gint64 first = ((const Kept *)a)->rank, second = ((const Kept *)b)->rank;

  return (first < second) - (first > second);
}

void
cal_sweep_kept_builds (void)
{
  g_autofree char *cache = cache_path (NULL);
  g_autoptr (GDir) folders = g_dir_open (cache, 0, NULL);
  g_autoptr (GArray) all = g_array_new (FALSE, FALSE, sizeof (Kept));
  guint n_ordinary = 0;

  G_LOCK (builds);
  for (const char *name; folders && (name = g_dir_read_name (folders));) {
    char *folder = cache_path (name);

    g_array_append_vals (all, &(Kept){ rank_of (folder), folder }, 1);
  }
  g_array_sort (all, compare_ranks);
  for (guint i = 0; i < all->len; i++) {
    Kept *kept = CAL_AT (all, Kept, i);

    if (kept->rank <= 0 || (kept->rank < G_MAXINT64 && ++n_ordinary > MOST_ORDINARY_BUILDS))
      remove_tree (kept->folder);
    g_free (kept->folder);
  }
  G_UNLOCK (builds);
}

void
cal_kept_builds_follow (const char *old_project, const char *project)
{
  g_autofree char *cache = cache_path (NULL);
  g_autoptr (GDir) folders = g_dir_open (cache, 0, NULL);

  for (const char *name; folders && (name = g_dir_read_name (folders));) {
    g_autofree char *folder = cache_path (name), *kept_for = project_of (folder);
    g_autofree char *link = g_build_filename (folder, LINK, NULL);

    if (g_strcmp0 (kept_for, old_project) == 0
        && (g_unlink (link) < 0 || symlink (project, link) < 0))
      remove_tree (folder);
  }
}

static CalSpec *
refuse (const char *path, GError **error)
{
  cal_fail (error, CAL_ERROR_NOT_FOUND,
            _ ("“%s” has changed since it was measured, and no copy of it was kept"), path);
  return NULL;
}

CalSpec *
cal_spec_of_same_build (const CalRun *run, gboolean prefers_copy, GError **error)
{
  g_autoptr (CalSpec) spec = cal_spec_of_run (run->info, error);

  if (!spec)
    return NULL;
  if (cal_spec_is_remote (spec)) {
    cal_fail (error, CAL_ERROR_USAGE,
              _ ("Run %ld was made on another host, and pairs are measured only on this one"),
              (long)run->info->id);
    return NULL;
  }

  g_auto (Build) build = build_of (run, spec);
  g_autofree char *folder = folder_of (run->info), *kept_for = project_of (folder);
  g_autofree char *copy = g_build_filename (folder, FILES, build.movable->pdata[0], NULL);
  const char *changed = first_changed (run, build.movable);
  gboolean has_copy = kept_for && g_file_test (copy, G_FILE_TEST_IS_EXECUTABLE);

  if (changed && !has_copy)
    return refuse (changed, error);
  if (changed || (has_copy && prefers_copy)) {
    g_free (spec->argv[0]);
    spec->argv[0] = g_steal_pointer (&copy);
  }
  add_modules (&build, run);
  changed = first_changed (run, build.fixed);
  return changed ? refuse (changed, error) : g_steal_pointer (&spec);
}
