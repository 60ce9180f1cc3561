#include "collect/job.h"

#include <unistd.h>

static gint64
number_in (const char *variable)
{
  const char *text = g_getenv (variable);
  gint64 number;

  return text && g_ascii_string_to_signed (text, 10, 0, G_MAXINT, &number, NULL) ? number
                                                                                 : CAL_ABSENT;
}

gint64
cal_job_rank (void)
{
  /* Slurm comes last: under mpirun in an allocation, its ranks are those of MPI's daemons. */
  static const struct {
    const char *rank, *size;
  } launchers[] = {
    { "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE" },
    { "PMI_RANK", "PMI_SIZE" },
    { "SLURM_PROCID", "SLURM_STEP_NUM_TASKS" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (launchers); i++)
    if (number_in (launchers[i].size) != CAL_ABSENT)
      return number_in (launchers[i].size) > 1 ? number_in (launchers[i].rank) : CAL_ABSENT;
  return CAL_ABSENT;
}

static char *
expand (const char *path)
{
  GString *expanded = g_string_new (NULL);

  for (; *path; path++) {
    char code = *path == '%' && path[1] && strchr ("rhp%", path[1]) ? *++path : 0;

    if (code == 'r')
      g_string_append_printf (expanded, "%ld", (long)MAX (cal_job_rank (), 0));
    else if (code == 'h')
      g_string_append (expanded, g_get_host_name ());
    else if (code == 'p')
      g_string_append_printf (expanded, "%d", getpid ());
    else
      g_string_append_c (expanded, *path);
  }
  return g_string_free (expanded, FALSE);
}

char *
cal_job_own_path (const char *path)
{
  if (cal_job_rank () == CAL_ABSENT || strstr (path, "%r") || strstr (path, "%h")
      || strstr (path, "%p"))
    return expand (path);

  const char *dot = strrchr (path, '.');
  int stem = dot && !strchr (dot, '/') ? dot - path : (int)strlen (path);

  return g_strdup_printf ("%.*s-%ld%s", stem, path, (long)cal_job_rank (), path + stem);
}
