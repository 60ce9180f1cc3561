#include "symbols/instruction-set.h"

const CalInstructionSet *
cal_instruction_set_find (guint elf_machine, const char *name)
{
  const CalInstructionSet *const sets[]
      = { &cal_instruction_set_x86_64, &cal_instruction_set_arm64 };

  for (guint i = 0; i < G_N_ELEMENTS (sets); i++)
    if (sets[i]->elf_machine == elf_machine || g_strcmp0 (sets[i]->name, name) == 0)
      return sets[i];
  return NULL;
}
