#include "analyze/coverage.h"
#include "formats/export/exporters.h"

/* A record for each source file. Only functions are measured, so the lines that it gives are those
 * that the functions are declared on. What has no line, or was not counted, is left out. */

static int
compare_places (gconstpointer a, gconstpointer b, gpointer names)
{
  const CalFunction *left = cal_names_function (names, *(const CalId *)a);
  const CalFunction *right = cal_names_function (names, *(const CalId *)b);

  if (left->file != right->file)
    return strcmp (cal_names_file (names, left->file), cal_names_file (names, right->file));
  if (left->line != right->line)
    return left->line < right->line ? -1 : 1;
  return strcmp (left->name, right->name);
}

/* A comma would end the name. */
static void
put_function (GString *out, const char *tag, guint number, const char *name)
{
  g_string_append_printf (out, "%s:%u,", tag, number);

  gsize start = out->len;

  cal_append_one_line (out, name);
  g_strdelimit (out->str + start, ",", ';');
  g_string_append_c (out, '\n');
}

static void
put_file (GString *out, CalView *view, const CalId *ids, guint count)
{
  const CalNames *names = view->run->names;
  g_autoptr (GString) lines = g_string_new (NULL);
  guint n_functions = 0, n_reached = 0, n_lines = 0, n_lines_reached = 0;
  gboolean ran = FALSE, line_ran = FALSE;

  g_string_append (out, "TN:\nSF:");
  cal_append_one_line (out, cal_names_file (names, cal_names_function (names, *ids)->file));
  g_string_append_c (out, '\n');
  for (guint i = 0; i < count; i++) {
    const CalFunction *function = cal_names_function (names, ids[i]);
    const CalFunction *next = i + 1 < count ? cal_names_function (names, ids[i + 1]) : NULL;

    /* Several modules can have one function. */
    ran |= cal_view_coverage_state (view, ids[i]) == CAL_COVERAGE_REACHED;
    if (next && next->line == function->line && g_str_equal (next->name, function->name))
      continue;
    put_function (out, "FN", function->line, function->name);
    put_function (out, "FNDA", ran, function->name);
    n_functions++;
    n_reached += ran;
    line_ran |= ran;
    ran = FALSE;
    if (next && next->line == function->line)
      continue;
    g_string_append_printf (lines, "DA:%u,%d\n", function->line, line_ran);
    n_lines++;
    n_lines_reached += line_ran;
    line_ran = FALSE;
  }
  g_string_append_printf (out, "FNF:%u\nFNH:%u\n%sLF:%u\nLH:%u\nend_of_record\n", n_functions,
                          n_reached, lines->str, n_lines, n_lines_reached);
}

void
cal_write_lcov (GString *out, CalView *view)
{
  CalNames *names = view->run->names;
  g_autoptr (GArray) functions = g_array_new (FALSE, FALSE, sizeof (CalId));

  for (CalId id = 0; id < names->functions->len; id++) {
    CalCoverageState state = cal_view_coverage_state (view, id);
    const CalFunction *function = cal_names_function (names, id);

    if ((state == CAL_COVERAGE_REACHED || state == CAL_COVERAGE_UNREACHED)
        && function->file != CAL_NONE && function->line)
      g_array_append_val (functions, id);
  }
  g_array_sort_with_data (functions, compare_places, names);

  const CalId *ids = (const CalId *)functions->data;

  for (guint first = 0, end = 0; first < functions->len; first = end) {
    while (end < functions->len
           && cal_names_function (names, ids[end])->file
                  == cal_names_function (names, ids[first])->file)
      end++;
    put_file (out, view, ids + first, end - first);
  }
}
