#include "pmu-cores.h"

#include "pmu-event.h"

#include <string.h>

#if defined __x86_64__
#include <cpuid.h>
#endif

char *
cal_pmu_read_device (const char *pmu, const char *folder, const char *file)
{
  g_autofree char *path = g_build_filename (CAL_PMU_DEVICES, pmu, folder, file, NULL);
  char *text = NULL;

  return g_file_get_contents (path, &text, NULL, NULL) ? g_strstrip (text) : NULL;
}

static int
compare_texts (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *)a, *(char *const *)b);
}

GPtrArray *
cal_pmu_list_device (const char *pmu, const char *folder)
{
  g_autofree char *path = g_build_filename (CAL_PMU_DEVICES, pmu, folder, NULL);
  g_autoptr (GDir) entries = g_dir_open (path, 0, NULL);
  GPtrArray *names = g_ptr_array_new_with_free_func (g_free);

  for (const char *name; entries && (name = g_dir_read_name (entries));)
    g_ptr_array_add (names, g_strdup (name));
  g_ptr_array_sort (names, compare_texts);
  return names;
}

static char *
identify_processor (int cpu)
{
#if defined __x86_64__
  unsigned vendor[4] = { 0 }, signature, unused;

  __cpuid (0, unused, vendor[0], vendor[2], vendor[1]);
  __cpuid (1, signature, unused, unused, unused);
  return g_strdup_printf ("%s-%X-%02X", (char *)vendor,
                          (signature >> 8 & 0xf) + (signature >> 20 & 0xff),
                          (signature >> 4 & 0xf) | (signature >> 12 & 0xf0));
#else
  g_autofree char *path
      = g_strdup_printf ("/sys/devices/system/cpu/cpu%d/regs/identification/midr_el1", cpu);
  g_autofree char *text = NULL;
  guint midr
      = g_file_get_contents (path, &text, NULL, NULL) ? g_ascii_strtoull (text, NULL, 16) : 0;

  return g_strdup_printf ("Arm-%02X-%03X", midr >> 24, midr >> 4 & 0xfff);
#endif
}

static void
add_core (GPtrArray *cores, const char *name, guint32 type, GArray *cpus)
{
  CalPmuCore core
      = { g_strdup (name), identify_processor (cpus ? *(int *)cpus->data : 0), type, cpus };

  g_ptr_array_add (cores, g_memdup2 (&core, sizeof core));
}

static int
compare_first_cpus (gconstpointer a, gconstpointer b)
{
  return *(int *)(*(CalPmuCore *const *)a)->cpus->data
         - *(int *)(*(CalPmuCore *const *)b)->cpus->data;
}

/* The PMUs of cores list their "cpus"; others have a "cpumask". Plain x86 has neither. */
static gpointer
find_cores (gpointer unused)
{
  g_autoptr (GPtrArray) names = cal_pmu_list_device (NULL, NULL);
  GPtrArray *cores = g_ptr_array_new ();

  for (guint i = 0; i < names->len; i++) {
    g_autofree char *list = cal_pmu_read_device (names->pdata[i], "", "cpus");
    g_autofree char *type = list ? cal_pmu_read_device (names->pdata[i], "", "type") : NULL;

    if (type && g_ascii_isdigit (*list))
      add_core (cores, names->pdata[i], g_ascii_strtoull (type, NULL, 10),
                cal_pmu_parse_list (list));
  }
  g_ptr_array_sort (cores, compare_first_cpus);
  if (cores->len == 0)
    add_core (cores, "cpu", PERF_TYPE_RAW, NULL);
  if (cores->len == 1)
    g_clear_pointer (&((CalPmuCore *)cores->pdata[0])->cpus, g_array_unref);
  return cores;
}

const GPtrArray *
cal_pmu_cores (void)
{
  static GOnce once = G_ONCE_INIT;

  return g_once (&once, find_cores, NULL);
}

int
cal_pmu_probe_counters (void)
{
  return cal_pmu_probe (PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, FALSE);
}
