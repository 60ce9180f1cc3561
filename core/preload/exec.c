#include "preload.h"

#include <alloca.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>

/* Passes the library on to the programs that this one runs, whatever environment it gives them. The
 * C library's own functions do not call each other through the loader, so each needs a wrapper. All
 * but the last two may run after vfork(), and so use only the stack. */

#define DEFAULT_PATH "/bin:/usr/bin"

typedef struct {
  const char *file; /* NULL for a descriptor */
  int fd;
  bool searches;
  char *const *argv;

  /* For a spawn. */
  pid_t *child;
  const posix_spawn_file_actions_t *actions;
  const posix_spawnattr_t *attributes;
} Call;

static int
make_call (const Call *call, char *const *environment)
{
  const Originals *next = originals ();

  if (call->child)
    return (call->searches ? next->posix_spawnp : next->posix_spawn) (
        call->child, call->file, call->actions, call->attributes, call->argv, environment);
  if (!call->file)
    return next->fexecve (call->fd, call->argv, environment);
  return (call->searches ? next->execvpe : next->execve) (call->file, call->argv, environment);
}

/* Sets PATH to the file that the call will run. */
static CalObstacle
check_call (const Call *call, char path[PATH_MAX])
{
  bool searches = call->searches && !strchr (call->file, '/');
  const char *folders = searches ? cal_environment_find (environ, "PATH=") : "";

  if (!call->file) {
    snprintf (path, PATH_MAX, "/proc/self/fd/%d", call->fd);
    return cal_injection_check (&injection, path);
  }
  for (const char *folder = folders ? folders : DEFAULT_PATH;; folder++) {
    size_t length = strcspn (folder, ":");

    if (length + strlen (call->file) + 2 <= PATH_MAX) {
      stpcpy (stpcpy (mempcpy (path, folder, length), length ? "/" : ""), call->file);

      CalObstacle obstacle = cal_injection_check (&injection, path);
      if (obstacle != CAL_OBSTACLE_NO_FILE)
        return obstacle;
    }
    folder += length;
    if (!*folder)
      return CAL_OBSTACLE_NO_FILE;
  }
}

/* CHILD is 0 if this process is the one to run it. */
static void
report_unserved (const char *path, CalObstacle obstacle, pid_t child)
{
  CalLetter *letter = post_begin_task (CAL_LETTER_UNSERVED);

  if (!letter)
    return;
  if (child) {
    letter->task.parent_pid = letter->pid;
    letter->task.parent_tid = letter->tid;
    letter->pid = letter->tid = child;
    letter->cpu_time = letter->task.delay = 0;
  }
  letter->task.obstacle = obstacle;
  letter->size = stpcpy ((char *)(letter + 1), path) - (char *)(letter + 1);
  post_send (letter);
}

/* Another collector, which is itself being measured, has the better claim to its program. */
static bool
may_inject (char *const *environment)
{
  return !post_is_closed () && !cal_environment_find (environment, CAL_MAILBOX_PREFIX)
         && post_shares_numbers ();
}

static int
run (const Call *call, char *const *environment)
{
  char path[PATH_MAX];
  CalObstacle obstacle = may_inject (environment) ? check_call (call, path) : CAL_OBSTACLE_NO_FILE;
  bool is_unserved = obstacle > CAL_OBSTACLE_NO_FILE;
  bool must_block = signals_hide_blocking () && process_is_sampled ();

  if (obstacle == CAL_OBSTACLE_NONE)
    environment
        = cal_injection_apply (&injection, environment, alloca (cal_injection_size (environment)));
  if (is_unserved && !call->child)
    report_unserved (path, obstacle, 0);

  /* The new program inherits the mask that this one asked for. */
  if (must_block)
    signals_set_blocked (true);
  int result = make_call (call, environment), failure = errno;
  if (must_block)
    signals_set_blocked (false);

  if (is_unserved && call->child && result == 0)
    report_unserved (path, obstacle, *call->child);
  errno = failure;
  return result;
}

EXPORT int
execve (const char *path, char *const argv[], char *const environment[])
{
  return run (&(Call){ path, -1, .argv = argv }, environment);
}

EXPORT int
execv (const char *path, char *const argv[])
{
  return run (&(Call){ path, -1, .argv = argv }, environ);
}

EXPORT int
execvpe (const char *file, char *const argv[], char *const environment[])
{
  return run (&(Call){ file, -1, true, argv }, environment);
}

EXPORT int
execvp (const char *file, char *const argv[])
{
  return run (&(Call){ file, -1, true, argv }, environ);
}

EXPORT int
fexecve (int fd, char *const argv[], char *const environment[])
{
  return run (&(Call){ NULL, fd, .argv = argv }, environment);
}

static int
run_list (Call call, const char *first, va_list rest, bool has_environment)
{
  size_t n = 0;
  va_list copy;

  va_copy (copy, rest);
  for (const char *word = first; word; word = va_arg (copy, const char *))
    n++;
  va_end (copy);

  char **argv = alloca ((n + 1) * sizeof *argv);
  argv[0] = (char *)first;
  for (size_t i = 1; i <= n; i++)
    argv[i] = va_arg (rest, char *);
  call.argv = argv;
  return run (&call, has_environment ? va_arg (rest, char **) : environ);
}

#define DEFINE_LIST_EXEC(name, searches, has_environment)                                          \
  EXPORT int name (const char *file, const char *first, ...)                                       \
  {                                                                                                \
    va_list rest;                                                                                  \
                                                                                                   \
    va_start (rest, first);                                                                        \
    int result = run_list ((Call){ file, -1, searches }, first, rest, has_environment);            \
    va_end (rest);                                                                                 \
    return result;                                                                                 \
  }

DEFINE_LIST_EXEC (execl, false, false)
DEFINE_LIST_EXEC (execle, false, true)
DEFINE_LIST_EXEC (execlp, true, false)

EXPORT int
posix_spawn (pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,
             const posix_spawnattr_t *attributes, char *const argv[], char *const environment[])
{
  return run (&(Call){ path, -1, false, argv, child ? child : &(pid_t){ 0 }, actions, attributes },
              environment);
}

EXPORT int
posix_spawnp (pid_t *child, const char *file, const posix_spawn_file_actions_t *actions,
              const posix_spawnattr_t *attributes, char *const argv[], char *const environment[])
{
  return run (&(Call){ file, -1, true, argv, child ? child : &(pid_t){ 0 }, actions, attributes },
              environment);
}

static char *
append_quoted (char *end, const char *text)
{
  *end++ = '\'';
  for (; *text; text++)
    if (*text == '\'')
      end = stpcpy (end, "'\\''");
    else
      *end++ = *text;
  return stpcpy (end, "'");
}

/* system() and popen() take no environment, so their shell is told to become one that has the
 * library. NULL if the command is to run as it is. */
static char *
wrap_command (const char *command)
{
  const size_t longest_argument = (size_t)128 * 1024;

  if (!command || !may_inject (environ)
      || cal_injection_check (&injection, "/bin/sh") != CAL_OBSTACLE_NONE)
    return NULL;

  char *text = malloc (4 * strlen (command) + sizeof (CalInjection) + 128), *end = text;
  if (!text)
    return NULL;
  end += sprintf (end, "%s%s${LD_PRELOAD:+:$LD_PRELOAD} %s%s exec /bin/sh -c ", CAL_PRELOAD_PREFIX,
                  injection.library, CAL_MAILBOX_PREFIX, injection.mailbox);
  end = stpcpy (append_quoted (end, command), " sh");
  if ((size_t)(end - text) < longest_argument)
    return text;
  free (text);
  return NULL;
}

EXPORT int
system (const char *command)
{
  char *wrapped = wrap_command (command);
  int status = originals ()->system (wrapped ? wrapped : command);

  free (wrapped);
  return status;
}

EXPORT FILE *
popen (const char *command, const char *mode)
{
  char *wrapped = wrap_command (command);
  FILE *stream = originals ()->popen (wrapped ? wrapped : command, mode);

  free (wrapped);
  return stream;
}
