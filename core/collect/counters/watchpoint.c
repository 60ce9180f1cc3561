#include "collect/counters/sampler.h"
#include "collect/source.h"
#include "model/error.h"
#include "pmu-event.h"
#include "symbols/demangle.h"
#include "symbols/elf-file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <linux/hw_breakpoint.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

/* Samples the accesses to a variable or an address, with the processor's debug registers. */

/* What one register covers, and how many every processor has. */
#define WIDEST 8
#define N_REGISTERS 4

/* Accesses come in bursts, and small copies let a ring hold more of them. */
#define USUAL_STACK 4096

typedef struct {
  CalSampling sampling;
  CalWantedEvent wanted;
  CalSampler *sampler;
  char *name;
  guint32 accesses; /* HW_BREAKPOINT_* */
  guint64 address, size;
  guint64 entry; /* the program's, if ADDRESS is as in its file; otherwise 0 */
  guint64 bias;
  gboolean is_held; /* the program will stop at its exec, where its address is first known */
} Watchpoint;

static void
watchpoint_free (gpointer state)
{
  Watchpoint *self = state;

  g_clear_pointer (&self->sampling.filter, cal_code_filter_free);
  cal_sampler_free (self->sampler);
  g_free (self->name);
  g_free (self);
}

static gboolean
find_in_table (Watchpoint *self, CalElfFile *file, const char *table)
{
  GElf_Shdr header;
  Elf_Scn *section = cal_elf_file_find_section (file, table, &header);
  Elf_Data *data = section ? elf_getdata (section, NULL) : NULL;
  GElf_Sym symbol;

  for (int i = 0; data && gelf_getsym (data, i, &symbol); i++) {
    const char *raw = GELF_ST_TYPE (symbol.st_info) == STT_OBJECT && symbol.st_shndx != SHN_UNDEF
                          ? elf_strptr (file->elf, header.sh_link, symbol.st_name)
                          : NULL;
    g_autofree char *name = raw ? cal_demangle (raw) : NULL;

    if (g_strcmp0 (name, self->name) == 0) {
      self->address = symbol.st_value;
      self->size = symbol.st_size;
      self->entry = file->header.e_entry;
      return TRUE;
    }
  }
  return FALSE;
}

static gboolean
find_variable (Watchpoint *self, GError **error)
{
  const CalRecording *recording = self->sampling.recording;
  g_autofree char *running = g_strdup_printf ("/proc/%d/exe", recording->pid);
  g_autoptr (CalElfFile) file
      = cal_elf_file_open (recording->program ? recording->program : running);

  if (recording->spec->attaches && recording->spec->argv[1])
    return cal_fail (error, CAL_ERROR_USAGE, _ ("--dbrp watches a variable of one process"));
  return (file && (find_in_table (self, file, ".symtab") || find_in_table (self, file, ".dynsym")))
         || cal_fail (error, CAL_ERROR_USAGE,
                      _ ("--dbrp: the program has no symbol for a global or static variable “%s”. "
                         "For a library’s "
                         "or a heap’s data, attach and give its address."),
                      self->name);
}

/* "NAME|0xADDRESS[+OFFSET][/BYTES][:write][@PERIOD]" */
static gboolean
parse (Watchpoint *self, const char *text, GError **error)
{
  g_autoptr (GRegex) syntax = g_regex_new ("^([^+/@]+?)(?:\\+(\\d{1,12}|0x[[:xdigit:]]{1,12}))?(?:/"
                                           "([1-9]\\d?))?(:w|:write)?(?:@([1-9]\\d{0,11}))?$",
                                           G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  guint64 numbers[6] = { 0 };

  if (!g_regex_match (syntax, text, 0, &match))
    return cal_fail (error, CAL_ERROR_USAGE,
                     _ ("--dbrp: “%s” is not VARIABLE[+OFFSET][/BYTES][:write][@PERIOD]"), text);
  for (int i = 1; i < g_match_info_get_match_count (match); i++) {
    g_autofree char *part = g_match_info_fetch (match, i);

    numbers[i]
        = *part == ':' ? 1 : g_ascii_strtoull (part, NULL, g_str_has_prefix (part, "0x") ? 16 : 10);
  }
  self->name = g_match_info_fetch (match, 1);
  self->address = numbers[1];
  if (!self->address && !find_variable (self, error))
    return FALSE;
  self->address += numbers[2];
  self->size = numbers[3] ? numbers[3] : self->size > numbers[2] ? self->size - numbers[2] : WIDEST;
  self->accesses = numbers[4] ? HW_BREAKPOINT_W : HW_BREAKPOINT_RW;
  self->wanted = (CalWantedEvent){ (char *)(numbers[4] ? "writes" : "accesses"), CAL_PMU_USER,
                                   MAX (numbers[5], 1) };
  return TRUE;
}

/* After an exec the address is something else's. */
static void
on_record (const CalPmuRecord *record, gpointer data)
{
  Watchpoint *self = data;
  const CalRun *run = self->sampling.recording->run;
  CalId thread = cal_tracker_task (self->sampling.recording->tracker, record).thread;
  const CalProcess *process
      = CAL_AT (run->processes, CalProcess, CAL_AT (run->threads, CalThread, thread)->process);

  while (process->origin == CAL_ORIGIN_FORK && process->parent != CAL_NONE)
    process = CAL_AT (run->processes, CalProcess, process->parent);
  if (process->origin != CAL_ORIGIN_EXEC)
    cal_sampler_take (record, self->sampler);
}

/* Covers the data with aligned pieces. Returns 0 or an errno. */
static int
arm (Watchpoint *self, gboolean is_running)
{
  CalRecording *recording = self->sampling.recording;
  guint64 at = self->address + self->bias, end = at + self->size;

  for (guint i = 0; i < N_REGISTERS && at < end; i++) {
    guint64 length = WIDEST;

    while (at % length != 0 || at + length > end)
      length /= 2;

    CalPmuRequest request = cal_sampling_request (
        &self->sampling, &(CalPmuCode){ PERF_TYPE_BREAKPOINT, { 0, at, length } }, &self->wanted);
    request.attr.bp_type = self->accesses;
    if (!cal_settings_is_set (recording->spec->settings, CAL_OPTION_STACK_SIZE))
      request.attr.sample_stack_user = MIN (request.attr.sample_stack_user, USUAL_STACK);
    request.handler = on_record;
    request.data = self;

    CalPmuEvent *event = cal_sampler_open_request (self->sampler, request);
    int failure = !event ? errno : is_running ? cal_pmu_event_follow (event, recording->pid) : 0;
    if (failure && i == 0)
      return failure;
    if (failure)
      break;
    at += length;
  }
  if (at < end)
    cal_diagnostics_add (
        recording->run->diagnostics, "partly-watched", CAL_SEVERITY_WARNING,
        _ ("Choose the part to watch, as in --dbrp NAME+64/8."),
        _ ("The debug registers cover only the first %lu of the %'lu bytes of “%s”."),
        (gulong)(self->size - (end - at)), (gulong)self->size, self->name);
  return 0;
}

static gboolean
find_bias (Watchpoint *self)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/auxv", self->sampling.recording->pid);
  g_autofree Elf64_auxv_t *entries = NULL;
  gsize size = 0;

  g_file_get_contents (path, (char **)&entries, &size, NULL);
  for (gsize i = 0; i < size / sizeof *entries; i++)
    if (entries[i].a_type == AT_ENTRY) {
      self->bias = entries[i].a_un.a_val - self->entry;
      return TRUE;
    }
  return FALSE;
}

static int
probe (void)
{
  static guint64 unused;
  struct perf_event_attr attr = cal_pmu_code_attr (
      &(CalPmuCode){ PERF_TYPE_BREAKPOINT, { 0, (guintptr)&unused, WIDEST } }, CAL_PMU_USER);

  attr.bp_type = HW_BREAKPOINT_RW;

  int fd = cal_pmu_open (&attr, 0, -1);
  return fd < 0 ? errno : close (fd);
}

static gboolean
prepare (Watchpoint *self, GError **error)
{
  CalRecording *recording = self->sampling.recording;
  int failure = probe ();

  if (!parse (self, cal_settings_text (recording->spec->settings, CAL_OPTION_DBRP), error))
    return FALSE;
  self->sampling.n_rings = recording->plan->sampled->events->len
                           + MIN ((self->size + WIDEST - 1) / WIDEST, N_REGISTERS);
  if (failure == EACCES || failure == EPERM)
    return cal_recording_refuse (failure, error);
  if (!failure && self->entry && !recording->spec->attaches) {
    cal_sampler_add_metric (
        self->sampler,
        &(struct perf_event_attr){ PERF_TYPE_BREAKPOINT, .sample_period = self->wanted.period });
    self->is_held = ptrace (PTRACE_SEIZE, recording->pid, NULL, (long)PTRACE_O_TRACEEXEC) == 0;
    failure = self->is_held ? 0 : errno;
  } else if (!failure) {
    failure = self->entry && !find_bias (self) ? EACCES : arm (self, FALSE);
  }
  return !failure
         || cal_fail (error, CAL_ERROR_DENIED,
                      _ ("“%s” cannot be watched on this machine: %s. “caliper traps” shows page "
                         "faults by variable."),
                      self->name, g_strerror (failure));
}

static gpointer
watchpoint_open (CalRecording *recording, GError **error)
{
  Watchpoint *self = g_new0 (Watchpoint, 1);

  self->sampling
      = (CalSampling){ recording, 1, cal_code_filter_new (recording), .unknown_data = CAL_NONE };
  self->sampler = cal_sampler_new (&self->sampling, &self->wanted);
  if (prepare (self, error))
    return self;
  watchpoint_free (self);
  return NULL;
}

static void
watchpoint_collect (gpointer state)
{
  Watchpoint *self = state;
  CalRecording *recording = self->sampling.recording;
  siginfo_t stop = { 0 };

  if (!self->is_held)
    return;
  self->is_held = FALSE;

  /* An exit is left for the collector to see. */
  TEMP_FAILURE_RETRY (waitid (P_PID, recording->pid, &stop, WSTOPPED | WEXITED | WNOWAIT));

  int failure = stop.si_code == CLD_TRAPPED && find_bias (self) ? arm (self, TRUE) : ESRCH;
  ptrace (PTRACE_DETACH, recording->pid, NULL, NULL);
  if (failure)
    cal_diagnostics_add (recording->run->diagnostics, "not-watched", CAL_SEVERITY_ERROR, NULL,
                         _ ("“%s” could not be watched: %s."), self->name, g_strerror (failure));
}

static void
watchpoint_finish (gpointer state)
{
  Watchpoint *self = state;

  cal_sampler_finish (self->sampler);
  if (self->sampling.filter)
    cal_code_filter_diagnose (self->sampling.filter, TRUE);
}

const CalSourceType cal_watchpoint_source = {
  "watchpoint", watchpoint_open, watchpoint_collect, NULL, watchpoint_finish, watchpoint_free,
};
