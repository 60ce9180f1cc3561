#include "symbols/code-writer.h"
#include "symbols/namer-private.h"

/* Chooses the code to keep. */

#define MAX_PIECE_SIZE (1 << 20)

/* This many of the hottest pieces are kept whatever their share. */
#define TOP_PIECES 100
#define MIN_SELF_SHARE 0.001
#define MIN_TOTAL_SHARE 0.02

/* Code whose source is here is likely to be the user's own, and the first to be looked at. */
#define MIN_TOTAL_SHARE_WITH_SOURCE 0.005

static int
compare_heat (gconstpointer a, gconstpointer b)
{
  const CalNamerPiece *left = *(CalNamerPiece *const *)a, *right = *(CalNamerPiece *const *)b;

  if (left->self != right->self)
    return left->self > right->self ? -1 : 1;
  return (left->total < right->total) - (left->total > right->total);
}

static gboolean
is_hot (const CalNamer *self, const CalNamerPiece *piece, guint rank)
{
  return rank < TOP_PIECES || piece->self >= MIN_SELF_SHARE * self->weight
         || piece->total >= (piece->has_source ? MIN_TOTAL_SHARE_WITH_SOURCE : MIN_TOTAL_SHARE)
                                * self->weight;
}

static void
snapshot_piece (CalNamer *self, CalNamerPiece *piece)
{
  CalCodeSnapshot snapshot
      = { piece->module, piece->piece.start, piece->piece.end - piece->piece.start };
  CalImage *image = cal_namer_image (self, piece->module);

  piece->was_snapshotted = TRUE;
  if (image && snapshot.size <= MIN (self->code_budget, MAX_PIECE_SIZE)
      && (snapshot.code = cal_write_code (image, &piece->piece))) {
    g_array_append_val (self->names->code, snapshot);
    self->code_budget -= snapshot.size;
  }
}

void
cal_namer_snapshot_code (CalNamer *self)
{
  g_autoptr (GPtrArray) by_heat = g_ptr_array_sized_new (self->pieces->len);

  for (guint i = 0; i < self->pieces->len; i++) {
    CalNamerPiece *piece = CAL_AT (self->pieces, CalNamerPiece, i);

    if (piece->self > 0 || piece->total > 0)
      g_ptr_array_add (by_heat, piece);
  }
  g_ptr_array_sort (by_heat, compare_heat);
  for (guint rank = 0; rank < by_heat->len; rank++) {
    CalNamerPiece *piece = by_heat->pdata[rank];

    if (!piece->was_snapshotted && is_hot (self, piece, rank))
      snapshot_piece (self, piece);
  }
  cal_namer_end_batch (self);
}
