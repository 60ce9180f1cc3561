#include "collect/valgrind/simulation.h"

#include "collect/valgrind/stand-in.h"
#include "model/error.h"
#include "model/run.h"

#include <errno.h>
#include <ftw.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <unistd.h>

/* Some ten seconds of simulation, which is the most that a killed process loses. */
#define BLOCKS_PER_FILE "100000000"

struct CalSimulation {
  char *folder, *incoming;
  GStrv models; /* Valgrind's options for them */
  int watch;
  GPtrArray *files;
  guint n_lost;
  char *program, *stand_in;
};

static GStrv
choose_models (const CalSpec *spec, const CalCounterPlan *plan)
{
  const char *const *metrics = (const char **)spec->measurement->simulated;
  gboolean only_calls = cal_measurement_counts (spec->measurement)
                            ? !plan->names_counts && plan->sampled->events->len == 0
                            : metrics[0] && g_str_equal (metrics[0], "calls") && !metrics[1];
  g_autoptr (GStrvBuilder) options = g_strv_builder_new ();

  if (!only_calls) {
    g_strv_builder_add_many (options, "--cache-sim=yes", "--branch-sim=yes", NULL);
    g_strv_builder_addv (options, (const char **)plan->simulator->geometry);
  }
  if (g_strv_contains (metrics, "conditional-branches"))
    g_strv_builder_add (options, "--collect-jumps=yes");
  return g_strv_builder_end (options);
}

CalSimulation *
cal_simulation_new (const CalSpec *spec, const CalCounterPlan *plan, GError **error)
{
  g_autofree char *made = g_dir_make_tmp ("caliper-simulation-XXXXXX", error);

  if (!made)
    return NULL;

  char *folder = realpath (made, NULL);
  CalSimulation *self = g_new (CalSimulation, 1);

  *self = (CalSimulation){ folder, g_build_filename (folder, "incoming", NULL),
                           choose_models (spec, plan), inotify_init1 (IN_CLOEXEC | IN_NONBLOCK),
                           g_ptr_array_new_with_free_func (g_free) };
  if (self->watch >= 0 && mkdir (self->incoming, 0700) == 0
      && inotify_add_watch (self->watch, self->incoming, IN_CLOSE_WRITE) >= 0)
    return self;
  cal_fail (error, CAL_ERROR_FAILED, _ ("Cannot prepare “%s” for the simulation: %s"), folder,
            g_strerror (errno));
  cal_simulation_free (self);
  return NULL;
}

static int
remove_entry (const char *path, const struct stat *status, int type, struct FTW *place)
{
  remove (path);
  return 0;
}

void
cal_simulation_free (CalSimulation *self)
{
  nftw (self->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  if (self->watch >= 0)
    close (self->watch);
  g_ptr_array_unref (self->files);
  g_strfreev (self->models);
  g_free (self->incoming);
  g_free (self->folder);
  g_free (self->program);
  g_free (self->stand_in);
  g_free (self);
}

static void
add_path (GStrvBuilder *command, const char *option, const char *folder, const char *name)
{
  g_auto (GStrv) pieces = g_strsplit (folder, "%", -1);
  g_autofree char *escaped = g_strjoinv (strchr (name, '%') ? "%%" : "%", pieces);
  g_autofree char *word = g_strconcat (option, "=", escaped, "/", name, NULL);

  g_strv_builder_add (command, word);
}

GStrv
cal_simulation_command (CalSimulation *self, const char *path, char *const *argv)
{
  g_autoptr (GStrvBuilder) command = g_strv_builder_new ();
  g_autofree char *valgrind = g_find_program_in_path ("valgrind");

  /* A child starts with its parent's counts, and an exec drops them, so each writes them out first.
   * The user's own settings for Valgrind are for other tools. */
  g_strv_builder_add_many (
      command, valgrind ? valgrind : "valgrind", "--command-line-only=yes", "--tool=callgrind",
      "--quiet", "--trace-children=yes", "--dump-instr=yes", "--separate-threads=yes",
      "--fair-sched=try", "--dump-before=fork", "--dump-before=vfork", "--dump-before=posix_spawn*",
      "--dump-before=execve", "--dump-every-bb=" BLOCKS_PER_FILE, NULL);
  g_strv_builder_addv (command, (const char **)self->models);
  add_path (command, "--callgrind-out-file", self->incoming, "%p");
  add_path (command, "--log-file", self->folder, "log.%p");
  add_path (command, "--vgdb-prefix", self->folder, "control");

  self->program = realpath (path, NULL);
  self->stand_in = self->program ? cal_make_stand_in (self->program, self->folder) : NULL;
  g_strv_builder_add_many (command, "--", self->stand_in ? self->stand_in : argv[0], NULL);
  g_strv_builder_addv (command, (const char **)argv + 1);
  return g_strv_builder_end (command);
}

int
cal_simulation_descriptor (const CalSimulation *self)
{
  return self->watch;
}

static void
keep (CalSimulation *self, const char *name)
{
  g_autofree char *from = g_build_filename (self->incoming, name, NULL);
  g_autofree char *to = g_strdup_printf ("%s/part.%u", self->folder, self->files->len);

  /* A numbered part that was closed twice, and is gone the second time, was overwritten. */
  if (rename (from, to) == 0)
    g_ptr_array_add (self->files, g_steal_pointer (&to));
  else
    self->n_lost += strchr (name, '.') && strchr (name, '-');
}

void
cal_simulation_gather (CalSimulation *self)
{
  _Alignas(struct inotify_event) char buffer[4096];

  for (ssize_t size; (size = read (self->watch, buffer, sizeof buffer)) > 0;)
    for (char *at = buffer; at < buffer + size;) {
      const struct inotify_event *event = (gconstpointer)at;

      self->n_lost += !!(event->mask & IN_Q_OVERFLOW);
      if (event->len > 0)
        keep (self, event->name);
      at += sizeof *event + event->len;
    }
}

void
cal_simulation_release (CalSimulation *self, int pid)
{
  g_autofree char *prefix = g_strconcat ("--vgdb-prefix=", self->folder, "/control", NULL);
  g_autofree char *process = g_strdup_printf ("--pid=%d", pid);
  const char *argv[] = { "vgdb", prefix, process,           "--cmd-time-out=5",
                         "dump", "-c",   "instrumentation", "off",
                         NULL };

  g_spawn_sync (NULL, (GStrv)argv, NULL,
                G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL, NULL,
                NULL, NULL, NULL, NULL, NULL);
}

const GPtrArray *
cal_simulation_files (const CalSimulation *self)
{
  return self->files;
}

const char *
cal_simulation_original (const CalSimulation *self, const char *path)
{
  return g_strcmp0 (path, self->stand_in) == 0 ? self->program : path;
}

void
cal_simulation_diagnose (const CalSimulation *self, GArray *diagnostics)
{
  g_autoptr (GDir) files = g_dir_open (self->folder, 0, NULL);
  gboolean unknown_code = FALSE, bad_symbols = FALSE;

  for (const char *name; files && (name = g_dir_read_name (files));) {
    g_autofree char *path = g_build_filename (self->folder, name, NULL);
    g_autofree char *text = NULL;

    if (g_str_has_prefix (name, "log.") && g_file_get_contents (path, &text, NULL, NULL)) {
      unknown_code |= strstr (text, "unhandled instruction") || strstr (text, "Illegal opcode");
      bad_symbols |= strstr (text, "corrupted debuginfo") != NULL;
    }
  }
  if (unknown_code)
    cal_diagnostics_add (diagnostics, "unknown-instruction", CAL_SEVERITY_ERROR,
                         _ ("Build without -march=native, or without AVX-512 and SVE."),
                         _ ("A process ended at an instruction that Valgrind does not know, so the "
                            "figures cover only its start."));
  if (bad_symbols)
    cal_diagnostics_add (diagnostics, "unreadable-debug-information", CAL_SEVERITY_ERROR,
                         _ ("Build with -gdwarf-4, or use Valgrind 3.20 or later."),
                         _ ("Valgrind ended a process whose debug information it could not read."));
  if (self->n_lost > 0)
    cal_diagnostics_add (
        diagnostics, "lost-simulation", CAL_SEVERITY_WARNING, _ ("Measure on a quieter machine."),
        _ ("Some of what a process did before an exec was overwritten before it could be read."));
}
