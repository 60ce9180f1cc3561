#include "model/glossary.h"

#include <glib/gi18n.h>

typedef struct {
  const char *name, *meaning;
} Entry;

static const Entry columns[] = {
  { "address", N_ ("The instruction’s address in its program or library") },
  { "base", N_ ("On the side that is compared with") },
  { "callee", N_ ("The function that is called") },
  { "caller", N_ ("The function that makes the call") },
  { "change", N_ ("After less before") },
  { "command", N_ ("The program with its arguments") },
  { "condition", N_ ("What the two sides were measured under") },
  { "count", N_ ("How many times it happened") },
  { "cpu", N_ ("The processor that the thread was on") },
  { "file", N_ ("The source file") },
  { "first", N_ ("The first reading") },
  { "function", N_ ("The function, whether it was called or inlined") },
  { "gauge", N_ ("What was read now and then") },
  { "git_commit", N_ ("The commit that was checked out where the program ran") },
  { "holder_file", N_ ("The source file that the lock’s holder was in") },
  { "holder_line", N_ ("The line that the lock’s holder was on") },
  { "host", N_ ("The machine that it ran on") },
  { "instruction", N_ ("The machine code, as it was when it was measured") },
  { "last", N_ ("The last reading") },
  { "line", N_ ("The number of the source line") },
  { "longest", N_ ("The longest single one") },
  { "maximum", N_ ("The largest value") },
  { "mean", N_ ("The average value") },
  { "metric", N_ ("What was measured") },
  { "minimum", N_ ("The smallest value") },
  { "mispredicted", N_ ("How often the processor guessed this branch wrongly") },
  { "module", N_ ("The program or library that holds the code") },
  { "name", N_ ("Its name") },
  { "new", N_ ("On the side that is judged") },
  { "object", N_ ("What was waited for, or the data that was touched") },
  { "origin", N_ ("How the process began: launched, forked, by exec, or attached to") },
  { "path", N_ ("Where the file was when it was measured") },
  { "peak_time", N_ ("When the peak was, from the start of the run") },
  { "pid", N_ ("The number of the process") },
  { "process", N_ ("The name of the program that the process ran") },
  { "rank", N_ ("The number of the process in its parallel job") },
  { "reason", N_ ("Why the figure is absent or partial") },
  { "region", N_ ("A part of the program that it marks itself") },
  { "run", N_ ("The number of the run in its project") },
  { "runs", N_ ("How many runs the figure is of") },
  { "sample", N_ ("The number of the sample in its thread") },
  { "samples", N_ ("How many samples the figure rests on") },
  { "source", N_ ("Where it comes from") },
  { "started", N_ ("When the run began") },
  { "status", N_ ("How it ended") },
  { "target", N_ ("The function that the branch leads to") },
  { "target_address", N_ ("The address that the branch leads to") },
  { "target_line", N_ ("The line that the branch leads to") },
  { "text", N_ ("The source line, as it was when it was measured") },
  { "thread", N_ ("The name of the thread") },
  { "tid", N_ ("The number of the thread") },
  { "time", N_ ("From the start of the run") },
  { "total", N_ ("The sum of it all") },
  { "value", N_ ("The measured amount") },
};

static const Entry metrics[] = {
  { "blocked", N_ ("Time in which a thread slept, waiting for a lock, input or the like") },
  { "branch-misses", N_ ("Branches whose way the processor guessed wrongly") },
  { "branches", N_ ("Branch instructions that were executed") },
  { "calls", N_ ("The exact number of times that a function was entered") },
  { "context-switches", N_ ("Times that a thread gave up its processor, or lost it") },
  { "cpu", N_ ("Time in which a thread was running on a processor") },
  { "cycles", N_ ("Clock cycles of the processor") },
  { "dcache-misses", N_ ("Data that was not in the first-level cache") },
  { "dtlb-l2-hits", N_ ("Data pages that only the second-level TLB knew") },
  { "dtlb-misses", N_ ("Data pages that the first-level TLB did not know") },
  { "dtlb-walks", N_ ("Data pages that had to be looked up in the page tables") },
  { "icache-misses", N_ ("Code that was not in the first-level cache") },
  { "instructions", N_ ("Instructions that were executed") },
  { "interrupts", N_ ("Interrupts that came while a thread was running") },
  { "itlb-l2-hits", N_ ("Code pages that only the second-level TLB knew") },
  { "itlb-misses", N_ ("Code pages that the first-level TLB did not know") },
  { "itlb-walks", N_ ("Code pages that had to be looked up in the page tables") },
  { "l2-code-misses", N_ ("Code that was not in the second-level cache") },
  { "llc-data-misses", N_ ("Data that was in no cache, and came from memory") },
  { "major-faults", N_ ("Page faults that had to read from storage") },
  { "migrations", N_ ("Times that a thread was moved to another processor") },
  { "page-faults", N_ ("Touches of memory that the kernel had to map first") },
  { "preempted", N_ ("Time in which a thread could have run, but had no processor") },
  { "reached", N_ ("1 for a function that ran, and 0 for one that did not") },
  { "system-calls", N_ ("Calls of the kernel") },
  { "wall", N_ ("The lifetime of threads: running, blocked and preempted together") },
};

static const char *const sources[] = {
  [CAL_METRIC_HARDWARE] = N_ ("From the processor’s counters"),
  [CAL_METRIC_TIMER] = N_ ("Sampled with a timer"),
  [CAL_METRIC_KERNEL] = N_ ("From the kernel’s own records"),
  [CAL_METRIC_INSTRUMENTED] = N_ ("Counted inside the program"),
  [CAL_METRIC_SIMULATED] = N_ ("Simulated on a model of a processor, not measured"),
  [CAL_METRIC_IMPORTED] = N_ ("Imported from another tool’s file"),
};

static const char *
look_up (const Entry *entries, guint n_entries, const char *name)
{
  for (guint i = 0; i < n_entries; i++)
    if (g_str_equal (entries[i].name, name))
      return _ (entries[i].meaning);
  return NULL;
}

const char *
cal_column_explain (const CalColumn *column)
{
  return column->help ? column->help : look_up (columns, G_N_ELEMENTS (columns), column->id);
}

char *
cal_metric_explain (const CalMetric *metric)
{
  const char *meaning = look_up (metrics, G_N_ELEMENTS (metrics), metric->name);

  return g_strdup_printf ("%s: %s\n%s", metric->name,
                          meaning ? meaning : _ ("The event of that name"),
                          _ (sources[metric->source]));
}
