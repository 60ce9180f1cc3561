#include "collect/launch.h"

#include "model/error.h"
#include "model/run.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"
#define HEAD_SIZE 256

/* Returns 0, or the errno that exec would give. */
static int
check_file (const char *path)
{
  struct stat status;

  if (stat (path, &status) != 0)
    return errno;
  if (S_ISDIR (status.st_mode))
    return EISDIR;
  return S_ISREG (status.st_mode) && access (path, X_OK) == 0 ? 0 : EACCES;
}

/* Symbolic links make it wrong to fold "..", so the result is left as it comes. */
static char *
resolve (const char *directory, const char *path)
{
  while (g_str_has_prefix (path, "./"))
    path += 2 + strspn (path + 2, "/");
  return g_path_is_absolute (path) ? g_strdup (path) : g_build_filename (directory, path, NULL);
}

static gboolean
cannot_run (GError **error, const char *name, int failure)
{
  gboolean missing = failure == ENOENT || failure == ENOTDIR;

  return cal_fail (error, missing ? CAL_ERROR_NO_PROGRAM : CAL_ERROR_NOT_EXECUTABLE,
                   _ ("Cannot run “%s”: %s"), name, g_strerror (failure));
}

/* Searches as a shell does. */
static gboolean
find_program (CalLaunch *self, const char *name, const char *search_path, GError **error)
{
  g_autofree char *here = resolve (self->directory, name);
  int failure = check_file (here);

  if (strchr (name, '/')) {
    self->path = g_steal_pointer (&here);
    return failure == 0 || cannot_run (error, name, failure);
  }

  g_auto (GStrv) folders = g_strsplit (search_path ? search_path : DEFAULT_PATH, ":", -1);
  g_autofree char *denied = NULL;
  for (guint i = 0; folders[i]; i++) {
    g_autofree char *folder = resolve (self->directory, folders[i]);
    g_autofree char *path = g_build_filename (folder, name, NULL);

    if (check_file (path) == 0) {
      self->path = g_steal_pointer (&path);
      return TRUE;
    }
    if (!denied && g_file_test (path, G_FILE_TEST_IS_REGULAR))
      denied = g_steal_pointer (&path);
  }
  if (denied)
    return cannot_run (error, denied, EACCES);
  if (failure == 0)
    return cal_fail (
        error, CAL_ERROR_NO_PROGRAM,
        _ ("Cannot run “%s”: it is not in PATH. For the one in this folder, write “./%s”"), name,
        name);
  return cal_fail (error, CAL_ERROR_NO_PROGRAM, _ ("Cannot run “%s”: command not found"), name);
}

/* Sets IS_TEXT, and fails for a script whose interpreter cannot be run. */
static gboolean
check_script (const char *path, gboolean *is_text, GError **error)
{
  char head[HEAD_SIZE + 1] = "";
  int fd = open (path, O_RDONLY | O_CLOEXEC);
  ssize_t size = fd < 0 ? -1 : read (fd, head, HEAD_SIZE);

  if (fd >= 0)
    close (fd);
  *is_text = size >= 0 && strlen (head) == (gsize)size;
  if (!g_str_has_prefix (head, "#!"))
    return TRUE;

  char *interpreter = head + 2 + strspn (head + 2, " \t");
  interpreter[strcspn (interpreter, " \t\n")] = '\0';

  int failure = g_path_is_absolute (interpreter) ? check_file (interpreter) : 0;
  g_autofree char *shown = g_strescape (interpreter, NULL); /* a carriage return is a usual cause */
  return failure == 0
         || cal_fail (error, CAL_ERROR_NOT_EXECUTABLE,
                      _ ("Cannot run “%s”: bad interpreter “%s”: %s"), path, shown,
                      g_strerror (failure));
}

static gboolean
find_directory (CalLaunch *self, const char *wanted, GError **error)
{
  g_autofree char *current = g_get_current_dir ();

  if (!wanted) {
    self->directory = g_steal_pointer (&current);
    return TRUE;
  }
  self->directory = realpath (wanted, NULL);

  g_autofree char *inside = g_build_filename (wanted, ".", NULL);
  return (self->directory && access (inside, X_OK) == 0)
         || cal_fail (error, CAL_ERROR_USAGE, _ ("Cannot start in “%s”: %s"), wanted,
                      g_strerror (errno));
}

static GStrv
make_environment (const CalSettings *settings, const char *new_directory)
{
  GStrv environment = g_get_environ ();

  if (new_directory && g_environ_getenv (environment, "PWD"))
    environment = g_environ_setenv (environment, "PWD", new_directory, TRUE);
  for (const char *const *entry = cal_settings_list (settings, CAL_OPTION_ENV); *entry; entry++) {
    g_auto (GStrv) parts = g_strsplit (*entry, "=", 2);

    environment = g_environ_setenv (environment, parts[0], parts[1], TRUE);
  }
  return environment;
}

/* Returns an errno. */
static int
become_program (const char *path, GStrv argv, GStrv environment, const char *directory,
                gboolean is_text)
{
  if (directory && chdir (directory) != 0)
    return errno;

  /* execvpe() gives a file of no known format to the shell. */
  (is_text ? execvpe : execve) (path, argv, environment);
  return errno;
}

gboolean
cal_launch_prepare (CalLaunch *self, const CalSpec *spec, CalSimulation *simulation, int private_fd,
                    GError **error)
{
  const char *wanted = cal_settings_text (spec->settings, CAL_OPTION_DIRECTORY);
  gboolean is_text;
  int ends[2];

  *self = (CalLaunch){ .gate = -1 };
  if (!find_directory (self, wanted, error))
    return FALSE;

  const char *new_directory = wanted ? self->directory : NULL;
  g_auto (GStrv) environment = make_environment (spec->settings, new_directory);
  if (!find_program (self, spec->argv[0], g_environ_getenv (environment, "PATH"), error)
      || !check_script (self->path, &is_text, error)
      || (!simulation
          && !cal_mark_ring_prepare (&self->marks, spec, self->path, &environment, error))
      || !cal_inbox_prepare (&self->inbox, spec, self->path, &environment, error))
    return FALSE;

  g_auto (GStrv) command
      = simulation ? cal_simulation_command (simulation, self->path, spec->argv) : NULL;
  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return cal_fail (error, CAL_ERROR_FAILED, _ ("Cannot start a process: %s"), g_strerror (errno));

  self->pid = fork ();
  if (self->pid == 0) {
    char go;

    close (ends[0]);
    if (private_fd >= 0)
      close (private_fd);
    if (TEMP_FAILURE_RETRY (recv (ends[1], &go, 1, 0)) == 1) {
      /* A script sees the path that it was started by. */
      const char *path = strchr (spec->argv[0], '/') ? spec->argv[0] : self->path;
      int failure = become_program (command ? command[0] : path, command ? command : spec->argv,
                                    environment, new_directory, is_text);

      send (ends[1], &failure, sizeof failure, MSG_NOSIGNAL);
    }
    _exit (127);
  }

  int failure = errno;
  close (ends[1]);
  self->gate = ends[0];
  return self->pid > 0
         || cal_fail (error, CAL_ERROR_FAILED, _ ("Cannot start a process: %s"),
                      g_strerror (failure));
}

gboolean
cal_launch_release (CalLaunch *self, GError **error)
{
  int failure;

  send (self->gate, "", 1, MSG_NOSIGNAL);
  if (TEMP_FAILURE_RETRY (recv (self->gate, &failure, sizeof failure, MSG_WAITALL)) <= 0) {
    close (g_steal_fd (&self->gate));
    return TRUE;
  }
  return cal_fail (error, CAL_ERROR_NOT_EXECUTABLE, _ ("Cannot run “%s”: %s"), self->path,
                   failure == ENOENT ? _ ("its loader or interpreter is missing")
                                     : g_strerror (failure));
}

void
cal_launch_clear (CalLaunch *self)
{
  if (self->gate >= 0) {
    close (g_steal_fd (&self->gate));
    if (self->pid > 0)
      TEMP_FAILURE_RETRY (waitpid (self->pid, NULL, 0));
  }
  g_clear_pointer (&self->marks, cal_mark_ring_free);
  g_clear_pointer (&self->inbox, cal_inbox_free);
  g_clear_pointer (&self->path, g_free);
  g_clear_pointer (&self->directory, g_free);
}

gboolean
cal_launch_diagnose (const CalLaunch *self, GArray *diagnostics)
{
  struct stat status;

  if (stat (self->path, &status) != 0)
    return FALSE;

  gboolean is_privileged
      = ((status.st_mode & S_ISUID && status.st_uid != geteuid ())
         || (status.st_mode & S_ISGID && status.st_gid != getegid ())
         || (geteuid () != 0 && getxattr (self->path, "security.capability", NULL, 0) > 0)
         || access (self->path, R_OK) != 0);

  if (is_privileged)
    cal_diagnostics_add (diagnostics, "privileged-program", CAL_SEVERITY_ERROR,
                         _ ("Measure a plain copy of the program, or measure as the user and group "
                            "that it runs as."),
                         _ ("The kernel does not let “%s” be measured, because it gains privileges "
                            "when it starts or you may not read it."),
                         self->path);
  return is_privileged;
}
