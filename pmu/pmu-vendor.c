#include "pmu-vendor.h"

#include <dlfcn.h>
#include <perfmon/pfmlib.h>

/* Loaded on first use: relocating its tables would slow every start of the program. */
#define LIBRARY "libpfm.so.4"

/* pfm_perf_encode_arg_t, whose header clashes with the kernel's. */
typedef struct {
  struct perf_event_attr *attr;
  char **full_name;
  size_t size;
  int index, cpu, flags, padding;
} Encoding;

static struct {
  __typeof__ (pfm_get_os_event_encoding) *get_os_event_encoding;
  __typeof__ (pfm_get_pmu_info) *get_pmu_info;
  __typeof__ (pfm_get_event_info) *get_event_info;
  __typeof__ (pfm_get_event_attr_info) *get_event_attr_info;
  __typeof__ (pfm_get_event_next) *get_event_next;
} pfm;

#define FIND(library, name) (pfm.name = dlsym (library, "pfm_" #name))

static gpointer
load (gpointer unused)
{
  void *library = dlopen (LIBRARY, RTLD_LAZY);
  __typeof__ (pfm_initialize) *initialize = library ? dlsym (library, "pfm_initialize") : NULL;

  return initialize && initialize () == PFM_SUCCESS && FIND (library, get_os_event_encoding)
                 && FIND (library, get_pmu_info) && FIND (library, get_event_info)
                 && FIND (library, get_event_attr_info) && FIND (library, get_event_next)
             ? library
             : NULL;
}

static gboolean
is_loaded (void)
{
  static GOnce once = G_ONCE_INIT;

  return g_once (&once, load, NULL) != NULL;
}

gboolean
cal_pmu_vendor_encode (const CalPmuCore *core, const char *name, CalPmuCode *code)
{
  struct perf_event_attr attr = { .size = sizeof attr };
  Encoding encoding = { &attr, .size = sizeof encoding };

  if (!is_loaded ()
      || pfm.get_os_event_encoding (name, PFM_PLM3, PFM_OS_PERF_EVENT, &encoding) != PFM_SUCCESS)
    return FALSE;
  *code = (CalPmuCode){ attr.type, { attr.config, attr.config1, attr.config2 } };

  /* On a hybrid processor, a name is one kind of core's. */
  if (!core->cpus && attr.type == PERF_TYPE_RAW)
    code->type = core->type;
  return code->type == core->type;
}

static void
list_event (int index, CalPmuNameVisitor visit, gpointer data)
{
  pfm_event_info_t event = { .size = sizeof event };
  gboolean has_masks = FALSE;

  if (pfm.get_event_info (index, PFM_OS_NONE, &event) != PFM_SUCCESS || event.equiv)
    return;
  for (int i = 0; i < event.nattrs; i++) {
    pfm_event_attr_info_t mask = { .size = sizeof mask };

    if (pfm.get_event_attr_info (index, i, PFM_OS_NONE, &mask) != PFM_SUCCESS
        || mask.type != PFM_ATTR_UMASK || mask.equiv)
      continue;

    g_autofree char *name = g_strconcat (event.name, ".", mask.name, NULL);
    visit (name, "libpfm4", mask.desc, data);
    has_masks = TRUE;
  }
  if (!has_masks)
    visit (event.name, "libpfm4", event.desc, data);
}

void
cal_pmu_vendor_list (CalPmuNameVisitor visit, gpointer data)
{
  for (int id = PFM_PMU_NONE; is_loaded () && id < PFM_PMU_MAX; id++) {
    pfm_pmu_info_t pmu = { .size = sizeof pmu };

    if (pfm.get_pmu_info (id, &pmu) == PFM_SUCCESS && pmu.is_present
        && pmu.type == PFM_PMU_TYPE_CORE)
      for (int index = pmu.first_event; index >= 0; index = pfm.get_event_next (index))
        list_event (index, visit, data);
  }
}
