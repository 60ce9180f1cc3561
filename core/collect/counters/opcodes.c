#include "collect/counters/opcodes.h"

#include "analyze/evidence/operation.h"

gboolean
cal_opcode_matches (const char *text, const char *architecture, const char *const *patterns)
{
  static const char *const prefixes[] = { "lock", "rep", "repe", "repne", "notrack", "bnd", NULL };
  CalOperation operation
      = cal_describe_instruction (&(CalInstruction){ .text = text }, architecture);
  g_auto (GStrv) words = g_strsplit (text, " ", 3);
  const char *mnemonic
      = words[0] && words[1] && g_strv_contains (prefixes, words[0]) ? words[1] : words[0];

  if ((operation.loads && g_strv_contains (patterns, "load"))
      || (operation.stores && g_strv_contains (patterns, "store"))
      || g_strv_contains (patterns, cal_instruction_class_names[operation.class]))
    return TRUE;
  for (; mnemonic && *patterns; patterns++)
    if (g_pattern_match_simple (*patterns, mnemonic))
      return TRUE;
  return FALSE;
}
