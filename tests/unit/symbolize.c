/* Shows the tests what the namer makes of a file, without sampling it. It reads hexadecimal
 * addresses from standard input, gives each the same weight, and prints tab-separated records. */

#include "symbols/code.h"
#include "symbols/namer.h"

#include <fcntl.h>
#include <stdio.h>

static const char *
or_empty (const char *text)
{
  return text ? text : "";
}

static void
print_frames (const CalRun *run)
{
  const CalNames *names = run->names;

  for (guint i = CAL_N_PLACEHOLDERS; i < run->frames->len; i++)
    for (CalId id = *CAL_AT (names->frame_locations, CalId, i); id != CAL_NONE;) {
      const CalLocation *location = cal_names_location (names, id);
      const CalFunction *function = cal_names_function (names, location->function);

      printf ("frame\t%" G_GUINT64_FORMAT "\t%s\t%s\t%u\t%u\t%s\n",
              CAL_AT (run->frames, CalFrame, i)->address, function->name,
              or_empty (cal_names_file (names, location->file)), location->line, location->function,
              or_empty (cal_names_file (names, function->file)));
      id = location->inlined_into;
    }
}

static void
print_code (const CalCodeSnapshot *snapshot)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (CalDisassembly) code = cal_disassemble (snapshot, &error);

  g_assert_no_error (error);
  printf ("code\t%" G_GUINT64_FORMAT "\t%s\t%s\n", snapshot->address, snapshot->code->hash,
          or_empty (code->producer));
  for (guint i = 0; i < code->instructions->len; i++) {
    const CalInstruction *instruction = CAL_AT (code->instructions, CalInstruction, i);

    printf ("instruction\t%" G_GUINT64_FORMAT "\t%s\t%" G_GUINT64_FORMAT "\t%d",
            instruction->address, instruction->text, instruction->jump_target,
            instruction->is_jump_target);
    for (guint j = 0; j < instruction->n_lines; j++)
      printf ("\t%s:%u", or_empty (instruction->lines[j].file), instruction->lines[j].line);
    printf ("\n");
  }
}

static void
print_run (const CalRun *run)
{
  const CalNames *names = run->names;

  print_frames (run);
  for (guint i = 0; i < names->code->len; i++)
    print_code (CAL_AT (names->code, CalCodeSnapshot, i));
  for (guint i = 0; i < names->sources->len; i++) {
    const CalSourceSnapshot *source = CAL_AT (names->sources, CalSourceSnapshot, i);

    printf ("source\t%s\t%s\n", cal_names_file (names, source->file),
            cal_source_state_names[source->state]);
  }
  for (guint i = 0; i < run->diagnostics->len; i++) {
    const CalDiagnostic *diagnostic = CAL_AT (run->diagnostics, CalDiagnostic, i);

    printf ("diagnostic\t%s\t%s\t%s\n", diagnostic->code, diagnostic->message, diagnostic->remedy);
  }
}

int
main (int argc, char **argv)
{
  g_return_val_if_fail (argc == 2, 2);

  g_autoptr (CalRun) run = cal_run_new ();
  g_autoptr (CalNamer) namer
      = cal_namer_new (run->names, cal_search_new (g_getenv ("DEBUG_FOLDERS"), NULL, NULL), TRUE);
  g_autofree char *name = g_path_get_basename (argv[1]);
  CalId module = cal_run_add_module (run, CAL_MODULE_PROGRAM, name, argv[1]);
  char line[64];

  cal_namer_add_module (namer, module, CAL_AT (run->modules, CalModule, module),
                        open (argv[1], O_RDONLY | O_CLOEXEC), 0);
  while (fgets (line, sizeof line, stdin))
    cal_run_add_frame (run, module, g_ascii_strtoull (line, NULL, 16));
  cal_namer_name_frames (namer, CAL_AT (run->frames, CalFrame, CAL_N_PLACEHOLDERS),
                         run->frames->len - CAL_N_PLACEHOLDERS);
  for (guint i = CAL_N_PLACEHOLDERS; i < run->frames->len; i++)
    cal_namer_add_weight (namer, i, 1, 1);
  cal_namer_snapshot_code (namer);
  cal_namer_diagnose (namer, run->diagnostics);
  print_run (run);
  return 0;
}
