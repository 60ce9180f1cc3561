#include "symbols/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

/* The demangler keeps a symbol's whole tree on the stack. */
#define MAX_SYMBOL_LENGTH 8192
/* A short symbol can double in length with each level of templates. */
#define MAX_EXPANSION (4 << 20)
#define MAX_NAME_LENGTH 8192

/* glibc's prefix for the aliases that it calls its own functions by. */
#define OWN_USE "__GI_"

typedef struct {
  GString *text;
  jmp_buf too_long;
} Output;

typedef int (*Demangler) (const char *symbol, int options, demangle_callbackref write, void *data);

/* Whether SUFFIX, which starts at a dot, marks a piece or copy of the function before it. */
static gboolean
is_clone_suffix (const char *suffix)
{
  static const char *const numbered[] = {
    ".cold.", ".isra.",  ".constprop.", ".part.",        ".lto_priv.",
    ".llvm.", ".clone.", ".__uniq.",    ".specialized.", ".localalias.",
  };

  for (guint i = 0; i < G_N_ELEMENTS (numbered); i++)
    if (g_str_has_prefix (suffix, numbered[i]) && g_ascii_isxdigit (suffix[strlen (numbered[i])]))
      return TRUE;
  return g_str_equal (suffix, ".cold") || g_str_equal (suffix, ".localalias");
}

/* Cuts off "@@GLIBC_2.2.5" and ".isra.0". */
static void
drop_suffixes (char *symbol)
{
  char *version = strchr (symbol, '@');

  if (version && version > symbol && (version[1] == '@' || g_ascii_isupper (version[1])))
    *version = '\0';
  for (char *dot = strchr (symbol, '.'); dot; dot = strchr (dot + 1, '.'))
    if (dot > symbol && is_clone_suffix (dot)) {
      *dot = '\0';
      return;
    }
}

static void
write_output (const char *text, size_t length, void *data)
{
  Output *output = data;

  g_string_append_len (output->text, text, length);
  if (output->text->len > MAX_EXPANSION)
    longjmp (output->too_long, 1); /* the demanglers have no other way to stop */
}

static gboolean
run_demangler (Demangler demangler, const char *symbol, int options, GString *text)
{
  Output output = { g_string_truncate (text, 0) };

  if (setjmp (output.too_long))
    return FALSE;
  return demangler (symbol, options, write_output, &output);
}

/* Makes a huge name fit, and keeps it apart from others that differ in what is left out. */
static char *
abridge (const char *name)
{
  g_autofree char *outline = cal_shorten_name (name);

  return g_strdup_printf ("%.*s #%08x", MAX_NAME_LENGTH, outline, g_str_hash (name));
}

char *
cal_demangle (const char *symbol)
{
  g_autofree char *bare
      = g_strdup (symbol + (g_str_has_prefix (symbol, OWN_USE) ? strlen (OWN_USE) : 0));
  g_autoptr (GString) name = NULL;

  drop_suffixes (bare);
  if (strlen (bare) > MAX_SYMBOL_LENGTH)
    return abridge (bare);
  if (!g_str_has_prefix (bare, "_Z") && !g_str_has_prefix (bare, "_R"))
    return g_steal_pointer (&bare);

  /* Rust goes first, as its older symbols are valid C++ ones too. */
  name = g_string_sized_new (127);
  if (!run_demangler (rust_demangle_callback, bare, DMGL_NO_OPTS, name)
      && !run_demangler (cplus_demangle_v3_callback, bare,
                         DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT, name))
    return g_steal_pointer (&bare);
  if (name->len > MAX_NAME_LENGTH)
    return abridge (name->str);
  return g_string_free (g_steal_pointer (&name), FALSE);
}

gboolean
cal_is_address_name (const char *name)
{
  return strstr (name, "+0x") != NULL;
}
