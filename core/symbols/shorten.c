#include "symbols/demangle.h"

#include <string.h>

#define ANONYMOUS "(anonymous namespace)"

static gboolean
is_word_character (char c)
{
  return g_ascii_isalnum (c) || c == '_' || c == '$' || (guchar)c >= 0x80;
}

/* The length of "operator<<" or the like at P, in a name that begins at START; 0 if there is none.
 * For "operator new" and conversions it covers the first word only. */
static gsize
operator_length (const char *start, const char *p)
{
  static const char *const signs[] = {
    "<=>", "<<=", ">>=", "->*", "()", "[]", "<<", ">>", "<=", ">=", "->", "<", ">",
  };
  const gsize word = strlen ("operator");

  if (*p != 'o' || strncmp (p, "operator", word) != 0 || is_word_character (p[word])
      || (p > start && is_word_character (p[-1])))
    return 0;
  for (guint i = 0; i < G_N_ELEMENTS (signs); i++)
    if (strncmp (p + word, signs[i], strlen (signs[i])) == 0)
      return word + strlen (signs[i]);
  return word + strspn (p + word, "+-*/%^&|~!=,");
}

/* What follows the bracket that closes the one at OPEN, or NULL if none does. Angles count only
 * outside other brackets, where they may be comparisons. */
static const char *
skip_group (const char *open)
{
  int round = 0, angle = 0;

  for (const char *p = open; *(p += strcspn (p, "<>()[]{}o")); p++) {
    if (*p == 'o') {
      p += MAX (operator_length (open, p), 1) - 1;
      continue;
    }
    if (*p == '<')
      angle += round == 0;
    else if (*p == '>')
      angle -= round == 0 && p[-1] != '-';
    else
      round += *p == '(' || *p == '[' || *p == '{' ? 1 : -1;
    if (round == 0 && angle == 0)
      return p + 1;
  }
  return NULL;
}

static const char *
skip_qualifiers (const char *p)
{
  static const char *const qualifiers[] = { " const", " volatile", " restrict", " &&", " &" };

  for (guint i = 0; i < G_N_ELEMENTS (qualifiers); i++)
    if (g_str_has_prefix (p, qualifiers[i]))
      p += strlen (qualifiers[i]);
  return p;
}

/* Copies the inside of Rust's <T as Trait> or C++'s {lambda(int)#1}, less the groups in it. */
static void
append_outline (GString *out, const char *open, const char *end)
{
  g_string_append_c (out, *open);
  for (const char *p = open + 1; p < end;) {
    gboolean is_group = (*p == '<' || *p == '(') && is_word_character (p[-1]);
    const char *after = is_group ? skip_group (p) : NULL;

    if (is_group && !after) {
      g_string_append_len (out, p, end - p);
      return;
    }
    if (!is_group)
      g_string_append_c (out, *p);
    else if (*p == '<')
      g_string_append (out, "<…>");
    p = is_group ? after : p + 1;
  }
}

/* Shortens the group at P. Returns what follows it, or NULL if it is not closed. */
static const char *
append_group (GString *out, const char *name, const char *p)
{
  const char *end = skip_group (p);
  gboolean starts_path = p == name || (p[-1] == ':' && g_str_has_prefix (p, "<impl "));

  if (!end)
    return NULL;
  if (*p == '{' || (*p == '<' && starts_path))
    append_outline (out, p, end);
  else if (*p == '<')
    g_string_append (out, "<…>");
  else if (*p == '(' && !g_str_has_prefix (p, ANONYMOUS))
    return skip_qualifiers (end);
  else if (!g_str_has_prefix (p, "[abi:"))
    g_string_append_len (out, p, end - p);
  return end;
}

/* Go's "net/http.(*conn).serve" and a JIT's "JS:*fib (app.js:3)" have brackets of other meanings.
 */
static gboolean
is_cxx_or_rust (const char *name)
{
  const char *bracket = strpbrk (name, "(<");

  if (!bracket || *name == '[' || strstr (name, ":/"))
    return FALSE;
  for (const char *p = name; p < bracket; p++)
    if (*p == '.' || (*p == ':' && *++p != ':'))
      return g_strstr_len (name, bracket - name, "[abi:") != NULL;
  return bracket == name || bracket[-1] != ' ' || strstr (name, "::") || strstr (name, "operator")
         || g_str_has_prefix (name, "decltype");
}

char *
cal_shorten_name (const char *name)
{
  if (!is_cxx_or_rust (name))
    return g_strdup (name);

  g_autoptr (GString) out = g_string_sized_new (63);
  /* Only a template's name has a return type, which ends at a space before the parameters. */
  gboolean may_have_type = strstr (name, ">(") && !strstr (name, "thunk to ");

  for (const char *p = name; *p;) {
    gsize length = operator_length (name, p);

    if (length > 0) {
      g_string_append_len (out, p, length);
      p += length;
      may_have_type = FALSE;
    } else if (strchr ("<([{", *p)) {
      if (*p == '(' && p > name && p[-1] != ' ' && !g_str_has_prefix (p, ANONYMOUS))
        may_have_type = FALSE;
      if (!(p = append_group (out, name, p)))
        return g_strdup (name);
    } else if (*p == ' ' && may_have_type) {
      g_string_truncate (out, 0);
      p++;
    } else
      g_string_append_c (out, *p++);
  }
  /* Inline namespaces, which are not in the user's source. */
  g_string_replace (out, "std::__cxx11::", "std::", 0);
  g_string_replace (out, "std::__1::", "std::", 0);
  return out->len > 0 ? g_string_free (g_steal_pointer (&out), FALSE) : g_strdup (name);
}
