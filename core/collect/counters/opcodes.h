#pragma once

#include <glib.h>

/* Whether an instruction, as the disassembler spells it, fits one of PATTERNS: mnemonics, which may
 * hold * and ?, "load", "store", or the names of classes. */
gboolean cal_opcode_matches (const char *text, const char *architecture,
                             const char *const *patterns);
