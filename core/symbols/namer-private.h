#pragma once

#include "symbols/image.h"
#include "symbols/jit-map.h"
#include "symbols/kernel-symbols.h"
#include "symbols/namer.h"

typedef struct {
  CalModuleKind kind;
  char *name, *path;
  gint64 pid;
  int fd;
  struct stat status; /* of the file, when it was added */
  gint64 built;       /* source that is newer than this is flagged */
  guint64 slide;      /* what frames have beyond the addresses of the file */

  CalImage *image; /* NULL until a frame needs it, and if it cannot be read */
  gboolean was_opened;
  gboolean was_overwritten;
  char *missing_split_file; /* the first */
  guint checked_in;         /* the batch */
  gboolean was_read;        /* since its pages were released */
} CalNamerModule;

typedef struct {
  CalPiece piece;
  CalId module;
  CalId function; /* by its symbol; made on first use */
  gint64 self, total;
  gboolean has_source; /* a file that was kept */
  gboolean was_snapshotted;
} CalNamerPiece;

/* How much was found out about a frame. */
typedef enum {
  CAL_KNOWN_NOTHING,
  CAL_KNOWN_NAME,
  CAL_KNOWN_LINE_ONLY, /* its split DWARF is missing */
  CAL_KNOWN_ALL,
  CAL_N_KNOWN,
} CalKnown;

typedef struct {
  CalId module;
  CalId piece; /* or CAL_NONE */
  CalKnown known;
  gint64 self, total;
} CalNamerFrame;

struct CalNamer {
  CalNames *names;
  CalSearch *search;
  gboolean keep_source;
  gboolean is_recorded;
  guint batch; /* counts the calls that read files */

  GPtrArray *modules; /* CalNamerModule by id, with gaps */
  GArray *frames;     /* CalNamerFrame by id; zeroed for those named by others */
  GArray *pieces;     /* CalNamerPiece */
  CalIndexMap piece_ids;
  CalIndexMap debug_ids; /* a path or CalDebugFunction, and its module, to its id in the names */
  GArray *source_states; /* CalSourceState by file */
  gint64 weight;         /* of all samples */
  gint64 least_weight;   /* above 0; taken for that of one sample */
  gsize source_budget, code_budget;

  CalKernelSymbols *kernel; /* made on first use */
  GHashTable *jit_maps;     /* pid to CalJitMap */
  GHashTable *variables;    /* CalSymbol to its name */
  GArray *chain;            /* CalDebugLine; scratch space */
};

/* The module's image, opened if need be; NULL if it cannot be read now. */
CalImage *cal_namer_image (CalNamer *self, CalId module);

/* Call it after each public function that reads images. */
void cal_namer_end_batch (CalNamer *self);

/* The most code that one run keeps, in bytes. */
#define CAL_MAX_CODE_SIZE (16 << 20)
