#pragma once

#include "model/names.h"
#include "model/units.h"

/* One measurement's results. Whoever makes a run fills it; after that it never changes, and threads
 * share it by reference. Times are nanoseconds from the run's start, and a gint64 that was not
 * measured is CAL_ABSENT. Each enumeration has a list of the names that files and queries use. */

typedef enum {
  CAL_RUN_RUNNING,
  CAL_RUN_COMPLETE,
  CAL_RUN_INTERRUPTED,
} CalRunStatus;

extern const char *const cal_run_status_names[];

/* The facts of a run, which a project lists without loading it. Any text may be NULL. */
typedef struct {
  gint64 id; /* in its project */
  gint64 group_id;
  char *uuid;
  char *name;
  char *measurement;
  CalRunStatus status;
  gint64 started; /* nanoseconds since 1970 */
  gint64 wall, user, system;
  gint64 exit_code;   /* absent if a signal ended the program, or it was left running */
  gint64 exit_signal; /* absent unless one ended it */
  gint64 samples;     /* taken */
  gint64 lost;        /* dropped by the kernel */
  gint64 truncated;   /* taken, with a stack that does not reach its root */
  char *command;
  char *directory;
  char *specification; /* see cal_spec_to_text() */
  char *host, *kernel, *architecture, *processor;
  gint64 cpus;
  gint64 rank;       /* in a parallel job; else absent */
  gint64 other_work; /* the CPU time that the rest of the machine used meanwhile */
  char *git_commit;
  char *pair;    /* shared with the one run that this was measured beside, for a comparison */
  gint64 merged; /* how many runs were added up in this one; absent if it was measured */
  gint64 turns;  /* how many of those follow each other in the wall time; a job's ranks overlap */
  char *note, *folder;
  gint64 baseline; /* 1 or 0 */
  char *version;   /* of the program that made the run */
} CalRunInfo;

CalRunInfo *cal_run_info_new (void);
void cal_run_info_free (CalRunInfo *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalRunInfo, cal_run_info_free)

typedef enum {
  CAL_METRIC_HARDWARE,
  CAL_METRIC_TIMER,
  CAL_METRIC_KERNEL,
  CAL_METRIC_INSTRUMENTED,
  CAL_METRIC_SIMULATED,
  CAL_METRIC_IMPORTED,
} CalMetricSource;

extern const char *const cal_metric_source_names[]; /* marked for translation */

/* What tells a metric's callers. Where that is arcs, each sample's stack is a single frame. */
typedef enum {
  CAL_CALLERS_STACKS,
  CAL_CALLERS_ARCS,    /* each has the cost of its calls, with all that they call */
  CAL_CALLERS_COUNTS,  /* the metric counts calls, and so do its arcs; nothing adds up to callers */
  CAL_CALLERS_REACHED, /* nothing: the metric says which functions ran, and each counts once */
} CalCallers;

extern const char *const cal_callers_names[];

typedef struct {
  char *name;
  CalUnit unit;
  CalMetricSource source;
  gint64 period; /* between samples, in the unit */
  CalId part_of; /* a metric that has no samples, and is the sum of its parts; or CAL_NONE */
  CalCallers callers;
  gint64 merged; /* how many runs were added up in it, a job's ranks being one; or absent */
} CalMetric;

/* Why a metric has no flame graph or call tree, in a sentence for people; NULL if it has them. */
const char *cal_metric_why_no_stacks (const CalMetric *metric);

/* Whether each sample is at the entry of a function. One of no weight says that the function was
 * watched or, if its subject is a CAL_OBJECT_NOT_COUNTED, that it could not be. */
static inline gboolean
cal_metric_counts_entries (const CalMetric *metric)
{
  return metric->callers == CAL_CALLERS_COUNTS || metric->callers == CAL_CALLERS_REACHED;
}

/* Whether each sample is a stretch of time, as long as its weight, that ended at its time. */
static inline gboolean
cal_metric_has_spans (const CalMetric *metric)
{
  return metric->unit == CAL_UNIT_NANOSECONDS && metric->source == CAL_METRIC_KERNEL;
}

typedef enum {
  CAL_ORIGIN_START,
  CAL_ORIGIN_FORK,
  CAL_ORIGIN_EXEC,
  CAL_ORIGIN_ATTACH,
} CalOrigin;

extern const char *const cal_origin_names[];

/* One program image: an exec starts a new entry with the same pid, whose parent is the old one. */
typedef struct {
  gint64 pid, ppid;
  CalId parent; /* an earlier process, or CAL_NONE */
  CalOrigin origin;
  char *name;
  char *executable; /* or NULL */
  char *command;    /* or NULL */
  gint64 start, end;
  gint64 exit_code, exit_signal;
  gint64 rank; /* in a merge of a parallel job's runs; else absent */
  char *host;  /* of that rank, or NULL */
} CalProcess;

typedef struct {
  gint64 tid;
  CalId process;
  char *name;
  gint64 start, end;
} CalThread;

typedef enum {
  CAL_MODULE_PROGRAM,
  CAL_MODULE_LIBRARY,
  CAL_MODULE_KERNEL,
  CAL_MODULE_VDSO,
  CAL_MODULE_ANONYMOUS, /* code outside any file, as a JIT compiler makes */
  CAL_MODULE_PLACEHOLDER,
} CalModuleKind;

extern const char *const cal_module_kind_names[];

typedef struct {
  CalModuleKind kind;
  char *name;      /* "libc.so.6", "[kernel]" */
  char *path;      /* or NULL */
  char *build_id;  /* in hexadecimal, or NULL */
  gint64 modified; /* nanoseconds since 1970 */
} CalModule;

/* Every run starts with these modules. */
enum {
  CAL_NO_MODULE, /* for placeholders, and addresses in no known mapping */
  CAL_KERNEL_MODULE,
};

/* An instruction. A caller's frame has the return address less one, which is inside the call. */
typedef struct {
  guint64 address; /* as in the ELF file; the run-time address for modules that have no file */
  CalId module;
} CalFrame;

/* Every run starts with these frames, and a function of the same id for each. They stand for what
 * has no address. */
typedef enum {
  CAL_FRAME_TRUNCATED, /* the root of each stack that was cut short */
  CAL_FRAME_FILTERED,  /* stands in when a filter leaves a stack no frame */
  CAL_FRAME_NO_STACK,  /* time in a wait whose stack was not seen */
  CAL_FRAME_IN_KERNEL, /* this and the next two carry time that no sample saw */
  CAL_FRAME_TOO_SHORT,
  CAL_FRAME_LOST,
  CAL_N_PLACEHOLDERS,
} CalPlaceholder;

/* A stack is the id of its innermost node. */
typedef struct {
  CalId parent; /* an earlier node, or CAL_NONE */
  CalId frame;
} CalNode;

typedef enum {
  CAL_OBJECT_MUTEX,
  CAL_OBJECT_RWLOCK,
  CAL_OBJECT_CONDITION,
  CAL_OBJECT_SEMAPHORE,
  CAL_OBJECT_BARRIER,
  CAL_OBJECT_FUTEX, /* of no known primitive */
  CAL_OBJECT_JOIN,
  CAL_OBJECT_CHILD,
  CAL_OBJECT_PIPE,
  CAL_OBJECT_SOCKET,
  CAL_OBJECT_FILE,
  CAL_OBJECT_POLL_SET,
  CAL_OBJECT_SLEEP,
  CAL_OBJECT_SIGNAL,
  CAL_OBJECT_SYSTEM_CALL, /* any other; the name is the call's */
  CAL_OBJECT_KERNEL,      /* outside any system call, as in a page fault or when stopped */
  CAL_OBJECT_UNKNOWN,
  CAL_OBJECT_REGION,      /* no wait: the name of some CalRegions */
  CAL_OBJECT_NOT_COUNTED, /* no wait: its name says why a function could not be counted */

  CAL_OBJECT_GLOBAL,
  CAL_FIRST_DATA_KIND = CAL_OBJECT_GLOBAL,
  CAL_OBJECT_HEAP,
  CAL_OBJECT_STACK,
  CAL_OBJECT_MAPPED_FILE,
  CAL_OBJECT_OTHER_MEMORY,
} CalObjectKind;

extern const char *const cal_object_kind_names[];

/* Something that a thread waits for, or data that it touches. */
typedef struct {
  CalObjectKind kind;
  char *name; /* a symbol, an address or a path; or NULL */
} CalObject;

/* What served a load. */
typedef enum {
  CAL_MEMORY_UNKNOWN,
  CAL_MEMORY_L1,
  CAL_MEMORY_FILL_BUFFER, /* the line was on its way to L1 already */
  CAL_MEMORY_L2,
  CAL_MEMORY_L3,
  CAL_MEMORY_OTHER_CACHE, /* a fourth level, or another core's */
  CAL_MEMORY_RAM,
  CAL_MEMORY_REMOTE_CACHE,
  CAL_MEMORY_REMOTE_RAM,
  CAL_MEMORY_DEVICE, /* I/O, uncached, persistent or CXL memory */
  CAL_N_MEMORY_LEVELS,
} CalMemoryLevel;

extern const char *const cal_memory_level_names[];
const char *cal_memory_level_title (CalMemoryLevel level);

/* What a sample is about, besides its stack: a wait, which may have a holder, or an access to data,
 * which may have a latency and a level. Data that is not known is CAL_OBJECT_OTHER_MEMORY. */
typedef struct {
  CalId object;
  CalId holder;       /* the thread that had the lock, or CAL_NONE */
  CalId holder_stack; /* where that was meanwhile, or CAL_NONE */
  guint32 latency;    /* in cycles; 0 if it was not measured */
  CalMemoryLevel level;
} CalSubject;

/* The first subject of every run. Its object is CAL_NONE. */
#define CAL_NO_SUBJECT 0

typedef struct {
  gint64 time; /* absent for a cost that belongs to no one moment */
  gint64 weight;
  CalId stack;
  CalId thread;
  guint16 cpu; /* or CAL_NO_CPU */
  guint16 metric;
  CalId subject;
} CalSample;

#define CAL_NO_CPU G_MAXUINT16

/* An array for each field of CalSample, so that a pass reads only what it needs. */
typedef struct {
  GArray *time, *weight, *stack, *thread, *cpu, *metric, *subject;
} CalSamples;

/* The calls from one instruction to one function. Arcs are never turned into stacks. */
typedef struct {
  CalId site;   /* a frame */
  CalId callee; /* a frame in the function that is called */
  CalId thread;
  guint16 metric;
  guint16 reenters; /* 1 if the callee is known to have been on the stack already */
  gint64 value;     /* see CalCallers */
} CalArc;

/* The processor's records of one branch to one target. */
typedef struct {
  CalId from, to; /* frames */
  CalId thread;
  gint64 taken;
  gint64 judged, mispredicted; /* how many records told of the prediction, and how many of a miss */
  gint64 timed, cycles;        /* how many told the cycles since the branch before, and their sum */
} CalBranch;

static inline void
cal_branch_add (CalBranch *sum, const CalBranch *more)
{
  sum->taken += more->taken;
  sum->judged += more->judged;
  sum->mispredicted += more->mispredicted;
  sum->timed += more->timed;
  sum->cycles += more->cycles;
}

/* A stretch of a thread's time that the program marked. */
typedef struct {
  gint64 start, length;
  CalId thread;
  CalId name; /* an object */
} CalRegion;

/* A figure for the run as a whole. */
typedef struct {
  char *section; /* "events", "derived", "system", "system_calls" or "memory" */
  char *name;    /* stable, for scripts: "read-bytes" */
  char *title;   /* for people */
  CalUnit unit;
  CalMetricSource source;
  gint64 value;
  gint64 count;       /* how many calls or events made up the value, or a quotient's divisor */
  gint64 is_level;    /* 1 for a peak or a size, which do not add up over runs */
  char *reason;       /* why the value is absent or partial; or NULL */
  gint64 scaled_from; /* the ppm of the time that it was estimated from; 0 if it is not scaled */
} CalFigure;

/* Something that is read now and then, such as resident memory. */
typedef struct {
  char *name, *title;
  CalUnit unit;
  CalMetricSource source;
} CalGauge;

typedef struct {
  gint64 time, value;
  CalId gauge;
} CalReading;

typedef enum {
  CAL_SEVERITY_NOTE,
  CAL_SEVERITY_WARNING,
  CAL_SEVERITY_ERROR,
} CalSeverity;

extern const char *const cal_severity_names[]; /* marked for translation */

typedef struct {
  char *code; /* stable, for scripts: "lost-samples" */
  CalSeverity severity;
  char *message; /* what happened, and why */
  char *remedy;  /* or NULL */
} CalDiagnostic;

/* The code of the diagnostic that labels a run which timers sampled, for want of perf events. */
#define CAL_TIMERS_DIAGNOSTIC "timers-used"

/* An array of CalDiagnostic that owns its texts. */
GArray *cal_diagnostics_new (void);
void cal_diagnostics_add (GArray *diagnostics, const char *code, CalSeverity severity,
                          const char *remedy, const char *format, ...) G_GNUC_PRINTF (5, 6);

/* The arrays own their elements' texts. */
typedef struct {
  CalRunInfo *info;
  GArray *metrics;     /* CalMetric */
  GArray *processes;   /* CalProcess */
  GArray *threads;     /* CalThread */
  GArray *modules;     /* CalModule */
  GArray *diagnostics; /* CalDiagnostic */
  GArray *objects;     /* CalObject */
  GArray *figures;     /* CalFigure */
  GArray *gauges;      /* CalGauge */
  GArray *readings;    /* CalReading */
  GArray *subjects;    /* CalSubject */
  GArray *frames;      /* CalFrame */
  GArray *nodes;       /* CalNode */
  GArray *arcs;        /* CalArc; like ones add up */
  GArray *branches;    /* CalBranch; like ones add up */
  GArray *regions;     /* CalRegion, in no order */
  CalSamples samples;
  CalNames *names;
  guint mean_of; /* 1, unless weights and times are means over this many runs */

  CalIndexMap frame_ids, node_ids, subject_ids, arc_ids, branch_ids;
} CalRun;

/* A new run, with a UUID and the placeholders. */
CalRun *cal_run_new (void);

/* A run with nothing at all in it, to be read from a file. */
CalRun *cal_run_new_empty (void);

CalRun *cal_run_ref (CalRun *self);
void cal_run_unref (CalRun *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalRun, cal_run_unref)

/* These copy their texts as valid UTF-8, and leave the other fields absent. */
CalId cal_run_add_metric (CalRun *self, const char *name, CalUnit unit, CalMetricSource source,
                          gint64 period);
CalId cal_run_add_process (CalRun *self, gint64 pid, CalId parent, CalOrigin origin,
                           const char *name);
CalId cal_run_add_thread (CalRun *self, gint64 tid, CalId process, const char *name);
CalId cal_run_add_module (CalRun *self, CalModuleKind kind, const char *name, const char *path);
CalId cal_run_add_object (CalRun *self, CalObjectKind kind, const char *name);

/* Adds the metric “calls”, or “reached”. */
CalId cal_run_add_counts_metric (CalRun *self, gboolean is_coverage, CalMetricSource source);

/* These copy their texts too. */
CalId cal_run_add_figure (CalRun *self, CalFigure figure);
CalId cal_run_add_gauge (CalRun *self, CalGauge gauge);

/* Replaces a text of a run with a copy of VALUE that is valid UTF-8, or with NULL. */
void cal_set_text (char **field, const char *value);

/* These return the id of an equal entry added earlier, if there is one. */
CalId cal_run_add_frame (CalRun *self, CalId module, guint64 address);
CalId cal_run_add_node (CalRun *self, CalId parent, CalId frame);
CalId cal_run_add_subject (CalRun *self, CalSubject subject);

/* These add to a like entry, unless that has been stored. */
void cal_run_add_arc (CalRun *self, CalArc arc);
void cal_run_add_branch (CalRun *self, CalBranch branch);

void cal_run_add_sample (CalRun *self, CalSample sample);
CalSample cal_run_sample (const CalRun *self, guint index);
void cal_run_set_sample (CalRun *self, guint index, CalSample sample);

/* Forgets all but the first COUNT samples. */
void cal_run_keep_samples (CalRun *self, guint count);

/* Forgets the samples, arcs, branches and regions, once they are stored, so that a long run needs
 * little memory. */
void cal_run_drop_samples (CalRun *self);

/* Whether it has a metric, every frame has a name, and every id leads somewhere. */
gboolean cal_run_is_consistent (const CalRun *self);

/* CAL_NONE if the run has no such metric. */
CalId cal_run_find_metric (const CalRun *self, const char *name);

/* Whether a sample that ends in FRAME is accounted time, and so no sample to count. */
static inline gboolean
cal_frame_is_unsampled (CalId frame)
{
  return frame >= CAL_FRAME_IN_KERNEL && frame < CAL_N_PLACEHOLDERS;
}
