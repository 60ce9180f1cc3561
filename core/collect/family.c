#include "collect/family.h"

#include "model/error.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

static const int taken[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2 };

/* An ignored SIGCHLD would discard the exit status; the others must only make a write fail. */
static const int overridden[] = { SIGCHLD, SIGPIPE, SIGXFSZ };

static gboolean
can_wait_for (idtype_t type, int pid)
{
  siginfo_t info;

  return waitid (type, pid, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

/* A shell that ran "job & exec caliper ..." has left this process a child. */
static void
find_strangers (CalFamily *self, int root)
{
  g_autofree char *path = g_strdup_printf ("/proc/self/task/%d/children", getpid ());
  g_autofree char *only_root = g_strdup_printf ("%d ", root);
  g_autofree char *children = NULL;

  if (g_file_get_contents (path, &children, NULL, NULL) && g_str_equal (children, only_root))
    return;

  g_autoptr (GArray) all = cal_proc_list ();
  for (guint i = 0; i < all->len; i++) {
    const CalProcEntry *entry = CAL_AT (all, CalProcEntry, i);

    if (entry->ppid == getpid () && entry->pid != root)
      g_array_append_val (self->strangers, entry->pid);
  }
}

gboolean
cal_family_init (CalFamily *self, int root, GError **error)
{
  sigset_t mask;

  *self = (CalFamily){ .strangers = g_array_new (FALSE, FALSE, sizeof (int)) };
  find_strangers (self, root);
  prctl (PR_SET_CHILD_SUBREAPER, 1);

  for (guint i = 0; i < G_N_ELEMENTS (overridden); i++)
    sigaction (overridden[i],
               &(struct sigaction){ .sa_handler = overridden[i] == SIGCHLD ? SIG_DFL : SIG_IGN },
               &self->old_actions[i]);

  sigemptyset (&mask);
  sigaddset (&mask, SIGCHLD);
  sigaddset (&mask, CAL_SIGNAL_PAUSE);
  sigaddset (&mask, CAL_SIGNAL_RESUME);
  for (guint i = 0; i < G_N_ELEMENTS (taken); i++) {
    struct sigaction action;

    /* What nohup ignores stays ignored. */
    if (sigaction (taken[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
      sigaddset (&mask, taken[i]);
  }
  sigprocmask (SIG_BLOCK, &mask, &self->old_mask);
  self->signals = signalfd (-1, &mask, SFD_CLOEXEC | SFD_NONBLOCK);
  return self->signals >= 0
         || cal_fail (error, CAL_ERROR_FAILED, _ ("Cannot start a process: %s"),
                      g_strerror (errno));
}

void
cal_family_clear (CalFamily *self)
{
  struct signalfd_siginfo pending;

  if (!self->strangers)
    return;
  while (read (self->signals, &pending, sizeof pending) > 0)
    continue;
  close (self->signals);
  prctl (PR_SET_CHILD_SUBREAPER, 0);
  for (guint i = 0; i < G_N_ELEMENTS (overridden); i++)
    sigaction (overridden[i], &self->old_actions[i], NULL);
  sigprocmask (SIG_SETMASK, &self->old_mask, NULL);
  g_clear_pointer (&self->strangers, g_array_unref);
}

static int
find_stranger (const CalFamily *self, int pid)
{
  for (guint i = 0; i < self->strangers->len; i++)
    if (g_array_index (self->strangers, int, i) == pid)
      return i;
  return -1;
}

static gint64
nanoseconds (struct timeval time)
{
  return time.tv_sec * CAL_SECOND + time.tv_usec * CAL_MICROSECOND;
}

int
cal_family_reap (CalFamily *self, CalTally *tally, int *status)
{
  struct rusage usage;
  int pid;

  while ((pid = cal_tally_wait (tally, status, &usage)) > 0) {
    int stranger = find_stranger (self, pid);

    if (stranger < 0) {
      self->usage.user += nanoseconds (usage.ru_utime);
      self->usage.system += nanoseconds (usage.ru_stime);
      cal_tally_add_child (tally, &usage);
      return pid;
    }
    g_array_remove_index_fast (self->strangers, stranger);
  }
  return 0;
}

gboolean
cal_family_signal_children (const CalFamily *self, int signal)
{
  if (!can_wait_for (P_ALL, 0))
    return FALSE;

  /* /proc can belong to another PID namespace, so the kernel confirms each child. Its pid cannot go
   * to another process before it is waited for. */
  g_autoptr (GArray) all = cal_proc_list ();
  gboolean any = FALSE;
  for (guint i = 0; i < all->len; i++) {
    const CalProcEntry *entry = CAL_AT (all, CalProcEntry, i);

    if (entry->ppid == getpid () && find_stranger (self, entry->pid) < 0
        && can_wait_for (P_PID, entry->pid))
      any |= kill (entry->pid, signal) == 0;
  }
  return any;
}

CalUsage
cal_family_usage (const CalFamily *self)
{
  CalUsage usage = self->usage;

  if (!can_wait_for (P_ALL, 0))
    return usage;

  g_autoptr (GArray) rest = cal_proc_list ();
  g_autoptr (GHashTable) members = g_hash_table_new (NULL, NULL);
  g_hash_table_add (members, GINT_TO_POINTER (getpid ()));

  for (guint before = 0; before != rest->len;) {
    before = rest->len;
    for (guint i = rest->len; i-- > 0;) {
      const CalProcEntry *entry = CAL_AT (rest, CalProcEntry, i);

      if (g_hash_table_contains (members, GINT_TO_POINTER (entry->ppid))
          && find_stranger (self, entry->pid) < 0) {
        g_hash_table_add (members, GINT_TO_POINTER (entry->pid));
        usage.user += entry->usage.user;
        usage.system += entry->usage.system;
        g_array_remove_index_fast (rest, i);
      }
    }
  }
  return usage;
}
