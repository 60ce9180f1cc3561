#include "collect/scope.h"

#include "collect/option-values.h"
#include "collect/proc.h"
#include "model/error.h"
#include "pmu-event.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

gboolean
cal_check_cpus (const char *text, GError **error)
{
  gboolean is_list
      = g_regex_match_simple ("^(\\d{1,4}(-\\d{1,4})?)(,(?1))*$", text, G_REGEX_RAW, 0);
  g_auto (GStrv) ranges = g_strsplit (text, ",", -1);

  for (guint i = 0; is_list && ranges[i]; i++) {
    g_autoptr (GArray) cpus = cal_pmu_parse_list (ranges[i]);

    is_list = cpus->len > 0;
  }
  return is_list
         || cal_fail (error, CAL_ERROR_USAGE, _ ("“%s” is not a list of CPUs, such as 0-3,8"),
                      text);
}

GArray *
cal_scope_cpus (const CalSpec *spec)
{
  const char *list = cal_settings_text (spec->settings, CAL_OPTION_CPUS);

  return list ? cal_pmu_parse_list (list) : cal_pmu_online_cpus ();
}

static gboolean
check_online (const GArray *cpus, GError **error)
{
  g_autoptr (GArray) online = cal_pmu_online_cpus ();

  for (guint i = 0; i < cpus->len; i++)
    if (!cal_pmu_list_has (online, g_array_index (cpus, int, i)))
      return cal_fail (error, CAL_ERROR_USAGE,
                       _ ("--cpus: this machine has no CPU %d online; its last is %d"),
                       g_array_index (cpus, int, i), g_array_index (online, int, online->len - 1));
  return TRUE;
}

/* NAME is a folder, or a path as /proc/PID/cgroup has it. Returns a descriptor, or -1. */
static int
open_cgroup (const char *name, GError **error)
{
  static const char *const roots[]
      = { "/sys/fs/cgroup/perf_event/", "/sys/fs/cgroup/unified/", "/sys/fs/cgroup/", "" };

  for (guint i = 0; i < G_N_ELEMENTS (roots); i++) {
    g_autofree char *path = g_strconcat (roots[i], name, NULL);
    int fd = open (path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct statfs system;

    if (fd < 0)
      continue;
    if (fstatfs (fd, &system) == 0
        && (system.f_type == CGROUP2_SUPER_MAGIC || system.f_type == CGROUP_SUPER_MAGIC))
      return fd;
    close (fd);
  }
  cal_fail (error, CAL_ERROR_NOT_FOUND,
            _ ("There is no cgroup “%s”. Give its folder, or its path as in /proc/PID/cgroup."),
            name);
  return -1;
}

static gboolean
refuse (int failure, GError **error)
{
  g_auto (CalPmuRefusal) refusal = cal_pmu_explain_system (failure);

  return cal_fail (error, CAL_ERROR_DENIED, _ ("You may not measure the whole system. %s %s"),
                   refusal.cause, refusal.remedy);
}

gboolean
cal_scope_check (const CalSpec *spec, GError **error)
{
  g_autoptr (GArray) cpus = cal_scope_cpus (spec);

  if (!check_online (cpus, error))
    return FALSE;

  int failure = cal_pmu_probe_cpu (g_array_index (cpus, int, 0));
  return !failure || refuse (failure, error);
}

char *
cal_scope_describe (const CalSpec *spec)
{
  const char *cpus = cal_settings_text (spec->settings, CAL_OPTION_CPUS);
  const char *cgroup = cal_settings_text (spec->settings, CAL_OPTION_CGROUP);

  if (cgroup && cpus)
    return g_strdup_printf (_ ("cgroup %s on CPUs %s"), cgroup, cpus);
  if (cgroup)
    return g_strdup_printf (_ ("cgroup %s"), cgroup);
  return cpus ? g_strdup_printf (_ ("CPUs %s"), cpus) : g_strdup (_ ("whole system"));
}

gboolean
cal_scope_follow (CalRecording *recording, GError **error)
{
  const char *name = cal_settings_text (recording->spec->settings, CAL_OPTION_CGROUP);
  g_autoptr (GArray) cpus = cal_scope_cpus (recording->spec);
  int cgroup = name ? open_cgroup (name, error) : -1;

  if (name && cgroup < 0)
    return FALSE;

  int failure = cal_pmu_stream_follow_cpus (recording->stream, cpus, cgroup);
  if (name)
    close (cgroup);
  if (name && (failure == ENOENT || failure == EINVAL || failure == EBADF))
    return cal_fail (error, CAL_ERROR_DENIED,
                     _ ("The kernel cannot measure the cgroup “%s”. It needs CONFIG_CGROUP_PERF, "
                        "and a cgroup of the "
                        "hierarchy that has the perf_event controller."),
                     name);
  return !failure || refuse (failure, error);
}

void
cal_scope_start (CalRecording *recording)
{
  const CalSettings *settings = recording->spec->settings;
  CalAttribution attribution = cal_settings_attribution (settings);

  /* The kernel gives the number 0 to its idle tasks, and to all that a PID namespace hides. */
  cal_tracker_meet_strangers (
      recording->tracker, recording->origin, attribution == CAL_ATTRIBUTE_MODULES,
      attribution == CAL_ATTRIBUTE_NONE                       ? "[all processes]"
      : cal_settings_flag (settings, CAL_OPTION_EXCLUDE_IDLE) ? "[outside this container]"
                                                              : "[idle]");
  cal_pmu_stream_start (recording->stream);

  /* A process that is at work now may have ended by the time that its samples are read. */
  gboolean is_all = !cal_settings_text (settings, CAL_OPTION_CGROUP)
                    && !cal_settings_text (settings, CAL_OPTION_CPUS);
  g_autoptr (GArray) all = is_all && attribution != CAL_ATTRIBUTE_NONE ? cal_proc_list () : NULL;
  for (guint i = 0; all && i < all->len; i++) {
    const CalProcEntry *entry = CAL_AT (all, CalProcEntry, i);

    if (entry->state == 'R' && entry->pid != getpid ())
      cal_tracker_task (recording->tracker,
                        &(CalPmuRecord){ .pid = entry->pid, .tid = entry->pid });
  }
}

/* The kernel has this number for a task that has all but gone. */
CalId
cal_scope_unknown_thread (CalRecording *recording)
{
  return cal_tracker_task (recording->tracker,
                           &(CalPmuRecord){ .pid = G_MAXUINT32, .tid = G_MAXUINT32 })
      .thread;
}
