#include "pmu-names.h"

#include "pmu-event.h"
#include "pmu-vendor.h"

#include <glib/gi18n.h>
#include <string.h>

#define CACHE(cache, result)                                                                       \
  PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_##result << 16

/* Where a hybrid processor's generic events name their PMU. */
#define PMU_TYPE_SHIFT 32

/* clang-format off */
static const struct {
  const char *name;
  guint32 type;
  guint64 config;
  const char *description;
} generic[] = {
  { "cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, N_("Cycles") },
  { "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, N_("Instructions") },
  { "cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES,
    N_("Accesses to the cache that the kernel picks, most often the last") },
  { "cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES,
    N_("Misses of the cache that the kernel picks, most often the last") },
  { "branch-instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, N_("Branches") },
  { "branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, N_("Mispredicted branches") },
  { "bus-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES, N_("Bus cycles") },
  { "stalled-cycles-frontend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND,
    N_("Cycles with nothing to issue") },
  { "stalled-cycles-backend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND,
    N_("Cycles with no room to issue") },
  { "ref-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES,
    N_("Cycles at the nominal frequency") },
  { "l1-dcache-loads", CACHE (L1D, ACCESS), N_("Reads of the L1 data cache") },
  { "l1-dcache-load-misses", CACHE (L1D, MISS), N_("Reads that missed the L1 data cache") },
  { "l1-icache-loads", CACHE (L1I, ACCESS), N_("Reads of the L1 instruction cache") },
  { "l1-icache-load-misses", CACHE (L1I, MISS), N_("Reads that missed the L1 instruction cache") },
  { "llc-loads", CACHE (LL, ACCESS), N_("Reads of the last cache") },
  { "llc-load-misses", CACHE (LL, MISS), N_("Reads that missed the last cache") },
  { "dtlb-loads", CACHE (DTLB, ACCESS), N_("Reads of the data TLB") },
  { "dtlb-load-misses", CACHE (DTLB, MISS), N_("Reads that missed the data TLB") },
  { "itlb-loads", CACHE (ITLB, ACCESS), N_("Reads of the instruction TLB") },
  { "itlb-load-misses", CACHE (ITLB, MISS), N_("Reads that missed the instruction TLB") },
  { "cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, N_("Time on a CPU") },
  { "task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, N_("Time on a CPU, by task") },
  { "page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, N_("Page faults") },
  { "minor-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN,
    N_("Page faults that needed no storage") },
  { "major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ,
    N_("Page faults that waited for storage") },
  { "context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES,
    N_("Context switches") },
  { "migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS, N_("Moves between CPUs") },
};
/* clang-format on */

static gboolean
is_generic_hardware (guint32 type)
{
  return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
}

gboolean
cal_pmu_code_is_of_core (const CalPmuCode *code, const CalPmuCore *core)
{
  return is_generic_hardware (code->type) || code->type == core->type;
}

gboolean
cal_pmu_code_is_in_kernel (const CalPmuCode *code)
{
  return code->type == PERF_TYPE_SOFTWARE
         && (code->config[0] == PERF_COUNT_SW_CONTEXT_SWITCHES
             || code->config[0] == PERF_COUNT_SW_CPU_MIGRATIONS);
}

struct perf_event_attr
cal_pmu_code_attr (const CalPmuCode *code, CalPmuModes modes)
{
  /* Some PMUs take no exclusion at all, and so none is made where none is wanted. */
  return (struct perf_event_attr){
    .type = code->type,
    .config = code->config[0],
    .config1 = code->config[1],
    .config2 = code->config[2],
    .exclude_user = !(modes & CAL_PMU_USER),
    .exclude_kernel = !(modes & CAL_PMU_KERNEL),
    .exclude_hv = modes != (CAL_PMU_USER | CAL_PMU_KERNEL),
  };
}

gboolean
cal_pmu_encode_generic (const CalPmuCore *core, const char *name, CalPmuCode *code)
{
  for (guint i = 0; i < G_N_ELEMENTS (generic); i++)
    if (g_str_equal (generic[i].name, name)) {
      *code = (CalPmuCode){ generic[i].type, { generic[i].config } };
      if (core->cpus && is_generic_hardware (code->type))
        code->config[0] |= (guint64)core->type << PMU_TYPE_SHIFT;
      return TRUE;
    }
  return FALSE;
}

/* FORMAT is as "config1:0-7,32-35". FALSE if VALUE does not fit. */
static gboolean
set_bits (CalPmuCode *code, const char *format, guint64 value)
{
  const char *colon = strchr (format, ':');

  if (!colon || !g_str_has_prefix (format, "config"))
    return FALSE;

  guint word = colon[-1] == 'g' ? 0 : colon[-1] - '0';
  g_autoptr (GArray) bits = cal_pmu_parse_list (colon + 1);

  for (guint i = 0; word < G_N_ELEMENTS (code->config) && i < bits->len; i++, value >>= 1) {
    guint64 bit = (guint64)1 << (g_array_index (bits, int, i) & 63);

    code->config[word] = value & 1 ? code->config[word] | bit : code->config[word] & ~bit;
  }
  return value == 0;
}

static gboolean
is_word (const char *text)
{
  return g_ascii_isalnum (*text) && !strchr (text, '/');
}

static gboolean
apply_term (const char *pmu, const char *term, CalPmuCode *code)
{
  g_auto (GStrv) parts = g_strsplit (term, "=", 2);
  guint64 value = 1;

  if (!is_word (term))
    return FALSE;
  if (parts[1]) {
    gboolean is_hex = g_str_has_prefix (parts[1], "0x");

    if (!g_ascii_string_to_unsigned (parts[1] + (is_hex ? 2 : 0), is_hex ? 16 : 10, 0, G_MAXUINT64,
                                     &value, NULL))
      return FALSE;
  }

  g_autofree char *format = g_regex_match_simple ("^config[12]?$", parts[0], G_REGEX_RAW, 0)
                                ? g_strconcat (parts[0], ":0-63", NULL)
                                : cal_pmu_read_device (pmu, "format", parts[0]);
  return format && set_bits (code, format, value);
}

/* Each of TERMS is a field of the PMU's format, or one of the events that it lists. */
static gboolean
encode_terms (const char *pmu, const char *terms, CalPmuCode *code)
{
  g_autofree char *type = is_word (pmu) ? cal_pmu_read_device (pmu, "", "type") : NULL;
  g_auto (GStrv) outer = g_strsplit (terms, ",", -1);

  if (!type)
    return FALSE;
  *code = (CalPmuCode){ g_ascii_strtoull (type, NULL, 10) };
  for (guint i = 0; outer[i]; i++) {
    g_autofree char *event
        = is_word (outer[i]) ? cal_pmu_read_device (pmu, "events", outer[i]) : NULL;
    g_auto (GStrv) inner = g_strsplit (event ? event : outer[i], ",", -1);

    for (guint j = 0; inner[j]; j++)
      if (!apply_term (pmu, inner[j], code))
        return FALSE;
  }
  return TRUE;
}

static gboolean
is_other_core (const CalPmuCore *core, const char *pmu)
{
  const GPtrArray *cores = cal_pmu_cores ();

  for (guint i = 0; i < cores->len; i++)
    if (g_str_equal (((CalPmuCore *)cores->pdata[i])->name, pmu))
      return !g_str_equal (core->name, pmu);
  return FALSE;
}

gboolean
cal_pmu_encode (const CalPmuCore *core, const char *name, CalPmuCode *code)
{
  g_autofree char *lower = g_ascii_strdown (name, -1);
  g_auto (GStrv) parts = g_strsplit (lower, "/", -1);

  if (g_strv_length (parts) > 1)
    return g_strv_length (parts) == 3 && !*parts[2] && !is_other_core (core, parts[0])
           && encode_terms (parts[0], parts[1], code);
  if (cal_pmu_encode_generic (core, lower, code))
    return TRUE;

  *code = (CalPmuCode){ core->type };
  if (*lower == 'r'
      && g_ascii_string_to_unsigned (lower + 1, 16, 0, G_MAXUINT64, code->config, NULL))
    return TRUE;

  g_autofree char *listed
      = is_word (lower) ? cal_pmu_read_device (core->name, "events", lower) : NULL;
  if (listed)
    return encode_terms (core->name, lower, code);
  return cal_pmu_vendor_encode (core, name, code) && cal_pmu_core_has_event (core, code->config[0]);
}

/* Arm cores tell the kernel which of the architecture's common events they have. */
gboolean
cal_pmu_core_has_event (const CalPmuCore *core, guint64 config)
{
  if (!g_str_has_prefix (core->name, "armv") || (config & ~(guint64)0x403f) != 0)
    return TRUE;

  g_autoptr (GPtrArray) names = cal_pmu_list_device (core->name, "events");
  for (guint i = 0; i < names->len; i++) {
    g_autofree char *terms = cal_pmu_read_device (core->name, "events", names->pdata[i]);

    if (terms && g_str_has_prefix (terms, "event=")
        && g_ascii_strtoull (terms + strlen ("event="), NULL, 0) == config)
      return TRUE;
  }
  return FALSE;
}

void
cal_pmu_list_names (const CalPmuCore *core, CalPmuNameVisitor visit, gpointer data)
{
  g_autoptr (GPtrArray) names = cal_pmu_list_device (core->name, "events");

  for (guint i = 0; i < G_N_ELEMENTS (generic); i++)
    visit (generic[i].name, "kernel", _ (generic[i].description), data);
  for (guint i = 0; i < names->len; i++) {
    g_autofree char *terms = cal_pmu_read_device (core->name, "events", names->pdata[i]);

    /* NAME.scale and NAME.unit are no events. */
    if (!strchr (names->pdata[i], '.'))
      visit (names->pdata[i], core->name, terms, data);
  }
  cal_pmu_vendor_list (visit, data);
}
