#include "formats/import/callgrind-private.h"
#include "formats/import/parsers.h"

#include <glib/gi18n.h>

#define SPACE " \t"

gboolean
cal_looks_like_callgrind (CalCursor start)
{
  g_autofree char *text = g_strndup ((const char *)start.at, cal_cursor_left (&start));

  return g_regex_match_simple ("\\A(\xEF\xBB\xBF)?(\\s*+#[^\r\n]*+)*?\\s*+(# callgrind format|"
                               "(version|creator|cmd|pid|thread|part|desc|positions|events?):[^:])",
                               text, G_REGEX_RAW, 0);
}

void
cal_callgrind_header_init (CalCallgrindHeader *header)
{
  *header = (CalCallgrindHeader){
    .events = g_array_new (FALSE, TRUE, sizeof (CalCallgrindEvent)),
    .positions = { CAL_POSITION_LINE },
    .n_positions = 1,
    .pid = CAL_ABSENT,
    .thread_number = 1,
    .units = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
    .thread = CAL_NONE,
  };
}

void
cal_callgrind_header_clear (CalCallgrindHeader *header)
{
  g_array_unref (header->events);
  g_hash_table_unref (header->units);
  g_free (header->command);
}

static CalId
add_metric (CalCallgrind *self, const char *name, CalUnit unit, CalCallers callers)
{
  CalId id = cal_entry_add_metric (&self->entry, name, unit);

  if (id != CAL_NONE) {
    CAL_AT (self->entry.run->metrics, CalMetric, id)->source = self->source;
    CAL_AT (self->entry.run->metrics, CalMetric, id)->callers = callers;
  }
  return id;
}

CalId
cal_callgrind_calls_metric (CalCallgrind *self, const CalCallgrindHeader *header)
{
  if (header->lacks_counts)
    return CAL_NONE;
  if (self->calls == CAL_NONE)
    self->calls = add_metric (self, "calls", CAL_UNIT_COUNT, CAL_CALLERS_COUNTS);
  return self->calls;
}

static void
take_events (CalCallgrind *self, CalCallgrindHeader *header, char *names)
{
  CalInput *input = self->entry.input;

  g_array_set_size (header->events, 0);
  for (char *name; !input->error && (name = strtok_r (names, SPACE, &names));) {
    CalCallgrindEvent event = { cal_run_find_metric (self->entry.run, name) };
    gboolean is_calls = g_str_equal (name, "calls");

    for (guint i = 0; i < header->events->len; i++)
      if (CAL_AT (header->events, CalCallgrindEvent, i)->metric == event.metric)
        event.metric = CAL_NONE;
    if (event.metric == CAL_NONE)
      event.metric
          = add_metric (self, name, GPOINTER_TO_UINT (g_hash_table_lookup (header->units, name)),
                        is_calls ? CAL_CALLERS_COUNTS : CAL_CALLERS_ARCS);
    header->lacks_counts |= is_calls;
    g_array_append_val (header->events, event);
  }
  if (header->events->len == 0)
    cal_input_fail_line (input, _ ("“events:” names no event"));
}

/* "event: NAME : TITLE", where a title may end with the unit in brackets. */
static void
take_unit (CalCallgrindHeader *header, const char *value)
{
  for (guint unit = 0; cal_unit_names[unit]; unit++) {
    g_autofree char *suffix = g_strdup_printf ("(%s)", cal_unit_names[unit]);

    if (g_str_has_suffix (value, suffix))
      g_hash_table_insert (header->units, g_strndup (value, strcspn (value, SPACE)),
                           GUINT_TO_POINTER (unit));
  }
}

static void
take_positions (CalInput *input, CalCallgrindHeader *header, char *names)
{
  header->n_positions = 0;
  for (char *name; (name = strtok_r (names, SPACE, &names));) {
    CalPositionKind kind = g_str_equal (name, "line") ? CAL_POSITION_LINE
                           : g_str_equal (name, "bb") ? CAL_POSITION_OTHER
                                                      : CAL_POSITION_ADDRESS;

    if (header->n_positions == CAL_MAX_POSITIONS
        || (kind == CAL_POSITION_ADDRESS && !g_str_equal (name, "instr")
            && !g_str_equal (name, "addr"))) {
      cal_input_fail_line (input, _ ("“%.40s” is no known position, or one too many"), name);
      return;
    }
    header->positions[header->n_positions++] = kind;
  }
  if (header->n_positions == 0)
    cal_input_fail_line (input, _ ("“positions:” names no position"));
}

static void
check_totals (CalCallgrind *self, CalCallgrindHeader *header, char *figures)
{
  CalRun *run = self->entry.run;
  gboolean agree = TRUE;

  for (guint i = 0; i < header->events->len; i++) {
    CalCallgrindEvent *event = CAL_AT (header->events, CalCallgrindEvent, i);
    guint64 stated = g_ascii_strtoull (figures, &figures, 10);

    if (agree && stated != event->sum && run->diagnostics->len < 10)
      cal_diagnostics_add (run->diagnostics, "totals-differ", CAL_SEVERITY_NOTE, NULL,
                           _ ("The file gives %'lu as the total of %s, but its costs add up to "
                              "%'lu, which is what is shown."),
                           (gulong)stated, CAL_AT (run->metrics, CalMetric, event->metric)->name,
                           (gulong)event->sum);
    agree &= stated == event->sum;
    event->sum = 0;
  }
  header->has_costs = FALSE;
}

static gint64
task_number (const char *value)
{
  gint64 number;

  return g_ascii_string_to_signed (value, 10, 1, G_MAXINT32, &number, NULL) ? number : CAL_ABSENT;
}

void
cal_callgrind_take_header (CalCallgrind *self, CalCallgrindHeader *header, const char *key,
                           char *value)
{
  if (g_str_equal (key, "events")) {
    take_events (self, header, value);
  } else if (g_str_equal (key, "event")) {
    take_unit (header, value);
  } else if (g_str_equal (key, "positions")) {
    take_positions (self->entry.input, header, value);
  } else if (g_str_equal (key, "pid") || g_str_equal (key, "thread")) {
    *(*key == 'p' ? &header->pid : &header->thread_number) = task_number (value);
    header->thread = CAL_NONE;
  } else if (g_str_equal (key, "cmd")) {
    cal_set_text (&header->command, value);
  } else if (g_str_equal (key, "creator")) {
    header->ends_with_totals
        = g_str_has_prefix (value, "callgrind-") || g_str_has_prefix (value, "OpenCaliper");
  } else if (g_str_equal (key, "desc")) {
    header->lacks_counts |= g_str_equal (value, CAL_CALLGRIND_UNCOUNTED);
    header->ends_with_totals |= g_str_has_prefix (value, "I1 cache:");
  } else if (header->has_costs && (g_str_equal (key, "totals") || g_str_equal (key, "summary"))) {
    check_totals (self, header, value);
  }
}

static CalId
find_process (CalCallgrind *self, const CalCallgrindHeader *header)
{
  CalRun *run = self->entry.run;
  const char *command = header->command && *header->command ? header->command : NULL;
  g_autofree char *program = command ? g_strndup (command, strcspn (command, SPACE)) : NULL;
  g_autofree char *name = g_path_get_basename (program ? program : "[program]");

  /* An exec keeps the number and changes the program. */
  CalId id = cal_index_map_intern (&self->tasks, cal_id_pair (header->pid, g_str_hash (name)), 0,
                                   run->processes->len);
  if (id == run->processes->len) {
    cal_run_add_process (run, header->pid, CAL_NONE, CAL_ORIGIN_START, name);
    cal_set_text (&CAL_AT (run->processes, CalProcess, id)->command, command);
    if (!run->info->command)
      cal_set_text (&run->info->command, command);
  }
  return id;
}

CalId
cal_callgrind_thread (CalCallgrind *self, CalCallgrindHeader *header)
{
  CalRun *run = self->entry.run;

  if (header->thread != CAL_NONE)
    return header->thread;

  CalId process = find_process (self, header);
  guint number = MAX (header->thread_number, 1);

  header->thread = cal_index_map_intern (&self->tasks, process, number, run->threads->len);
  if (header->thread == run->threads->len) {
    const char *program = CAL_AT (run->processes, CalProcess, process)->name;
    g_autofree char *name = g_strdup_printf ("%s #%u", program, number);

    cal_run_add_thread (run, number == 1 ? header->pid : CAL_ABSENT, process,
                        number == 1 ? program : name);
  }
  return header->thread;
}
