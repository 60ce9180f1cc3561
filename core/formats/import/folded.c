#include "formats/import/entry.h"
#include "formats/import/parsers.h"

#include <glib/gi18n.h>

/* Folded stacks: on each line, functions from the outermost with semicolons between them, a space
 * and a count. */

#define KERNEL_MARK "_[k]"
#define DIGITS "0123456789"

typedef struct {
  CalEntry entry;
  CalId module, thread;
  GHashTable *frames; /* by name */
  guint64 n_lines, n_with_two_counts;
  gboolean has_callers;
} Folded;

static CalId
find_frame (Folded *self, char *name)
{
  gpointer known;

  if (g_hash_table_lookup_extended (self->frames, name, NULL, &known))
    return GPOINTER_TO_UINT (known);

  char *key = g_strdup (name);
  gboolean is_kernel = g_str_has_suffix (g_strstrip (name), KERNEL_MARK);
  if (is_kernel)
    name[strlen (name) - strlen (KERNEL_MARK)] = '\0';

  CalId function = cal_entry_function (&self->entry, is_kernel ? CAL_KERNEL_MODULE : self->module,
                                       name, CAL_NONE, 0);
  CalId frame
      = cal_entry_frame (&self->entry, 0,
                         cal_names_add_location (self->entry.run->names,
                                                 (CalLocation){ function, CAL_NONE, 0, CAL_NONE }));

  g_hash_table_insert (self->frames, key, GUINT_TO_POINTER (frame));
  return frame;
}

/* The start of the last word, which is LINE if it has no other. */
static char *
last_word (char *line)
{
  char *word = line + strlen (line);

  while (word > line && word[-1] != ' ' && word[-1] != '\t')
    word--;
  return word;
}

/* Some tools write whole counts as "12.0". */
static gboolean
read_count (char *word, guint64 *count)
{
  char *point = strchr (word, '.');
  gboolean is_padded
      = point && !point[1 + strspn (point + 1, "0")] && strlen (point) != strlen (".000");

  if (is_padded)
    *point = '\0';
  return g_ascii_string_to_unsigned (word, 10, 0, G_MAXINT64, count, NULL);
}

static void
refuse_count (const Folded *self, const char *line, const char *word)
{
  CalInput *input = self->entry.input;
  gboolean is_number = word > line && g_ascii_isdigit (word[*word == '-']);

  if (self->n_lines == 0 && !(is_number && strchr (line, ';')))
    cal_refuse_foreign (input);
  else if (is_number)
    cal_input_fail_line (input, _ ("the count “%.40s” is not a plain whole number from 0 to 2^63"),
                         word);
  else
    cal_input_fail_line (input, _ ("a folded stack must end with a space and a count"));
}

static void
read_line (Folded *self, char *line)
{
  CalRun *run = self->entry.run;
  char *word = last_word (line);
  guint64 count, depth = 0;
  CalId node = CAL_NONE;

  if (word == line || !read_count (word, &count)) {
    refuse_count (self, line, word);
    return;
  }
  word[-1] = '\0';
  word = last_word (g_strchomp (line));
  self->n_lines++;
  self->n_with_two_counts += word > line && !word[strspn (word, DIGITS)];

  for (char *name; (name = strsep (&line, ";")) && cal_entry_allow_depth (&self->entry, ++depth);)
    if (*name || line || node == CAL_NONE)
      node = cal_run_add_node (run, node, find_frame (self, name));
  self->has_callers |= depth > 1;
  cal_entry_add_sample (&self->entry,
                        (CalSample){ CAL_ABSENT, count, node, self->thread, CAL_NO_CPU });
}

void
cal_read_folded (CalInput *input, CalRun *run)
{
  g_autoptr (GHashTable) frames = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  Folded self = { { run, input }, .frames = frames };

  self.module = cal_entry_module (&self.entry, NULL);
  self.thread = cal_entry_add_task (&self.entry, CAL_ABSENT, "[program]");
  cal_entry_add_metric (&self.entry, "samples", CAL_UNIT_COUNT);
  for (char *line; (line = cal_input_line (input));)
    if (line[0] != '#' || (line[1] && line[1] != ' ' && strchr (line, ';')))
      read_line (&self, line);
  run->info->samples = self.n_lines;
  cal_entry_clear (&self.entry);

  if (self.n_lines == 0)
    cal_input_fail (input, input->offset, _ ("it is empty but for blank lines and comments"));
  else if (self.n_with_two_counts == self.n_lines && self.n_lines > 1 && self.has_callers)
    cal_input_fail (input, 0,
                    _ ("every line has two counts, as in a differential flame graph; import the "
                       "two profiles and compare them"));
}
