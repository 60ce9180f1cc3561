#include "collect/timers/maps.h"

#include "collect/proc.h"
#include "pmu-event.h"

#include <sys/mman.h>

typedef struct {
  CalRecording *recording;
  CalPmuRecord record;
  guint64 program, loader;
  CalImageRole role; /* that this pass takes */
} Pass;

static CalImageRole
role_of (const Pass *pass, const CalPmuMapping *mapping)
{
  if (pass->program - mapping->start < mapping->size)
    return CAL_ROLE_PROGRAM;
  return pass->loader - mapping->start < mapping->size ? CAL_ROLE_LOADER : CAL_ROLE_LIBRARY;
}

static void
announce (const CalPmuMapping *mapping, gpointer data)
{
  Pass *pass = data;

  pass->record.mapping = *mapping;
  if (mapping->protection & PROT_EXEC && mapping->start + mapping->size > mapping->start
      && role_of (pass, mapping) == pass->role)
    cal_recording_announce (pass->recording, &pass->record);
}

void
cal_maps_apply (CalRecording *recording, const CalLetter *letter, const char *text)
{
  Pass pass = { recording,
                { PERF_RECORD_MMAP2, 0, letter->pid, letter->tid, .time = letter->time },
                letter->maps.program,
                letter->maps.loader };

  /* The tracker expects them in the order of an exec. */
  for (pass.role = CAL_ROLE_PROGRAM; pass.role <= CAL_ROLE_LIBRARY; pass.role++)
    cal_parse_mappings (text, announce, &pass);
}

void
cal_maps_refresh (CalRecording *recording, int pid, int tid)
{
  Pass pass = { recording,
                { PERF_RECORD_MMAP2, 0, pid, tid, .time = cal_pmu_now () },
                .role = CAL_ROLE_LIBRARY };

  cal_proc_mappings (tid, announce, &pass);
}
