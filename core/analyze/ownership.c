#include "analyze/view.h"

static gboolean
has_any_prefix (const char *path, const char *const *prefixes)
{
  for (; *prefixes; prefixes++)
    if (g_str_has_prefix (path, *prefixes))
      return TRUE;
  return FALSE;
}

static gboolean
is_system_library (const CalModule *module)
{
  static const char *const folders[]
      = { "/lib", "/usr/lib", "/nix/store/", "/gnu/store/", "/snap/", NULL };

  return !module->path || has_any_prefix (module->path, folders);
}

gboolean
cal_source_is_mine (const char *path)
{
  static const char *const folders[]
      = { "/usr/include/", "/usr/lib", "/usr/local/include/", "/usr/local/go/", "/rustc/",
          "/rust/deps/",   NULL };
  static const char *const parts[]
      = { "/include/c++/", "/.cargo/registry/", "/rustlib/", "/go/pkg/mod/", "/sysdeps/" };

  for (guint i = 0; i < G_N_ELEMENTS (parts); i++)
    if (strstr (path, parts[i]))
      return FALSE;
  return !has_any_prefix (path, folders);
}

/* Toolchain code, told by name where there is no debug information; and what the linker adds. */
static gboolean
is_toolchain_name (const char *name)
{
  static const char *const prefixes[] = { "std::", "__gnu_cxx::", "core::", "alloc::", NULL };

  return g_str_equal (name, "_start") || g_str_has_suffix (name, "@plt")
         || has_any_prefix (name, prefixes);
}

gboolean
cal_function_is_mine (const CalRun *run, CalId id)
{
  const CalFunction *function = cal_names_function (run->names, id);
  const CalModule *module = CAL_AT (run->modules, CalModule, function->module);

  if (module->kind == CAL_MODULE_ANONYMOUS)
    return TRUE;
  if (module->kind != CAL_MODULE_PROGRAM
      && (module->kind != CAL_MODULE_LIBRARY || is_system_library (module)))
    return FALSE;
  return function->file == CAL_NONE
             ? !is_toolchain_name (function->name)
             : cal_source_is_mine (cal_names_file (run->names, function->file));
}
