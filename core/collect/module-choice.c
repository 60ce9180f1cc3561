#include "collect/module-choice.h"

static gboolean
matches (const CalModule *module, const char *word)
{
  const char *path = module->path ? module->path : module->name;

  if (!strchr (word, '/')) {
    g_autofree char *stem = g_strconcat (word, ".", NULL);

    return g_str_has_suffix (module->name, word) || strstr (module->name, stem);
  }

  /* Modules are known by their real paths, and /lib is often a link. */
  g_autofree char *real = realpath (word, NULL);
  g_autofree char *wanted = g_canonicalize_filename (real ? real : word, NULL);
  g_autofree char *folder = g_build_filename (wanted, "/", NULL);

  return g_str_has_suffix (word, "/") ? g_str_has_prefix (path, folder)
                                      : g_str_equal (path, wanted);
}

static gboolean
is_listed (const CalSettings *settings, CalOptionId option, const CalModule *module)
{
  for (const char *const *value = cal_settings_list (settings, option); *value; value++) {
    g_auto (GStrv) words = g_strsplit (*value, ":", -1);

    for (char **word = words; *word; word++)
      if (**word && matches (module, *word))
        return TRUE;
  }
  return FALSE;
}

gboolean
cal_module_is_chosen (const CalSettings *settings, const CalModule *module)
{
  return cal_settings_has_choice (settings, CAL_OPTION_MODULE_DEFAULT, "all")
             ? !is_listed (settings, CAL_OPTION_MODULE_EXCLUDE, module)
             : is_listed (settings, CAL_OPTION_MODULE_INCLUDE, module);
}

gboolean
cal_module_is_counted (const CalSettings *settings, const CalModule *module, CalImageRole role,
                       gboolean is_coverage)
{
  gboolean is_systems
      = module->path
        && (g_str_has_prefix (module->path, "/usr/lib") || g_str_has_prefix (module->path, "/lib"));

  if (is_listed (settings, CAL_OPTION_MODULE_EXCLUDE, module))
    return FALSE;
  if (role == CAL_ROLE_PROGRAM || is_listed (settings, CAL_OPTION_MODULE_INCLUDE, module))
    return TRUE;

  /* Nobody who asks what their tests cover means the C library. */
  if (is_coverage && is_systems && !cal_settings_is_set (settings, CAL_OPTION_MODULE_DEFAULT))
    return FALSE;
  return role != CAL_ROLE_LOADER && cal_module_is_chosen (settings, module);
}
