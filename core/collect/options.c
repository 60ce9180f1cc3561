#include "collect/options.h"

#include "collect/counters/code-filter.h"
#include "collect/measurement.h"
#include "collect/option-values.h"
#include "collect/process-filter.h"
#include "collect/scope.h"
#include "symbols/search.h"

#include <glib/gi18n.h>

static const char *const formats[] = { "text", "csv", "json", "html", NULL };
static const char *const counter_sources[] = { "auto", "hardware", "simulated", NULL };
static const char *const cpu_details[] = { "means", "statistics", "samples", NULL };
static const char *const poolings[] = { "executable", "module", "none", NULL };
static const char *const thread_splits[] = { "sum-all", "all", NULL };
static const char *const module_defaults[] = { "all", "none", NULL };

/* clang-format off */
const CalOption cal_options[CAL_N_OPTIONS] = {
  [CAL_OPTION_DATABASE] = {
    "database", 'd', CAL_GROUP_PROJECT, CAL_VALUE_PATH, "PROJECT", N_("Project"),
    N_("The project file; profile.caliper by default") },
  [CAL_OPTION_NAME] = {
    "name", 0, CAL_GROUP_RESULT, CAL_VALUE_TEXT, "NAME", N_("Name"),
    N_("A name to find the run by") },
  [CAL_OPTION_HOST] = {
    "host", 0, CAL_GROUP_HOST, CAL_VALUE_TEXT, "HOST", N_("Host"),
    N_("Work on this machine, through ssh") },
  [CAL_OPTION_REMOTE_COMMAND] = {
    "remote-caliper", 0, CAL_GROUP_HOST, CAL_VALUE_TEXT, "PATH", N_("Its caliper"),
    N_("Where caliper is on that machine"), "caliper" },
  [CAL_OPTION_DIRECTORY] = {
    "directory", 'C', CAL_GROUP_TARGET, CAL_VALUE_PATH, "DIR", N_("Directory"),
    N_("Start the program in this directory") },
  [CAL_OPTION_ENV] = {
    "env", 0, CAL_GROUP_TARGET, CAL_VALUE_LIST, "NAME=VALUE", N_("Environment"),
    N_("Set a variable for the program"), .check = cal_check_variable },
  [CAL_OPTION_WHOLE_SYSTEM] = {
    "whole-system", 'w', CAL_GROUP_SCOPE, CAL_VALUE_FLAG, NULL, NULL,
    N_("Measure all that runs on the machine, until Ctrl+C or the end of --duration") },
  [CAL_OPTION_SCOPE] = {
    "scope", 0, CAL_GROUP_SCOPE, CAL_VALUE_TEXT, "SCOPE", NULL,
    N_("process, or system[,attr-mod|attr-proc|attr-none] to tell apart functions, only "
       "processes, or only the kernel"), .check = cal_check_scope },
  [CAL_OPTION_CPUS] = {
    "cpus", 0, CAL_GROUP_SCOPE, CAL_VALUE_TEXT, "LIST", N_("Only CPUs"),
    N_("Measure all that runs on these CPUs, such as 0-3,8"), .check = cal_check_cpus },
  [CAL_OPTION_CGROUP] = {
    "cgroup", 0, CAL_GROUP_SCOPE, CAL_VALUE_TEXT, "PATH", N_("Only cgroup"),
    N_("Measure all that runs in this cgroup, such as system.slice/nginx.service") },
  [CAL_OPTION_EXCLUDE_IDLE] = {
    "exclude-idle", 0, CAL_GROUP_SCOPE, CAL_VALUE_FLAG, NULL, N_("Leave out idle time"),
    N_("Leave out the time in which a CPU had nothing to run"), "true" },
  [CAL_OPTION_EXCLUDE_CALIPER] = {
    "exclude-caliper", 0, CAL_GROUP_SCOPE, CAL_VALUE_FLAG, NULL, N_("Leave out the collector"),
    N_("Leave out the time of caliper itself"), "true" },
  [CAL_OPTION_SAMPLING_SPEC] = {
    "sampling-spec", 's', CAL_GROUP_MEASURE, CAL_VALUE_DURATION, "PERIOD", N_("Sampling period"),
    N_("CPU time between samples, such as 250us; a variation may follow a comma"), "1ms",
    .minimum = 20 * CAL_MICROSECOND, .maximum = 10 * CAL_SECOND },
  [CAL_OPTION_VARIATION] = {
    "variation", 0, CAL_GROUP_MEASURE, CAL_VALUE_TEXT, "PERCENT", N_("Vary the period by"),
    N_("How far each run’s period may be from that of -s, to keep out of step with the program"), "5%",
    .check = cal_check_variation },
  [CAL_OPTION_WAIT_INTERVAL] = {
    "wait-interval", 0, CAL_GROUP_MEASURE, CAL_VALUE_DURATION, "PERIOD", N_("Look at waits every"),
    N_("Time between looks at the blocked threads, in overview and cstack"), "4ms",
    .minimum = 100 * CAL_MICROSECOND, .maximum = CAL_SECOND },
  [CAL_OPTION_STACK_SIZE] = {
    "stack-size", 0, CAL_GROUP_MEASURE, CAL_VALUE_INTEGER, "KB", N_("Stack copy (KB)"),
    N_("How much of the stack to unwind for each sample"), "32", .minimum = 1, .maximum = 63 },
  [CAL_OPTION_FRAME_DEPTH] = {
    "frame-depth", 0, CAL_GROUP_MEASURE, CAL_VALUE_INTEGER, "N", N_("Most frames"),
    N_("Keep only the innermost N frames of each stack"), .minimum = 1, .maximum = 1000000 },
  [CAL_OPTION_KERNEL_STACK] = {
    "kernel-stack", 0, CAL_GROUP_MEASURE, CAL_VALUE_FLAG, NULL, N_("Kernel frames"),
    N_("Keep the kernel’s frames; if false, its time goes to the code that entered it"), "true" },
  [CAL_OPTION_PROCESS] = {
    "process", 'p', CAL_GROUP_MEASURE, CAL_VALUE_LIST, "PATTERN", N_("Only processes"),
    N_("The processes to measure: all, root, root-forks, or [(OPTION,…)]PATTERN; the last match "
       "decides"), .check = cal_check_process_rule },
  [CAL_OPTION_DELAY] = {
    "delay", 0, CAL_GROUP_MEASURE, CAL_VALUE_DURATION, "TIME", N_("Delay"),
    N_("Start to measure after this time"),
    .maximum = 365 * 24 * 3600 * CAL_SECOND, .bare_unit = CAL_SECOND },
  [CAL_OPTION_START_PAUSED] = {
    "start-paused", 0, CAL_GROUP_MEASURE, CAL_VALUE_FLAG, NULL, N_("Start paused"),
    N_("Measure nothing until Resume, or until caliper gets SIGRTMIN+1; SIGRTMIN pauses") },
  [CAL_OPTION_MEMORY_USAGE] = {
    "memory-usage", 0, CAL_GROUP_MEASURE, CAL_VALUE_FLAG, NULL, N_("Memory usage"),
    N_("Follow resident, shared and private memory; --memory-usage=100ms sets the period"),
    .check = cal_check_memory_usage },
  [CAL_OPTION_SYSTEM_USAGE] = {
    "system-usage", 0, CAL_GROUP_MEASURE, CAL_VALUE_FLAG, NULL, N_("System usage"),
    N_("Total the run status, CPU, I/O and system calls; or some, as in "
       "--system-usage=runstatus:cpu:io:syscalls"), .check = cal_check_system_usage },
  [CAL_OPTION_DURATION] = {
    "duration", 'e', CAL_GROUP_MEASURE, CAL_VALUE_DURATION, "TIME", N_("Duration"),
    N_("Stop after measuring for this time, and leave the program running; 0 prints the stacks "
       "of a PID"),
    .maximum = 365 * 24 * 3600 * CAL_SECOND, .bare_unit = CAL_SECOND },
  [CAL_OPTION_WAIT_FOR_CHILDREN] = {
    "wait-for-children", 0, CAL_GROUP_MEASURE, CAL_VALUE_FLAG, NULL, N_("Wait for children"),
    N_("Go on until every process that the program started has ended") },
  [CAL_OPTION_USER_REGIONS] = {
    "user-regions", 0, CAL_GROUP_MEASURE, CAL_VALUE_FLAG, NULL, N_("Only enabled regions"),
    N_("Measure only after CALIPER_PMU_ENABLE(); --user-regions=default measures all, and takes "
       "the marks of libraries and children too"), .check = cal_check_user_regions },
  [CAL_OPTION_NO_SOURCE] = {
    "no-source", 0, CAL_GROUP_MEASURE, CAL_VALUE_FLAG, NULL, N_("Leave source out"),
    N_("Keep no copy of the source files in the project") },
  [CAL_OPTION_REPEAT] = {
    "repeat", 0, CAL_GROUP_REPEAT, CAL_VALUE_INTEGER, "N", N_("Runs"),
    N_("Measure this many times, as one group"), "1", .minimum = 1, .maximum = 10000 },
  [CAL_OPTION_JOIN] = {
    "join", 0, CAL_GROUP_REPEAT, CAL_VALUE_FLAG, NULL, N_("Join with the last run"),
    N_("Merge the run with the last one of this measurement, as for the coverage of many tests") },
  [CAL_OPTION_NO_REPORT] = {
    "no-report", 0, CAL_GROUP_RESULT, CAL_VALUE_FLAG, NULL, NULL,
    N_("Store the run and print no report") },
  [CAL_OPTION_CONTROL_FD] = {
    "control-fd", 0, CAL_GROUP_SESSION, CAL_VALUE_INTEGER, "FD",
    .minimum = 3, .maximum = G_MAXINT },
  [CAL_OPTION_IS_THERE] = { "is-there", 0, CAL_GROUP_SESSION, CAL_VALUE_FLAG },

  [CAL_OPTION_METRICS] = {
    "metrics", 'm', CAL_GROUP_MEASURE, CAL_VALUE_TEXT, "NAME,…", N_("Count"),
    N_("Events, ratios and event sets to count; “caliper info all” lists them"),
    .check = cal_check_event_list },
  [CAL_OPTION_EVENT] = {
    "event", 0, CAL_GROUP_MEASURE, CAL_VALUE_LIST, "EVENT[@N]", N_("Events to sample"),
    N_("Events to sample, every N times or else as often as -s says"),
    .check = cal_check_event_list },
  [CAL_OPTION_SOURCE] = {
    "source", 0, CAL_GROUP_MEASURE, CAL_VALUE_CHOICE, "WHICH", N_("Counters"),
    N_("Use the processor’s counters or a simulation, in place of the best there is"), "auto",
    counter_sources },
  [CAL_OPTION_EVENT_DEFAULTS] = {
    "event-defaults", 0, CAL_GROUP_MEASURE, CAL_VALUE_TEXT, "MODE", N_("Count in mode"),
    N_("Where events count and the clock is sampled: user, kernel or all; by default events count "
       "in user mode, and the clock wherever it may"),
 .check = cal_check_modes },
  [CAL_OPTION_CPU_AGGREGATION] = {
    "cpu-aggregation", 0, CAL_GROUP_MEASURE, CAL_VALUE_INTEGER, "N", N_("Interval (× 8 ms)"),
    N_("Read the ratios at intervals of N times 8 ms"), .minimum = 1, .maximum = 100000 },
  [CAL_OPTION_DCACHE_DATA_PROFILE] = {
    "dcache-data-profile", 0, CAL_GROUP_MEASURE, CAL_VALUE_FLAG, NULL, N_("Name the data"),
    N_("Charge sampled misses to variables and regions too") },
  [CAL_OPTION_DCACHE_HITS] = {
    "dcache-hits", 0, CAL_GROUP_MEASURE, CAL_VALUE_FLAG, NULL, N_("Keep hits"),
    N_("Keep the timed loads that hit the L1 cache") },
  [CAL_OPTION_DCACHE_STORES] = {
    "dcache-stores", 0, CAL_GROUP_MEASURE, CAL_VALUE_FLAG, NULL, N_("Sample stores"),
    N_("Sample stores too, where the processor can") },
  [CAL_OPTION_OPCODE_MATCH] = {
    "opcode-match", 0, CAL_GROUP_MEASURE, CAL_VALUE_TEXT, "OPCODE,…", N_("Only instructions"),
    N_("Keep the samples at these mnemonics, or at load, store, branch, jump, call, return, "
       "divide, atomic, scalar or vector instructions") },
  [CAL_OPTION_IBRP] = {
    "ibrp", 0, CAL_GROUP_MEASURE, CAL_VALUE_LIST, "CODE", N_("Only code"),
    N_("Keep the samples in this function, or in a range of the program such as 0x1130-0x1190"),
    .check = cal_check_code_ranges },
  [CAL_OPTION_DBRP] = {
    "dbrp", 0, CAL_GROUP_MEASURE, CAL_VALUE_TEXT, "DATA", N_("Watch data"),
    N_("Sample each access to VARIABLE[+OFFSET][/BYTES][:write][@PERIOD], or to an address") },
  [CAL_OPTION_CPU_DETAILS] = {
    "cpu-details", 0, CAL_GROUP_REPORT, CAL_VALUE_CHOICES, "DETAIL:…", NULL,
    N_("What to show of the ratios over time"), "statistics", cpu_details },
  [CAL_OPTION_LATENCY_BUCKETS] = {
    "latency-buckets", 0, CAL_GROUP_REPORT, CAL_VALUE_FLAG, NULL, NULL,
    N_("Split the sampled loads by their latency"), "true" },
  [CAL_OPTION_INFO_COUNTER] = {
    "counter", 'c', CAL_GROUP_INFO, CAL_VALUE_TEXT, "WORDS", NULL,
    N_("Search the events, sets and measurements; “all” lists them") },
  [CAL_OPTION_INFO_REPORT] = {
    "report", 'r', CAL_GROUP_INFO, CAL_VALUE_TEXT, "NAME", NULL,
    N_("Explain a measurement, a set or a ratio") },
  [CAL_OPTION_INFO_DETAILS] = {
    "details", 0, CAL_GROUP_INFO, CAL_VALUE_FLAG, NULL, NULL,
    N_("Show how each is defined on this machine") },

  [CAL_OPTION_DEBUG_FILE_PATH] = {
    "debug-file-path", 0, CAL_GROUP_SEARCH, CAL_VALUE_TEXT, "DIR:…", N_("Debug files"),
    N_("Also look in these folders for separate debug files") },
  [CAL_OPTION_MODULE_SEARCH_PATH] = {
    "module-search-path", 0, CAL_GROUP_SEARCH, CAL_VALUE_TEXT, "DIR:…", N_("Unstripped copies"),
    N_("Also look in these folders for copies of programs and libraries") },
  [CAL_OPTION_SOURCE_PATH_MAP] = {
    "source-path-map", 0, CAL_GROUP_SEARCH, CAL_VALUE_TEXT, "FROM=TO:…", N_("Moved source"),
    N_("Source that was built in FROM is now in TO"), .check = cal_check_source_map },
  [CAL_OPTION_KERNEL_PATH] = {
    "kernel-path", 0, CAL_GROUP_MEASURE, CAL_VALUE_PATH, "FILE", N_("Kernel symbols"),
    N_("The running kernel’s vmlinux, or a copy of /proc/kallsyms") },
  [CAL_OPTION_SERVER] = {
    "server", 0, CAL_GROUP_FETCH, CAL_VALUE_TEXT, "URL", N_("Server"),
    N_("The debuginfod servers to ask, or “none”; $DEBUGINFOD_URLS by default") },

  [CAL_OPTION_OUTPUT_FILE] = {
    "output-file", 'o', CAL_GROUP_OUTPUT | CAL_GROUP_EXPORT, CAL_VALUE_PATH, "FILE", NULL,
    N_("Write to this file in place of standard output") },
  [CAL_OPTION_FORMAT] = {
    "format", 0, CAL_GROUP_OUTPUT, CAL_VALUE_CHOICE, "FORMAT", NULL,
    N_("The form of the output"), "text", formats },
  [CAL_OPTION_CSV] = {
    "csv", 0, CAL_GROUP_OUTPUT, CAL_VALUE_PATH, "FILE", NULL,
    N_("The same as --format csv -o FILE") },

  [CAL_OPTION_TABLES] = {
    "tables", 0, CAL_GROUP_REPORT, CAL_VALUE_CHOICES, "TABLE,…", NULL,
    N_("The tables to report, in place of the measurement’s own"), NULL, cal_report_table_names },
  [CAL_OPTION_REPORT_DETAILS] = {
    "report-details", 'r', CAL_GROUP_REPORT, CAL_VALUE_CHOICES, "DETAIL:…", NULL,
    N_("What to show of the hot functions"), "statement", cal_report_detail_names },
  [CAL_OPTION_CONTEXT_LINES] = {
    "context-lines", 0, CAL_GROUP_REPORT, CAL_VALUE_TEXT, "N|all", NULL,
    N_("Lines and instructions to show around those that have a cost"), "0",
    .check = cal_check_context_lines },
  [CAL_OPTION_SORT_BY] = {
    "sort-by", 0, CAL_GROUP_REPORT, CAL_VALUE_TEXT, "KEY[,METRIC]", NULL,
    N_("Sort and cut by self or total cost, or list by name"), "self", .check = cal_check_sort_by },
  [CAL_OPTION_SUMMARY_CUTOFF] = {
    "summary-cutoff", 0, CAL_GROUP_REPORT, CAL_VALUE_CUTOFF, "CUTOFF", NULL,
    N_("Where function and module lists end: PERCENT[,CUMULATIVE[,MINIMUM ROWS]]"), "0.1,100,5" },
  [CAL_OPTION_DETAIL_CUTOFF] = {
    "detail-cutoff", 0, CAL_GROUP_REPORT, CAL_VALUE_CUTOFF, "CUTOFF", NULL,
    N_("The same for the functions whose lines are shown"), "2,100,3" },
  [CAL_OPTION_PROCESS_CUTOFF] = {
    "process-cutoff", 0, CAL_GROUP_REPORT, CAL_VALUE_CUTOFF, "CUTOFF", NULL,
    N_("The same for processes and threads"), "2,100,5" },
  [CAL_OPTION_CALLPATH_CUTOFF] = {
    "callpath-cutoff", 0, CAL_GROUP_REPORT, CAL_VALUE_CUTOFF, "CUTOFF", NULL,
    N_("The same for hot paths, call trees and the call graph"), "5,100,5" },
  [CAL_OPTION_PRIM_CUTOFF] = {
    "prim-cutoff", 0, CAL_GROUP_REPORT, CAL_VALUE_CUTOFF, "CUTOFF", NULL,
    N_("The same for the waits and the holders, by their share of the blocked time"), "1,100,10" },
  [CAL_OPTION_FULL_NAMES] = {
    "full-names", 0, CAL_GROUP_REPORT, CAL_VALUE_FLAG, NULL, NULL,
    N_("Shorten no C++ name, path or call path in a text report") },
  [CAL_OPTION_THREADS] = {
    "threads", 0, CAL_GROUP_REPORT, CAL_VALUE_CHOICE, "WHICH", NULL,
    N_("List the functions of all threads summed, or of each thread too"), "sum-all",
    thread_splits },
  [CAL_OPTION_PER_MODULE_DATA] = {
    "per-module-data", 0, CAL_GROUP_REPORT, CAL_VALUE_FLAG, NULL, NULL,
    N_("List the functions of each module too") },
  [CAL_OPTION_MODULE_DEFAULT] = {
    "module-default", 0, CAL_GROUP_REPORT, CAL_VALUE_CHOICE, "WHICH", NULL,
    N_("The modules whose functions are listed or counted, before the next two options"), "all",
    module_defaults },
  [CAL_OPTION_MODULE_INCLUDE] = {
    "module-include", 0, CAL_GROUP_REPORT, CAL_VALUE_LIST, "MODULE:…", NULL,
    N_("With --module-default none, list the functions of these") },
  [CAL_OPTION_MODULE_EXCLUDE] = {
    "module-exclude", 0, CAL_GROUP_REPORT, CAL_VALUE_LIST, "MODULE:…", NULL,
    N_("List no functions of these: names such as libc, paths, or folders that end in /") },

  [CAL_OPTION_TIME] = {
    "time", 0, CAL_GROUP_FILTER, CAL_VALUE_TEXT, "FROM-TO", NULL,
    N_("Only this part of the run, such as 500ms-2s; either end may be left out"),
    .check = cal_check_time_range },
  [CAL_OPTION_ONLY_PROCESS] = {
    "only-process", 0, CAL_GROUP_FILTER, CAL_VALUE_LIST, "PID|NAME", NULL,
    N_("Only this process") },
  [CAL_OPTION_ONLY_THREAD] = {
    "only-thread", 0, CAL_GROUP_FILTER, CAL_VALUE_LIST, "TID|NAME", NULL,
    N_("Only this thread") },
  [CAL_OPTION_ONLY_OBJECT] = {
    "only-object", 0, CAL_GROUP_FILTER, CAL_VALUE_LIST, "OBJECT", NULL,
    N_("Only the waits for this object or kind of object, or the faults on this data") },
  [CAL_OPTION_ONLY_REGION] = {
    "only-region", 0, CAL_GROUP_FILTER, CAL_VALUE_LIST, "NAME", NULL,
    N_("Only what threads did in this region, which the program marked") },
  [CAL_OPTION_ONLY_MODULE] = {
    "only-module", 0, CAL_GROUP_FILTER, CAL_VALUE_LIST, "MODULE", NULL,
    N_("Only the time spent in this program or library") },
  [CAL_OPTION_FOCUS] = {
    "focus", 0, CAL_GROUP_FILTER, CAL_VALUE_LIST, "FUNCTION", NULL,
    N_("Only this function and what it calls") },
  [CAL_OPTION_SKIP_FUNCTIONS] = {
    "skip-functions", 0, CAL_GROUP_FILTER, CAL_VALUE_LIST, "FUNCTION", NULL,
    N_("Hide this function, charging its cost to its callers") },
  [CAL_OPTION_STOP_FUNCTIONS] = {
    "stop-functions", 0, CAL_GROUP_FILTER, CAL_VALUE_LIST, "FUNCTION", NULL,
    N_("Charge all that this function calls to the function") },
  [CAL_OPTION_MY_CODE] = {
    "my-code", 0, CAL_GROUP_FILTER, CAL_VALUE_FLAG, NULL, NULL,
    N_("Charge libraries and the kernel to the line of yours that called them") },
  [CAL_OPTION_NOINLINES] = {
    "noinlines", 0, CAL_GROUP_FILTER, CAL_VALUE_FLAG, NULL, NULL,
    N_("Charge inlined code to the function that holds it"), .opposite = "inlines" },
  [CAL_OPTION_NO_IDLE] = {
    "no-idle", 0, CAL_GROUP_FILTER, CAL_VALUE_FLAG, NULL, NULL,
    N_("Leave out workers that wait for work, and threads that wait for others to end") },
  [CAL_OPTION_FOLD_RECURSION] = {
    "fold-recursion", 0, CAL_GROUP_REPORT, CAL_VALUE_FLAG, NULL, NULL,
    N_("Show each function once on a path of a call tree") },

  [CAL_OPTION_ADVICE_CLASSES] = {
    "advice-classes", 0, CAL_GROUP_ADVICE, CAL_VALUE_CHOICES, "CLASS,…", NULL,
    N_("Only advice of these classes"), NULL, cal_advice_class_names },
  [CAL_OPTION_ADVICE_CUTOFF] = {
    "advice-cutoff", 0, CAL_GROUP_ADVICE, CAL_VALUE_TEXT, "INDEX[,COUNT]", NULL,
    N_("The least index, from 0 to 100, and the most pieces of advice"), "10,15",
    .check = cal_check_advice_cutoff },
  [CAL_OPTION_ADVICE_DETAILS] = {
    "advice-details", 0, CAL_GROUP_ADVICE, CAL_VALUE_CHOICES, "PART,…", NULL,
    N_("Only these parts of each piece of advice"), NULL, cal_advice_detail_names },
  [CAL_OPTION_RULE_FILES] = {
    "rule-files", 0, CAL_GROUP_ADVICE, CAL_VALUE_LIST, "FILE,…", NULL,
    N_("Also apply these rule files, or folders of them") },
  [CAL_OPTION_ANALYSIS_FOCUS] = {
    "analysis-focus", 0, CAL_GROUP_FOCUS, CAL_VALUE_LIST, "PROGRAM,…", NULL,
    N_("Advise on the processes of these programs, or on “all”, in any run of the project") },

  [CAL_OPTION_GROUP_BY] = {
    "group-by", 0, CAL_GROUP_MERGE, CAL_VALUE_CHOICE, "WHAT", N_("Pool processes by"),
    N_("Pool the processes of one name, all processes, or none"), "executable", poolings },
  [CAL_OPTION_MEASUREMENT] = {
    "measurement", 0, CAL_GROUP_PAIRS, CAL_VALUE_TEXT, "NAME", N_("Measurement"),
    N_("What to measure"), CAL_DEFAULT_MEASUREMENT, .check = cal_check_measurement },
  [CAL_OPTION_MAX_PAIRS] = {
    "max-pairs", 0, CAL_GROUP_PAIRS, CAL_VALUE_INTEGER, "N", N_("Most pairs"),
    N_("Give up after this many pairs of runs"), "30", .minimum = 2, .maximum = 1000 },
  [CAL_OPTION_METRIC] = {
    "metric", 0, CAL_GROUP_METRIC, CAL_VALUE_TEXT, "NAME", N_("Metric"),
    N_("The metric to look at") },
  [CAL_OPTION_SHARES] = {
    "shares", 0, CAL_GROUP_DIFF, CAL_VALUE_FLAG, NULL, N_("Compare shares"),
    N_("Compare each function’s share of the total, in place of its cost") },
  [CAL_OPTION_MIN_EFFECT] = {
    "min-effect", 0, CAL_GROUP_DIFF, CAL_VALUE_PERCENT, "PERCENT", N_("Least change"),
    N_("The least change that counts as one"), "5%" },
  [CAL_OPTION_FAIL_ABOVE] = {
    "fail-above", 0, CAL_GROUP_DIFF, CAL_VALUE_PERCENT, "PERCENT", NULL,
    N_("Exit with 1 if the new side is slower by more than this, and 2 if that is unclear") },
  [CAL_OPTION_KEEP_SOURCE] = {
    "keep-source", 0, CAL_GROUP_IMPORT | CAL_GROUP_SCOPE, CAL_VALUE_FLAG, NULL,
    N_("Keep source files"),
    N_("Keep a copy of the source files, which an import and a run of the whole system do not") },
  [CAL_OPTION_EXPORT_FORMAT] = {
    "format", 0, CAL_GROUP_EXPORT, CAL_VALUE_CHOICE, "FORMAT", NULL,
    N_("The format, unless the name of the file tells it"), NULL, cal_export_format_names },
  [CAL_OPTION_SHARE_FILE] = {
    "output-file", 'o', CAL_GROUP_SHARE, CAL_VALUE_PATH, "FILE", NULL,
    N_("The project file to make") },
  [CAL_OPTION_SHARE_NO_SOURCE] = {
    "no-source", 0, CAL_GROUP_SHARE, CAL_VALUE_FLAG, NULL, NULL,
    N_("Leave out source files and machine code") },
  [CAL_OPTION_SHARE_NO_HOST] = {
    "no-host", 0, CAL_GROUP_SHARE, CAL_VALUE_FLAG, NULL, NULL,
    N_("Leave out the host’s details, the variables, and your name in paths") },

  [CAL_OPTION_OPTIONS_FILE] = {
    "options-file", 'f', CAL_GROUP_GENERAL, CAL_VALUE_PATH, "FILE", NULL,
    N_("Read options, and perhaps a measurement and a program, from this file") },
  [CAL_OPTION_READ_INIT_FILE] = {
    "read-init-file", 0, CAL_GROUP_GENERAL, CAL_VALUE_FLAG, NULL, NULL,
    N_("Take settings from .caliperinit"), "true" },
  [CAL_OPTION_HELP] = {
    "help", 'h', CAL_GROUP_GENERAL, CAL_VALUE_FLAG, NULL, NULL, N_("Show this help") },
};
/* clang-format on */

CalOptionId
cal_option_find (const char *name)
{
  CalOptionId id = 0;

  while (id < CAL_N_OPTIONS && !g_str_equal (cal_options[id].name, name))
    id++;
  return id;
}
