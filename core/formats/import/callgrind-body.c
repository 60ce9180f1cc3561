#include "formats/import/callgrind-private.h"

#include <glib/gi18n.h>

/* The lines that say where costs arise, and the costs. */

typedef enum {
  OBJECTS,
  FILES,
  FUNCTIONS,
} Space;

typedef struct {
  CalId module, file;
  const char *name; /* or NULL */
} Place;

typedef struct {
  CalCallgrind *reader;
  CalInput *input;
  CalCallgrindHeader header;
  GStringChunk *strings;
  GPtrArray *names;
  CalIndexMap name_ids; /* by the file's number for a name, and its space */

  Place place, called;
  CalId file;     /* of the lines; that of the function, unless they were inlined */
  CalId function; /* CAL_NONE until a cost needs it */
  gboolean called_has_file;
  guint64 positions[CAL_MAX_POSITIONS];

  /* A call, whose cost is on the next line. */
  CalId callee;
  guint64 count;
  gboolean reenters;

  /* A conditional jump, whose own position is on the next line. */
  guint64 taken, jump_target[CAL_MAX_POSITIONS];
} Body;

/* Reads "12", "0x1f", "+3" or "-3" (from *VALUE), or "*" (*VALUE again). Cachegrind has "." for 0.
 */
static gboolean
read_number (const char **text, guint64 *value)
{
  const char *at = *text;
  char sign = 0;
  guint64 number = 0;

  if (*at == '+' || *at == '-' || *at == '*' || *at == '.')
    sign = *at++;

  guint base = at[0] == '0' && (at[1] == 'x' || at[1] == 'X') ? 16 : 10;
  const char *digits = at += base == 16 ? 2 : 0;

  for (; base == 16 ? g_ascii_isxdigit (*at) : g_ascii_isdigit (*at); at++)
    if (__builtin_mul_overflow (number, base, &number)
        || __builtin_add_overflow (number, (*at & 0xf) + (*at > '9' ? 9 : 0), &number))
      return FALSE;
  if ((at == digits) != (sign == '*' || sign == '.') || (*at && *at != ' ' && *at != '\t'))
    return FALSE;
  *value = sign == '+' || sign == '*' ? *value + number : sign == '-' ? *value - number : number;
  while (*at == ' ' || *at == '\t')
    at++;
  *text = at;
  return TRUE;
}

static gboolean
need_number (Body *self, const char **text, guint64 *value)
{
  return read_number (text, value)
         || (**text ? cal_input_fail_line (self->input, _ ("“%.*s” is not a number"),
                                           (int)MIN (strcspn (*text, " \t"), 40), *text)
                    : cal_input_fail_line (self->input, _ ("a number is missing")));
}

/* "(3) name" defines a short form, and "(3)" uses it. */
static const char *
read_name (Body *self, Space space, const char *text)
{
  char *end = NULL;
  guint64 number
      = text[0] == '(' && g_ascii_isdigit (text[1]) ? g_ascii_strtoull (text + 1, &end, 10) : 0;

  if (!end || *end != ')')
    return g_string_chunk_insert_const (self->strings, text);

  const char *name = end + 1 + strspn (end + 1, " \t");
  CalId id = cal_index_map_intern (&self->name_ids, number, space, self->names->len);

  if (id == self->names->len) {
    g_ptr_array_add (self->names, (gpointer) "");
    if (!*name && space == FUNCTIONS)
      cal_input_fail_line (self->input, _ ("the name %.40s was never defined"), text);
  }
  if (*name)
    self->names->pdata[id] = g_string_chunk_insert (self->strings, name);
  return self->names->pdata[id];
}

/* Callgrind calls the deeper levels of a recursion "name'2". They are the same function. */
static CalId
find_function (Body *self, const Place *place, gboolean *reenters)
{
  const char *name = place->name ? place->name : "", *mark = strrchr (name, '\'');

  *reenters
      = mark && mark > name && g_ascii_string_to_unsigned (mark + 1, 10, 2, G_MAXUINT, NULL, NULL);

  g_autofree char *plain = *reenters ? g_strndup (name, mark - name) : NULL;
  CalId module
      = place->module == CAL_NONE ? cal_entry_module (&self->reader->entry, NULL) : place->module;
  return cal_entry_function (&self->reader->entry, module, plain ? plain : name, place->file, 0);
}

static CalId
find_frame (Body *self, CalId function, CalId file, const guint64 *positions)
{
  CalEntry *entry = &self->reader->entry;
  CalId module = cal_names_function (entry->run->names, function)->module;
  guint64 of[CAL_MAX_POSITIONS] = { 0 };

  for (guint i = 0; i < self->header.n_positions; i++)
    of[self->header.positions[i]] = positions[i];

  /* Where the binary will name it, an address is one frame, whatever this file says of it. */
  guint64 address = of[CAL_POSITION_ADDRESS];
  gboolean is_placed = address && self->reader->binaries_are_current;
  CalId frame = is_placed ? cal_index_map_find (&self->reader->placed, address, module) : CAL_NONE;
  if (frame != CAL_NONE)
    return frame;

  guint32 line = of[CAL_POSITION_LINE] <= G_MAXINT32 ? of[CAL_POSITION_LINE] : 0;
  frame = cal_entry_frame (
      entry, address,
      cal_names_add_location (entry->run->names, (CalLocation){ function, file, line, CAL_NONE }));
  return is_placed ? cal_index_map_intern (&self->reader->placed, address, module, frame) : frame;
}

static void
add_sample (Body *self, CalId frame, CalId metric, guint64 weight)
{
  CalEntry *entry = &self->reader->entry;

  cal_entry_add_sample (entry, (CalSample){ CAL_ABSENT, weight,
                                            cal_run_add_node (entry->run, CAL_NONE, frame),
                                            self->header.thread, CAL_NO_CPU, metric });
}

static void
add_arc (Body *self, CalId site, CalId metric, guint64 value)
{
  if (cal_entry_allow (&self->reader->entry, value))
    cal_run_add_arc (self->reader->entry.run, (CalArc){ site, self->callee, self->header.thread,
                                                        metric, self->reenters, value });
}

static void
count_call (Body *self, CalId site)
{
  CalId metric
      = self->count > 0 ? cal_callgrind_calls_metric (self->reader, &self->header) : CAL_NONE;

  if (metric != CAL_NONE) {
    add_sample (self, self->callee, metric, self->count);
    add_arc (self, site, metric, self->count);
  }
}

static void
read_event_costs (Body *self, const char *text, CalId frame)
{
  GArray *events = self->header.events;

  for (guint i = 0; i < events->len && !self->input->error; i++) {
    CalCallgrindEvent *event = CAL_AT (events, CalCallgrindEvent, i);

    if (!*text)
      event->last = 0;
    else if (!need_number (self, &text, &event->last))
      return;
    if (event->last > G_MAXINT64) {
      cal_input_fail_line (self->input, _ ("a cost is negative, or too large"));
    } else if (event->last > 0 && self->callee != CAL_NONE) {
      add_arc (self, frame, event->metric, event->last);
    } else if (event->last > 0) {
      add_sample (self, frame, event->metric, event->last);
      event->sum += event->last;
    }
  }
  if (*text)
    cal_input_fail_line (self->input, _ ("a line has more costs than there are events"));
}

static void
read_costs (Body *self, const char *text)
{
  if (self->header.events->len == 0)
    cal_input_fail_line (self->input, _ ("there are costs before the line “events:”"));
  for (guint i = 0; i < self->header.n_positions; i++)
    if (self->input->error || !need_number (self, &text, &self->positions[i]))
      return;
  if (!*text && self->callee == CAL_NONE && self->taken == 0)
    return;
  if (self->function == CAL_NONE)
    self->function = find_function (self, &self->place, &(gboolean){ 0 });
  cal_callgrind_thread (self->reader, &self->header);

  CalId frame = find_frame (self, self->function, self->file, self->positions);
  if (self->taken > 0) {
    CalId target = find_frame (self, self->function, self->file, self->jump_target);

    cal_run_add_branch (self->reader->entry.run,
                        (CalBranch){ frame, target, self->header.thread, self->taken });
    self->taken = 0;
    return;
  }
  read_event_costs (self, text, frame);
  if (self->callee != CAL_NONE)
    count_call (self, frame);
  else
    self->reader->entry.run->info->samples++;
  self->callee = CAL_NONE;
  self->header.has_costs = TRUE;
}

/* "calls=COUNT TARGET". Some writers leave the target out, or add to it. */
static void
read_call (Body *self, const char *text)
{
  guint64 target[CAL_MAX_POSITIONS] = { 0 };
  Place called = {
    self->called.module == CAL_NONE ? self->place.module : self->called.module,
    self->called_has_file ? self->called.file : self->file,
    self->called.name,
  };

  self->count = 0;
  if (!called.name)
    cal_input_fail_line (self->input, _ ("a call has no “cfn=” before it"));
  need_number (self, &text, &self->count);
  for (guint i = 0; *text && i < self->header.n_positions; i++) {
    target[i] = self->positions[i];
    need_number (self, &text, &target[i]);
  }
  self->callee
      = find_frame (self, find_function (self, &called, &self->reenters), called.file, target);
  self->called.module = CAL_NONE;
  self->called_has_file = FALSE;
}

/* "jcnd=TAKEN/EXECUTED TARGET". Only the binary can name the target, which may be in any function.
 */
static void
read_jump (Body *self, const char *text)
{
  if (!self->reader->binaries_are_current)
    return;
  self->taken = g_ascii_strtoull (text, NULL, 10);
  text += strcspn (text, " ");
  text += strspn (text, " ");
  for (guint i = 0; i < self->header.n_positions; i++) {
    self->jump_target[i] = self->positions[i];
    need_number (self, &text, &self->jump_target[i]);
  }
}

static void
read_assignment (Body *self, const char *key, const char *value)
{
  CalEntry *entry = &self->reader->entry;

  if (g_str_equal (key, "fn")) {
    self->place.name = read_name (self, FUNCTIONS, value);
    self->file = self->place.file;
    self->function = CAL_NONE;
  } else if (g_str_equal (key, "fl")) {
    self->file = self->place.file = cal_entry_file (entry, read_name (self, FILES, value));
  } else if (g_str_equal (key, "fi") || g_str_equal (key, "fe")) {
    self->file = cal_entry_file (entry, read_name (self, FILES, value));
  } else if (g_str_equal (key, "ob")) {
    self->place.module = cal_entry_module (entry, read_name (self, OBJECTS, value));
  } else if (g_str_equal (key, "cfn")) {
    self->called.name = read_name (self, FUNCTIONS, value);
  } else if (g_str_equal (key, "cfi") || g_str_equal (key, "cfl")) {
    self->called.file = cal_entry_file (entry, read_name (self, FILES, value));
    self->called_has_file = TRUE;
  } else if (g_str_equal (key, "cob")) {
    self->called.module = cal_entry_module (entry, read_name (self, OBJECTS, value));
  } else if (g_str_equal (key, "calls")) {
    read_call (self, value);
  } else if (g_str_equal (key, "jfi") || g_str_equal (key, "jfn") || g_str_equal (key, "frfn")) {
    read_name (self, key[2] == 'i' ? FILES : FUNCTIONS, value);
  } else if (g_str_equal (key, "jcnd")) {
    read_jump (self, value);
  } else if (!g_str_equal (key, "jump") && !g_str_equal (key, "rec")) {
    cal_input_fail_line (self->input, _ ("“%.40s=” is not of the Callgrind format"), key);
  }
}

static void
read_line (Body *self, char *line)
{
  if (g_ascii_isdigit (*line) || strchr ("+-*", *line)) {
    read_costs (self, line);
    return;
  }

  char *end = line;
  while (g_ascii_isalnum (*end) || *end == '_')
    end++;

  char mark = *end;
  if (self->callee != CAL_NONE) {
    cal_input_fail_line (self->input, _ ("a call has no line of costs after it"));
  } else if (mark == '=' || mark == ':') {
    char *value = end + 1 + strspn (end + 1, " \t");

    *end = '\0';
    if (mark == '=')
      read_assignment (self, line, value);
    else
      cal_callgrind_take_header (self->reader, &self->header, line, value);
  } else {
    cal_input_fail_line (self->input, _ ("“%.40s” is not of the Callgrind format"), line);
  }
}

static void
check_end (Body *self)
{
  CalRun *run = self->reader->entry.run;
  gboolean is_cut
      = self->callee != CAL_NONE || (self->header.ends_with_totals && self->header.has_costs);

  if (self->header.events->len == 0)
    cal_input_fail (self->input, self->input->offset, _ ("it ends before the line “events:”"));
  cal_callgrind_thread (self->reader, &self->header);
  if (is_cut) {
    run->info->status = CAL_RUN_INTERRUPTED;
    cal_diagnostics_add (run->diagnostics, "cut-off", CAL_SEVERITY_WARNING,
                         _ ("Copy or make it again."),
                         _ ("“%s” is cut off at byte %lu, so whole functions are missing."),
                         self->input->name, (gulong)self->input->offset);
  }
}

void
cal_callgrind_parse (CalCallgrind *reader, CalInput *input)
{
  g_autoptr (GStringChunk) strings = g_string_chunk_new (1 << 16);
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  Body self = {
    reader,
    input,
    .strings = strings,
    .names = names,
    .place = { CAL_NONE, CAL_NONE },
    .called = { CAL_NONE, CAL_NONE },
    .file = CAL_NONE,
    .function = CAL_NONE,
    .callee = CAL_NONE,
  };

  reader->entry.input = input;
  cal_callgrind_header_init (&self.header);
  for (char *line; (line = cal_input_line (input));) {
    gboolean is_half = input->line_was_open && self.header.ends_with_totals
                       && !g_str_has_prefix (line, "totals:")
                       && !g_str_has_prefix (line, "summary:");

    if (*line != '#' && !is_half)
      read_line (&self, line);
  }
  check_end (&self);
  cal_callgrind_header_clear (&self.header);
  cal_index_map_clear (&self.name_ids);
}
