#pragma once

#include "analyze/tree.h"

/* A call tree laid out as rows of boxes, for the window and for SVG. Any thread; once made, a flame
 * never changes, and threads share it by reference. */

typedef enum {
  CAL_CODE_MINE,
  CAL_CODE_LIBRARY,
  CAL_CODE_KERNEL,
  CAL_CODE_OTHER, /* the root, and placeholders */
  CAL_N_CODE_KINDS,
} CalCodeKind;

typedef struct {
  CalId function; /* CAL_NONE for the root */
  CalId parent;   /* a box, or CAL_NONE for the root */
  guint depth;
  CalCodeKind kind;
  gboolean inlined;
  gint64 start; /* the weight to its left */
  gint64 total, self;
  gint64 other; /* the total in the flame's other metric */
  const char *name, *short_name;
} CalFlameBox;

typedef struct {
  CalView *view;
  CalId metric;
  CalId other; /* the metric that a differential flame compares with; else CAL_NONE */
  gboolean bottom_up, is_folded;
  GArray *boxes; /* CalFlameBox, by depth and then from the left; the first is the root */
  GArray *rows;  /* guint: the first box of each depth, and then the number of boxes */
  CalId zoom;    /* the box that spans the picture; it and its ancestors are alone in their rows */
  GStringChunk *strings;
} CalFlame;

/* Boxes too thin to see in any likely picture are left out. */
CalFlame *cal_flame_new (CalView *view, CalId metric, gboolean bottom_up);

/* The same, with a call back into a function on the path counted as that function. */
CalFlame *cal_flame_new_folded (CalView *view, CalId metric, gboolean bottom_up);

/* Boxes are as wide as METRIC, and coloured by the change from the earlier of the two metrics to
 * the later. */
CalFlame *cal_flame_new_differential (CalView *view, CalId metric, CalId other);

/* A new flame that BOX spans, with the detail that this reveals. */
CalFlame *cal_flame_zoom (const CalFlame *self, CalId box);

CalFlame *cal_flame_ref (CalFlame *self);
void cal_flame_unref (CalFlame *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalFlame, cal_flame_unref)

static inline const CalFlameBox *
cal_flame_box (const CalFlame *self, CalId box)
{
  return CAL_AT (self->boxes, CalFlameBox, box);
}

static inline guint
cal_flame_n_rows (const CalFlame *self)
{
  return self->rows->len - 1;
}

/* The first box of a row. The row ends where the next starts. */
static inline CalId
cal_flame_row_start (const CalFlame *self, guint depth)
{
  return g_array_index (self->rows, guint, depth);
}

/* Where a box starts and how wide it is, in a picture that is PICTURE_WIDTH wide. */
void cal_flame_place (const CalFlame *self, CalId box, double picture_width, double *x,
                      double *width);

/* The box at POSITION, from 0 to 1 across the picture, or CAL_NONE. */
CalId cal_flame_find (const CalFlame *self, guint depth, double position);

/* "1.20 s (48.0%), self 10.0 ms (0.4%)" */
char *cal_flame_describe_cost (const CalFlame *self, CalId box);

CalCodeKind cal_code_kind (const CalRun *run, CalId function);
const char *cal_code_kind_title (CalCodeKind kind);

/* 0xRRGGBB: a hue for the kind, in a shade that NAME decides, to set neighbours apart. The colours
 * go under black text, or under white text if DARK. */
guint32 cal_code_colour (CalCodeKind kind, const char *name, gboolean dark);

/* A box's colour: by its kind of code, or in a differential flame by its change. */
guint32 cal_flame_colour (const CalFlame *self, CalId box, gboolean dark);

/* An entry of a legend. */
typedef struct {
  guint32 colour;
  const char *title;
} CalSwatch;

#define CAL_N_CHANGE_SWATCHES 3

CalSwatch cal_change_swatch (guint index, gboolean dark);
