#pragma once

#include "model/names.h"

/* Reads a code snapshot, of any supported architecture, on any machine. */

typedef struct {
  const char *file; /* spelt as in the run's names */
  guint32 line;
} CalCodeLine;

typedef struct {
  guint64 address;
  guint size;
  const char *text;    /* with the target of a call or jump named: "call memcpy@plt" */
  guint64 jump_target; /* where it branches to inside this snapshot, or 0 */
  gboolean is_jump_target;
  const CalCodeLine *lines; /* its own line, then each line that it was inlined at, outwards */
  guint n_lines;
} CalInstruction;

typedef struct {
  GArray *instructions;     /* CalInstruction, by address */
  const char *architecture; /* as uname spells it */
  const char *producer;     /* the compiler and its flags, or NULL */
  GStringChunk *strings;
  CalCodeLine *lines;
} CalDisassembly;

/* Any thread. */
CalDisassembly *cal_disassemble (const CalCodeSnapshot *snapshot, GError **error);
void cal_disassembly_free (CalDisassembly *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CalDisassembly, cal_disassembly_free)

/* Returns a new text to stand in TEXT's place. */
typedef char *(*CalTextEditor) (const char *text, gpointer data);

/* A copy of a snapshot's blob with its paths, names and compiler flags edited. NULL if it is
 * damaged. */
CalBlob *cal_code_edit_texts (const CalBlob *code, CalTextEditor edit, gpointer data);
