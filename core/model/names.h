#pragma once

#include "model/blob.h"
#include "model/index-map.h"

/* What a run's frames are called, and the source and machine code behind them. This layer only
 * refers to frames and modules, so it can be filled on a thread of its own, or replaced. */

typedef struct {
  const char *name; /* demangled, valid UTF-8 */
  CalId module;
  CalId file;   /* where it is defined, or CAL_NONE */
  guint32 line; /* 0 if unknown */
} CalFunction;

/* A line of a function. Locations chain outwards from inlined code to the function that holds the
 * instruction. */
typedef struct {
  CalId function;
  CalId file;         /* or CAL_NONE */
  guint32 line;       /* 0 if unknown */
  CalId inlined_into; /* an earlier location, or CAL_NONE */
} CalLocation;

typedef enum {
  CAL_SOURCE_KEPT,
  CAL_SOURCE_NEWER, /* kept, but it was edited after the binary was built */
  CAL_SOURCE_UNREADABLE,
  CAL_SOURCE_TOO_LARGE,
} CalSourceState;

extern const char *const cal_source_state_names[];

typedef struct {
  CalId file;
  CalSourceState state;
  CalBlob *text; /* the file's bytes; NULL unless it was kept */
} CalSourceSnapshot;

/* One contiguous piece of a function's machine code. symbols/code.h reads it. */
typedef struct {
  CalId module;
  guint64 address;
  guint64 size;
  CalBlob *code;
} CalCodeSnapshot;

/* Every array only grows. */
typedef struct {
  GArray *files;           /* const char *: paths, valid UTF-8 */
  GArray *functions;       /* CalFunction */
  GArray *locations;       /* CalLocation */
  GArray *frame_locations; /* CalId: the innermost location of each frame named so far */
  GArray *sources;         /* CalSourceSnapshot, at most one a file; owns the blobs */
  GArray *code;            /* CalCodeSnapshot; owns the blobs */

  CalId *line_locations; /* made when first needed */
  GStringChunk *strings;
  CalIndexMap file_ids, function_ids, location_ids, pair_ids;
} CalNames;

CalNames *cal_names_new (void);
void cal_names_free (CalNames *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalNames, cal_names_free)

/* These return the id of an equal entry added earlier, if there is one, and copy their text. A
 * function is known by its module, name and file, so its inlined copies are one function. */
CalId cal_names_add_file (CalNames *self, const char *path);
CalId cal_names_add_function (CalNames *self, CalId module, const char *name, CalId file,
                              guint32 line);
CalId cal_names_add_location (CalNames *self, CalLocation location);

/* Lets names that were read from a project, and that nobody else has yet, be added to. */
void cal_names_reopen (CalNames *self);

/* Gives a file another path. */
void cal_names_move_file (CalNames *self, CalId file, const char *path);

/* NULL for CAL_NONE. */
const char *cal_names_file (const CalNames *self, CalId file);

/* For each location, the first one on the same line of the same function, wherever that was
 * inlined. Only for names that no longer change. Any thread. */
const CalId *cal_names_line_locations (CalNames *self);

/* NULL if no snapshot was tried. */
const CalSourceSnapshot *cal_names_find_source (const CalNames *self, CalId file);

static inline const CalFunction *
cal_names_function (const CalNames *self, CalId function)
{
  return CAL_AT (self->functions, CalFunction, function);
}

static inline const CalLocation *
cal_names_location (const CalNames *self, CalId location)
{
  return CAL_AT (self->locations, CalLocation, location);
}
