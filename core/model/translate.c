#include "model/language.h"

#include <glib/gi18n.h>
#include <langinfo.h>

/* Finds the message that an English text was printed from, and prints its translation instead. */

#define CONVERSION "%(?:(\\d)\\$)?[-+'#]*[\\d.*]*[hlz]*([a-zA-Z%])"
#define MO_MAGIC 0x950412de

/* A project may hold any text, so the search has limits. */
#define MAX_LENGTH 1000
#define MAX_DEPTH 3

/* A message with fewer bytes of its own, such as "%s to %s", would fit texts that it did not make.
 */
#define LEAST_FIXED 9
#define LEAST_FIXED_AFTER_BLANK 16

typedef struct {
  const char *singular, *plural; /* plural may be NULL */
  gboolean is_plural;
  gsize fixed; /* bytes outside the blanks */
  GRegex *regex;
} Pattern;

typedef struct {
  GRegex *conversion, *decimal;
  GArray *patterns; /* the most specific first */
} Catalogue;

static void
add_pattern (Catalogue *self, const char *singular, const char *plural, gboolean is_plural)
{
  const char *format = is_plural ? plural : singular;
  g_auto (GStrv) parts = g_regex_split (self->conversion, format, 0);
  g_autoptr (GString) regex = g_string_new ("^");
  Pattern pattern = { singular, plural, is_plural };

  /* The parts come in threes: fixed text, a position and a conversion's letter. */
  for (char **part = parts; *part; part += part[1] ? 3 : 1) {
    g_autofree char *fixed = g_regex_escape_string (*part, -1);

    pattern.fixed += strlen (*part);
    g_string_append (regex, fixed);
    if (!part[1])
      g_string_append_c (regex, '$');
    else if (*part[2] == 's' && part[3] && g_str_equal (part[3], " ") && part[4])
      g_string_append (regex, "(.*?\\.|.*?)"); /* of two blanks in a row, a sentence first */
    else
      g_string_append (regex, *part[2] == '%' ? "%" : *part[2] == 's' ? "(.*?)" : "(-?[\\d.]+)");
  }
  if (pattern.fixed >= (*format == '%' ? LEAST_FIXED_AFTER_BLANK : LEAST_FIXED)
      && (pattern.regex = g_regex_new (regex->str, G_REGEX_DOTALL, 0, NULL)))
    g_array_append_val (self->patterns, pattern);
}

/* gettext cannot list its messages, so they come from the file's table of lengths and offsets. */
static void
add_patterns (Catalogue *self, const char *file, gsize size)
{
  const guint32 *words = (gconstpointer)file;

  if (size < 16 || words[0] != MO_MAGIC || words[3] + 8 * (guint64)words[2] > size)
    return;
  for (gsize i = 0; i < words[2]; i++) {
    const guint32 *entry = words + words[3] / 4 + 2 * i;

    if ((guint64)entry[0] + entry[1] >= size || !memchr (file + entry[1], '%', entry[0]))
      continue;

    const char *singular = file + entry[1];
    const char *plural = strlen (singular) < entry[0] ? singular + strlen (singular) + 1 : NULL;
    if (plural)
      add_pattern (self, singular, plural, TRUE);
    add_pattern (self, singular, plural, FALSE);
  }
}

static int
compare_patterns (gconstpointer a, gconstpointer b)
{
  return (int)((const Pattern *)b)->fixed - (int)((const Pattern *)a)->fixed;
}

static gpointer
load_catalogue (gpointer catalogue)
{
  static char *file;
  Catalogue *self = catalogue;
  gsize size = 0;

  *self = (Catalogue){ g_regex_new (CONVERSION, 0, 0, NULL),
                       g_regex_new ("^-?\\d+\\K\\.(?=\\d+(%|\\h\\pL{1,2})?$)", 0, 0, NULL),
                       g_array_new (FALSE, FALSE, sizeof (Pattern)) };
  for (const char *const *language = g_get_language_names (); *language && !file; language++) {
    g_autofree char *path = g_build_filename (bindtextdomain (GETTEXT_PACKAGE, NULL), *language,
                                              "LC_MESSAGES", GETTEXT_PACKAGE ".mo", NULL);

    g_file_get_contents (path, &file, &size, NULL);
  }
  if (file)
    add_patterns (self, file, size);
  g_array_sort (self->patterns, compare_patterns);
  return self;
}

static char *translate (const Catalogue *self, const char *text, guint depth);

typedef struct {
  const Catalogue *catalogue;
  GMatchInfo *english;
  guint depth;
  int next;
} Filling;

/* A single word or a quotation is the user's, such as a program's name, and stays as it is. */
static gboolean
fill_blank (const GMatchInfo *blank, GString *out, gpointer data)
{
  Filling *self = data;
  g_autofree char *position = g_match_info_fetch (blank, 1);
  g_autofree char *letter = g_match_info_fetch (blank, 2);

  if (*letter == '%') {
    g_string_append_c (out, '%');
    return FALSE;
  }

  int index = *position ? g_ascii_digit_value (*position) : ++self->next, start, end;
  if (!g_match_info_fetch_pos (self->english, index, &start, &end))
    return FALSE;

  const char *whole = g_match_info_get_string (self->english);
  g_autofree char *value = g_strndup (whole + start, end - start);
  gboolean is_quoted = g_str_has_prefix (whole + end, "”");
  g_autofree char *shown = is_quoted || !strchr (value, ' ')
                               ? NULL
                               : translate (self->catalogue, value, self->depth + 1);

  if (!shown && !is_quoted)
    shown = g_regex_replace_literal (self->catalogue->decimal, value, -1, 0,
                                     nl_langinfo (RADIXCHAR), 0, NULL);
  g_string_append (out, shown ? shown : value);
  return FALSE;
}

static char *
translate_message (const Catalogue *self, const char *text, guint depth)
{
  if (_ (text) != text)
    return g_strdup (_ (text));
  for (guint i = 0; i < self->patterns->len; i++) {
    const Pattern *pattern = &g_array_index (self->patterns, Pattern, i);
    g_autoptr (GMatchInfo) match = NULL;

    if (g_regex_match (pattern->regex, text, 0, &match))
      return g_regex_replace_eval (
          self->conversion,
          pattern->plural ? ngettext (pattern->singular, pattern->plural, 1 + pattern->is_plural)
                          : _ (pattern->singular),
          -1, 0, 0, fill_blank, &(Filling){ self, match, depth }, NULL);
  }
  return NULL;
}

/* NULL unless TEXT is a message, or begins with one and goes on with more sentences. */
static char *
translate (const Catalogue *self, const char *text, guint depth)
{
  if (depth > MAX_DEPTH)
    return NULL;

  char *whole = translate_message (self, text, depth);
  for (const char *stop = text + strlen (text);
       !whole && (stop = g_strrstr_len (text, stop - text, ". "));) {
    g_autofree char *first = g_strndup (text, stop + 1 - text);
    g_autofree char *start = translate_message (self, first, depth);
    g_autofree char *rest = start ? translate (self, stop + 2, depth + 1) : NULL;

    if (start)
      whole = g_strjoin (" ", start, rest ? rest : stop + 2, NULL);
  }
  return whole;
}

const char *
cal_translate (const char *text)
{
  static Catalogue catalogue;
  static GOnce loaded = G_ONCE_INIT;

  /* Only a catalogue that is in use has a header, which is the translation of nothing. */
  if (!text || !*text || !*(gettext)("") || strlen (text) > MAX_LENGTH
      || !g_utf8_validate (text, -1, NULL))
    return text;

  g_autofree char *shown = translate (g_once (&loaded, load_catalogue, &catalogue), text, 0);
  return shown ? g_intern_string (shown) : text;
}
