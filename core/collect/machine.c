#include "collect/machine.h"

#include "collect/cpu-clock.h"
#include "collect/options.h"
#include "collect/timers/inbox.h"
#include "pmu-event.h"

#include <glib/gi18n.h>
#include <stdio.h>
#include <unistd.h>

enum {
  CAPABILITY,
  AVAILABLE,
  STATE,
  DETAIL,
  REMEDY
};

typedef enum {
  MISSING,
  LIMITED,
  PRESENT,
} State;

static void
add_row (CalTable *table, const char *capability, State state, const char *detail,
         const char *remedy)
{
  const char *states[] = { _ ("unavailable"), _ ("limited"), _ ("available") };
  guint row = cal_table_add_row (table, 0);

  cal_table_cell (table, row, CAPABILITY)->text = capability;
  cal_table_cell (table, row, AVAILABLE)->number = state != MISSING;
  cal_table_cell (table, row, STATE)->text = states[state];
  cal_table_cell (table, row, DETAIL)->text = cal_table_keep (table, detail);
  cal_table_cell (table, row, REMEDY)->text = cal_table_keep (table, remedy);
}

static gboolean
add_event (CalTable *table, const char *capability, guint32 type, guint64 config,
           gboolean with_kernel, const char *benefit)
{
  int failure = cal_pmu_probe (type, config, with_kernel);

  if (failure) {
    g_auto (CalPmuRefusal) refusal = cal_pmu_explain (failure, with_kernel);

    add_row (table, capability, MISSING, refusal.cause, refusal.remedy);
  } else {
    add_row (table, capability, PRESENT, benefit, NULL);
  }
  return failure == 0;
}

/* Tells whether perf events do it. */
static gboolean
add_sampling (CalTable *table)
{
  const char *capability = _ ("CPU sampling");
  int denial = cal_perf_denial ();

  if (!denial)
    return add_event (table, capability, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, FALSE,
                      _ ("Programs can be sampled with their stacks, threads and children."));

  g_auto (CalPmuRefusal) refusal = cal_pmu_explain (denial, FALSE);
  g_autofree char *detail = g_strdup_printf (
      _ ("%s Timers are used instead, which take up to %d samples a second, and cannot attach or "
         "sample static programs."),
      refusal.cause, (int)(CAL_SECOND / cal_kernel_tick ()));

  add_row (table, capability, LIMITED, detail, refusal.remedy);
  return FALSE;
}

static void
add_kernel_names (CalTable *table)
{
  FILE *file = fopen ("/proc/kallsyms", "re");
  gboolean visible = FALSE;
  char line[1024];

  /* Hidden addresses read as zero, as do the per-CPU variables that come first. */
  while (file && fgets (line, sizeof line, file))
    if (strstr (line, " T ")) {
      visible = g_ascii_strtoull (line, NULL, 16) != 0;
      break;
    }
  if (file)
    fclose (file);

  if (visible)
    add_row (table, _ ("Kernel names"), PRESENT, _ ("Kernel functions are shown by name."), NULL);
  else
    add_row (table, _ ("Kernel names"), MISSING, _ ("The kernel hides its functions’ addresses."),
             _ ("Run “sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1”."));
}

static void
add_buffers (CalTable *table)
{
  g_autoptr (CalSettings) defaults = cal_settings_new ();
  gsize wanted = cal_cpu_clock_wanted_ring (
      CAL_MILLISECOND, cal_settings_number (defaults, CAL_OPTION_STACK_SIZE) * 1024);
  gsize allowed = cal_cpu_clock_affordable_ring (wanted);
  g_autofree char *size = cal_format_quantity (CAL_UNIT_BYTES, allowed);
  g_autofree char *detail = g_strdup_printf (_ ("You may lock a buffer of %s for each CPU."), size);
  gboolean enough = allowed >= CAL_USUAL_RING;

  add_row (table, _ ("Sample buffers"), enough ? PRESENT : LIMITED, detail,
           enough ? NULL
                  : _ ("If samples are lost, raise “ulimit -l”, or run “sudo sysctl "
                       "kernel.perf_event_mlock_kb=8192”."));
}

static void
add_rate (CalTable *table)
{
  gint64 rate = cal_pmu_setting ("perf_event_max_sample_rate", 0);
  g_autofree char *count = cal_format_quantity (CAL_UNIT_COUNT, rate);
  g_autofree char *detail
      = g_strdup_printf (_ ("The kernel allows %s samples a second on each CPU."), count);
  gboolean enough = rate >= 4000;

  add_row (table, _ ("Sampling rate"), enough ? PRESENT : LIMITED, detail,
           enough ? NULL : _ ("Raise kernel.perf_event_max_sample_rate."));
}

static void
add_memory_access (CalTable *table)
{
  int scope = cal_pmu_setting ("yama/ptrace_scope", 0);
  const char *capability = _ ("Reading other processes");

  if (scope == 0 || (scope < 3 && geteuid () == 0))
    add_row (table, capability, PRESENT, _ ("You may read the memory of your own processes."),
             NULL);
  else if (scope == 1)
    add_row (table, capability, LIMITED,
             _ ("Yama lets you read the memory of only the programs that are started from here."),
             _ ("Run “sudo sysctl kernel.yama.ptrace_scope=0”."));
  else
    add_row (table, capability, MISSING, _ ("Yama forbids reading the memory of other processes."),
             _ ("Set kernel.yama.ptrace_scope to 1 or 0; from 3, that takes a restart."));
}

static CalTable *
new_table (void)
{
  CalTable *table = cal_table_new (NULL, "capabilities", _ ("This machine"));

  cal_table_add_column (table, (CalColumn){ "capability", _ ("Capability"), CAL_COLUMN_TEXT });
  cal_table_add_column (table, (CalColumn){ "available", _ ("Available"), CAL_COLUMN_INTEGER,
                                            .audience = CAL_AUDIENCE_SCRIPTS });
  cal_table_add_column (table, (CalColumn){ "state", _ ("State"), CAL_COLUMN_TEXT });
  cal_table_add_column (table, (CalColumn){ "detail", _ ("Detail"), CAL_COLUMN_TEXT });
  cal_table_add_column (table, (CalColumn){ "remedy", _ ("Remedy"), CAL_COLUMN_TEXT });
  return table;
}

CalTable *
cal_machine_capabilities (void)
{
  CalTable *table = new_table ();

  gboolean samples = add_sampling (table);
  if (add_event (table, _ ("Kernel stacks"), PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, TRUE,
                 _ ("Time in the kernel is sampled with its callers.")))
    add_kernel_names (table);
  add_event (table, _ ("Hardware counters"), PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, FALSE,
             _ ("The CPU’s cycle counter can be opened."));
  if (samples) {
    add_buffers (table);
    add_rate (table);
  }
  add_memory_access (table);
  return table;
}

#define ROW_FORMAT "(msxmsmsms)"

char *
cal_capabilities_print (const CalTable *table)
{
  GVariantBuilder rows = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a" ROW_FORMAT));

  for (guint row = 0; row < table->n_rows; row++)
    g_variant_builder_add (
        &rows, ROW_FORMAT, cal_table_cell (table, row, CAPABILITY)->text,
        cal_table_cell (table, row, AVAILABLE)->number, cal_table_cell (table, row, STATE)->text,
        cal_table_cell (table, row, DETAIL)->text, cal_table_cell (table, row, REMEDY)->text);

  g_autoptr (GVariant) all = g_variant_ref_sink (g_variant_builder_end (&rows));
  return g_variant_print (all, FALSE);
}

CalTable *
cal_capabilities_parse (const char *host, const char *text, GError **error)
{
  g_autoptr (GVariant) all
      = g_variant_parse (G_VARIANT_TYPE ("a" ROW_FORMAT), text, NULL, NULL, error);
  CalCell cells[REMEDY + 1];
  GVariantIter rows;

  if (!all)
    return NULL;

  CalTable *table = new_table ();
  table->title = cal_table_keep (table, host);
  g_variant_iter_init (&rows, all);
  while (g_variant_iter_next (&rows, ROW_FORMAT, &cells[CAPABILITY].text, &cells[AVAILABLE].number,
                              &cells[STATE].text, &cells[DETAIL].text, &cells[REMEDY].text)) {
    for (guint i = 0; i <= REMEDY; i++)
      if (i != AVAILABLE)
        cells[i].text = cal_table_take (table, (char *)cells[i].text);
    cal_table_add_cells (table, cells);
  }
  return table;
}
