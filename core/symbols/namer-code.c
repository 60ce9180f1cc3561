#include "symbols/code-writer.h"
#include "symbols/namer-private.h"

#include <math.h>

/* Chooses the code to keep. */

#define MAX_PIECE_SIZE (1 << 20)

/* Until a piece has had this many samples, its share may be chance. */
#define SETTLED_SAMPLES 8

/* The heaviest TOP pieces are kept, and any others that have settled at this share. */
typedef struct {
  gint64 (*weigh) (const CalNamerPiece *piece);
  guint top;
  double share;
  double share_with_source; /* such code is likely to be the user's own, and to be looked at */
} Rule;

static gint64
self_weight (const CalNamerPiece *piece)
{
  return piece->self;
}

static gint64
total_weight (const CalNamerPiece *piece)
{
  return piece->total;
}

static int
compare_weights (gconstpointer a, gconstpointer b, gpointer data)
{
  const Rule *rule = data;
  gint64 left = rule->weigh (*(CalNamerPiece *const *)a);
  gint64 right = rule->weigh (*(CalNamerPiece *const *)b);

  return (left < right) - (left > right);
}

static void
snapshot_piece (CalNamer *self, CalNamerPiece *piece)
{
  const CalNamerModule *module = self->modules->pdata[piece->module];
  CalCodeSnapshot snapshot = { piece->module, piece->piece.start + module->slide,
                               piece->piece.end - piece->piece.start };
  CalImage *image = cal_namer_image (self, piece->module);

  piece->was_snapshotted = TRUE;
  if (image && snapshot.size <= MIN (self->code_budget, MAX_PIECE_SIZE)
      && (snapshot.code = cal_write_code (image, &piece->piece))) {
    g_array_append_val (self->names->code, snapshot);
    self->code_budget -= snapshot.size;
  }
}

static void
apply_rule (CalNamer *self, const Rule *rule, gint64 least_weight)
{
  g_autoptr (GPtrArray) ranked = g_ptr_array_new ();

  for (guint i = 0; i < self->pieces->len; i++)
    if (rule->weigh (CAL_AT (self->pieces, CalNamerPiece, i)) >= MAX (least_weight, 1))
      g_ptr_array_add (ranked, CAL_AT (self->pieces, CalNamerPiece, i));
  g_ptr_array_sort_with_data (ranked, compare_weights, (gpointer)rule);

  for (guint rank = 0; rank < ranked->len; rank++) {
    CalNamerPiece *piece = ranked->pdata[rank];
    double share = piece->has_source ? rule->share_with_source : rule->share;

    if (!piece->was_snapshotted
        && (rank < rule->top
            || rule->weigh (piece)
                   >= MAX (share * self->weight, SETTLED_SAMPLES * self->least_weight)))
      snapshot_piece (self, piece);
  }
}

static const Rule hot = { self_weight, 100, 0.002, 0.0005 };
/* A recursive function's total counts a sample once for each call site, and so can pass 100%. */
static const Rule callers = { total_weight, 30, INFINITY, 0.002 };

void
cal_namer_snapshot_settled_code (CalNamer *self)
{
  apply_rule (self, &hot, SETTLED_SAMPLES * self->least_weight);
  apply_rule (self, &callers, SETTLED_SAMPLES * self->least_weight);
  cal_namer_end_batch (self);
}

void
cal_namer_snapshot_code (CalNamer *self)
{
  apply_rule (self, &hot, 0);
  apply_rule (self, &callers, 0);
  cal_namer_end_batch (self);
}
