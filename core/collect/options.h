#pragma once

#include "model/types.h"

/* Every option is declared once, in options.c. The command line, --help, measurement files, saved
 * specifications and the Collect form all read that table. */

typedef enum {
  CAL_OPTION_DATABASE,
  CAL_OPTION_NAME,
  CAL_OPTION_HOST,
  CAL_OPTION_REMOTE_COMMAND,
  CAL_OPTION_DIRECTORY,
  CAL_OPTION_ENV,
  CAL_OPTION_SOURCE,
  CAL_OPTION_METRICS,
  CAL_OPTION_EVENT,
  CAL_OPTION_WHOLE_SYSTEM,
  CAL_OPTION_SCOPE,
  CAL_OPTION_CPUS,
  CAL_OPTION_CGROUP,
  CAL_OPTION_EXCLUDE_IDLE,
  CAL_OPTION_EXCLUDE_CALIPER,
  CAL_OPTION_SAMPLING_SPEC,
  CAL_OPTION_WAIT_INTERVAL,
  CAL_OPTION_STACK_SIZE,
  CAL_OPTION_DURATION,
  CAL_OPTION_MEMORY_USAGE,
  CAL_OPTION_SYSTEM_USAGE,
  CAL_OPTION_WAIT_FOR_CHILDREN,
  CAL_OPTION_USER_REGIONS,
  CAL_OPTION_NO_SOURCE,
  CAL_OPTION_PROCESS,
  CAL_OPTION_DELAY,
  CAL_OPTION_START_PAUSED,
  CAL_OPTION_VARIATION,
  CAL_OPTION_FRAME_DEPTH,
  CAL_OPTION_KERNEL_STACK,
  CAL_OPTION_REPEAT,
  CAL_OPTION_JOIN,
  CAL_OPTION_NO_REPORT,
  CAL_OPTION_CONTROL_FD,
  CAL_OPTION_IS_THERE,

  CAL_OPTION_EVENT_DEFAULTS,
  CAL_OPTION_CPU_AGGREGATION,
  CAL_OPTION_DCACHE_DATA_PROFILE,
  CAL_OPTION_DCACHE_HITS,
  CAL_OPTION_DCACHE_STORES,
  CAL_OPTION_OPCODE_MATCH,
  CAL_OPTION_IBRP,
  CAL_OPTION_DBRP,
  CAL_OPTION_CPU_DETAILS,
  CAL_OPTION_LATENCY_BUCKETS,
  CAL_OPTION_INFO_COUNTER,
  CAL_OPTION_INFO_REPORT,
  CAL_OPTION_INFO_DETAILS,

  CAL_OPTION_DEBUG_FILE_PATH,
  CAL_OPTION_MODULE_SEARCH_PATH,
  CAL_OPTION_SOURCE_PATH_MAP,
  CAL_OPTION_KERNEL_PATH,
  CAL_OPTION_SERVER,

  CAL_OPTION_OUTPUT_FILE,
  CAL_OPTION_FORMAT,
  CAL_OPTION_CSV,

  CAL_OPTION_TABLES,
  CAL_OPTION_REPORT_DETAILS,
  CAL_OPTION_CONTEXT_LINES,
  CAL_OPTION_SORT_BY,
  CAL_OPTION_SUMMARY_CUTOFF,
  CAL_OPTION_DETAIL_CUTOFF,
  CAL_OPTION_PROCESS_CUTOFF,
  CAL_OPTION_CALLPATH_CUTOFF,
  CAL_OPTION_PRIM_CUTOFF,
  CAL_OPTION_FULL_NAMES,
  CAL_OPTION_THREADS,
  CAL_OPTION_PER_MODULE_DATA,
  CAL_OPTION_MODULE_DEFAULT,
  CAL_OPTION_MODULE_INCLUDE,
  CAL_OPTION_MODULE_EXCLUDE,

  CAL_OPTION_TIME,
  CAL_OPTION_ONLY_PROCESS,
  CAL_OPTION_ONLY_THREAD,
  CAL_OPTION_ONLY_OBJECT,
  CAL_OPTION_ONLY_REGION,
  CAL_OPTION_ONLY_MODULE,
  CAL_OPTION_FOCUS,
  CAL_OPTION_SKIP_FUNCTIONS,
  CAL_OPTION_STOP_FUNCTIONS,
  CAL_OPTION_MY_CODE,
  CAL_OPTION_NOINLINES,
  CAL_OPTION_NO_IDLE,
  CAL_OPTION_FOLD_RECURSION,

  CAL_OPTION_ADVICE_CLASSES,
  CAL_OPTION_ADVICE_CUTOFF,
  CAL_OPTION_ADVICE_DETAILS,
  CAL_OPTION_RULE_FILES,
  CAL_OPTION_ANALYSIS_FOCUS,

  CAL_OPTION_GROUP_BY,
  CAL_OPTION_MEASUREMENT,
  CAL_OPTION_MAX_PAIRS,
  CAL_OPTION_METRIC,
  CAL_OPTION_SHARES,
  CAL_OPTION_MIN_EFFECT,
  CAL_OPTION_FAIL_ABOVE,
  CAL_OPTION_KEEP_SOURCE,
  CAL_OPTION_EXPORT_FORMAT,
  CAL_OPTION_SHARE_FILE,
  CAL_OPTION_SHARE_NO_SOURCE,
  CAL_OPTION_SHARE_NO_HOST,

  CAL_OPTION_OPTIONS_FILE,
  CAL_OPTION_READ_INIT_FILE,
  CAL_OPTION_HELP,
  CAL_N_OPTIONS,
} CalOptionId;

/* A command takes the options of some groups. */
typedef enum {
  CAL_GROUP_PROJECT = 1 << 0,
  CAL_GROUP_TARGET = 1 << 1,  /* how the program is started; part of a specification */
  CAL_GROUP_MEASURE = 1 << 2, /* how it is measured; part of a specification */
  CAL_GROUP_SESSION = 1 << 3, /* what this one collection does besides */
  CAL_GROUP_OUTPUT = 1 << 4,
  CAL_GROUP_REPORT = 1 << 5,
  CAL_GROUP_FILTER = 1 << 6,
  CAL_GROUP_GENERAL = 1 << 7,
  CAL_GROUP_RESULT = 1 << 8, /* of any command that stores a run */
  CAL_GROUP_REPEAT = 1 << 9,
  CAL_GROUP_MERGE = 1 << 10,
  CAL_GROUP_PAIRS = 1 << 11,
  CAL_GROUP_METRIC = 1 << 12,
  CAL_GROUP_DIFF = 1 << 13,
  CAL_GROUP_SHARE = 1 << 14,
  CAL_GROUP_SEARCH = 1 << 15, /* where names are found; part of a specification */
  CAL_GROUP_FETCH = 1 << 16,
  CAL_GROUP_SCOPE = 1 << 23, /* the system, in place of a program; part of a specification */
  CAL_GROUP_HOST = 1 << 24,  /* which machine; part of a specification */
  CAL_GROUP_IMPORT = 1 << 25,
  CAL_GROUP_EXPORT = 1 << 26,
  CAL_GROUP_INFO = 1 << 27,
  CAL_GROUP_ADVICE = 1 << 28,
  CAL_GROUP_FOCUS = 1 << 29, /* which programs to advise on */
} CalOptionGroup;

typedef enum {
  CAL_VALUE_FLAG, /* one with a check takes other values too, which switch it on */
  CAL_VALUE_TEXT,
  CAL_VALUE_PATH,
  CAL_VALUE_LIST,     /* text, given any number of times */
  CAL_VALUE_CHOICE,   /* one of the choices, or the start of just one */
  CAL_VALUE_INTEGER,  /* from minimum to maximum */
  CAL_VALUE_DURATION, /* nanoseconds, from minimum to maximum */
  CAL_VALUE_CUTOFF,
  CAL_VALUE_PERCENT,
  CAL_VALUE_CHOICES, /* several, with commas or colons between them */
} CalValueType;

typedef struct {
  const char *name;
  char letter; /* or 0 */
  CalOptionGroup group;
  CalValueType type;
  const char *value_name; /* "FILE"; NULL for a flag */
  const char *label;      /* for a form; pass it to gettext */
  const char *help;       /* pass it to gettext; NULL hides the option */
  const char *fallback;   /* the built-in value, or NULL */
  const char *const *choices;
  gint64 minimum, maximum;
  gboolean (*check) (const char *value, GError **error); /* beyond its type, or NULL */
  const char *opposite; /* the name of an option that clears this flag, or NULL */
  gint64 bare_unit;     /* of a duration that names none; 0 if it must */
} CalOption;

extern const CalOption cal_options[CAL_N_OPTIONS];

/* CAL_N_OPTIONS if there is none of that name. */
CalOptionId cal_option_find (const char *name);

/* A list stops at the first row under PERCENT, or once CUMULATIVE percent are shown, and yet has
 * at least MINIMUM rows. */
typedef struct {
  double percent, cumulative;
  guint minimum;
} CalCutoff;

/* Checked values, over the built-in ones. */
typedef struct CalSettings CalSettings;

CalSettings *cal_settings_new (void);
CalSettings *cal_settings_copy (const CalSettings *self);
void cal_settings_free (CalSettings *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalSettings, cal_settings_free)

/* Replaces the value, or adds to it if it is a list. A flag takes "true" or "false". The error
 * names the option and the cause. */
gboolean cal_settings_set (CalSettings *self, CalOptionId id, const char *value, GError **error);

/* Takes over every value that is set in OTHER. */
void cal_settings_overlay (CalSettings *self, const CalSettings *other);

void cal_settings_unset (CalSettings *self, CalOptionId id);
gboolean cal_settings_is_set (const CalSettings *self, CalOptionId id);

/* NULL if the option has no value. */
const char *cal_settings_text (const CalSettings *self, CalOptionId id);

/* The values that were set, choices by their whole names; never NULL. */
const char *const *cal_settings_list (const CalSettings *self, CalOptionId id);

gboolean cal_settings_has_choice (const CalSettings *self, CalOptionId id, const char *choice);
gboolean cal_settings_flag (const CalSettings *self, CalOptionId id);

/* An integer, a duration or the index of a choice. CAL_ABSENT if the option has no value. */
gint64 cal_settings_number (const CalSettings *self, CalOptionId id);

/* A percentage as a fraction. NaN if the option has no value. */
double cal_settings_fraction (const CalSettings *self, CalOptionId id);

CalCutoff cal_settings_cutoff (const CalSettings *self, CalOptionId id);

#define CAL_OPTIONS_SECTION "Options"

/* Sets the options that a key file has under [Options], which must be of GROUPS. */
gboolean cal_settings_load (CalSettings *self, GKeyFile *file, CalOptionGroup groups,
                            GError **error);
