#include "collect/pairs.h"

#include "model/units.h"

GStrv
cal_pairs_arguments (const CalSpec *spec, const char *base, const char *changed,
                     const char *most_pairs)
{
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();
  g_autoptr (CalSpec) options = cal_spec_copy (spec);
  g_auto (GStrv) arguments = NULL;

  g_clear_pointer (&options->argv, g_strfreev);
  cal_settings_unset (options->settings, CAL_OPTION_REPEAT);
  if (most_pairs)
    cal_settings_set (options->settings, CAL_OPTION_MAX_PAIRS, most_pairs, NULL);
  arguments = cal_spec_to_arguments (options);
  g_strv_builder_add_many (words, "compare", "--measurement", NULL);
  g_strv_builder_addv (words, (const char **)arguments);
  g_strv_builder_add_many (words, "--", base, changed, NULL);
  return g_strv_builder_end (words);
}

gboolean
cal_specs_start_alike (const CalSpec *a, const CalSpec *b)
{
  return g_strv_equal (cal_settings_list (a->settings, CAL_OPTION_DIRECTORY),
                       cal_settings_list (b->settings, CAL_OPTION_DIRECTORY))
         && g_strv_equal (cal_settings_list (a->settings, CAL_OPTION_ENV),
                          cal_settings_list (b->settings, CAL_OPTION_ENV));
}

char *
cal_spec_command (const CalSpec *spec, gboolean in_full)
{
  const char *directory = cal_settings_text (spec->settings, CAL_OPTION_DIRECTORY);
  g_autofree char *whole = g_canonicalize_filename (directory ? directory : ".", NULL);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) words = NULL;

  if (in_full) {
    g_strv_builder_add_many (builder, "env", "-C", whole, "--", NULL);
    g_strv_builder_addv (builder,
                         (const char **)cal_settings_list (spec->settings, CAL_OPTION_ENV));
  }
  g_strv_builder_addv (builder, (const char **)spec->argv);
  words = g_strv_builder_end (builder);
  return cal_format_command ((const char *const *)words);
}
