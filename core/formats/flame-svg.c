#include "formats/flame-svg.h"

#include <glib/gi18n.h>
#include <math.h>

enum {
  WIDTH = 1200,
  MARGIN = 10,
  HEADING_HEIGHT = 34,
  LEGEND_HEIGHT = 30,
  LEGEND_STEP = 130,
  ROW_HEIGHT = 17,
  TEXT_PADDING = 3,
};

/* Of a 12-pixel monospaced font. */
#define CHARACTER_WIDTH 7.3
#define THINNEST_BOX 0.3

G_STATIC_ASSERT (CAL_N_CHANGE_SWATCHES == CAL_CODE_OTHER);

/* XML can hold no control character, not even as a reference. */
static void
append_text (GString *out, const char *text, gssize length)
{
  g_autofree char *printable = g_utf8_make_valid (text, length);

  for (char *c = printable; *c; c++)
    if (g_ascii_iscntrl (*c))
      *c = ' ';

  g_autofree char *escaped = g_markup_escape_text (printable, -1);
  g_string_append (out, escaped);
}

static void
append_number (GString *out, const char *attribute, double value)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  g_string_append_printf (out, " %s=\"%s\"", attribute,
                          g_ascii_formatd (text, sizeof text, "%.2f", value));
}

static void
append_rectangle (GString *out, double x, int y, double width, guint32 colour)
{
  g_string_append (out, "<rect");
  append_number (out, "x", x);
  append_number (out, "width", width);
  g_string_append_printf (out, " y=\"%d\" height=\"%d\" fill=\"#%06x\"/>", y, ROW_HEIGHT - 1,
                          colour);
}

static void
append_label (GString *out, double x, int y, double width, const char *text)
{
  glong room = floor ((width - 2 * TEXT_PADDING) / CHARACTER_WIDTH);
  gboolean fits = g_utf8_strlen (text, -1) <= room;

  if (!fits && room < 3)
    return;
  g_string_append (out, "<text");
  append_number (out, "x", x + TEXT_PADDING);
  g_string_append_printf (out, " y=\"%d\">", y + ROW_HEIGHT - 5);
  append_text (out, text, fits ? -1 : g_utf8_offset_to_pointer (text, room - 1) - text);
  g_string_append (out, fits ? "</text>" : "…</text>");
}

static void
append_box (GString *out, const CalFlame *flame, CalId id, int y)
{
  const CalFlameBox *box = cal_flame_box (flame, id);
  double x, width;

  cal_flame_place (flame, id, WIDTH - 2 * MARGIN, &x, &width);
  if (width < THINNEST_BOX)
    return;

  g_autofree char *cost = cal_flame_describe_cost (flame, id);
  g_string_append (out, "<g><title>");
  append_text (out, box->name, -1);
  g_string_append_c (out, '\n');
  append_text (out, cost, -1);
  g_string_append (out, "</title>");
  append_rectangle (out, MARGIN + x, y, width > 2 ? width - 0.5 : width,
                    cal_flame_colour (flame, id, FALSE));
  append_label (out, MARGIN + x, y, width, box->short_name);
  g_string_append (out, "</g>\n");
}

void
cal_write_flame_svg (GString *out, const CalFlame *flame, gboolean root_on_top)
{
  const CalRun *run = cal_view_run (flame->view);
  const CalMetric *metric = CAL_AT (run->metrics, CalMetric, flame->metric);
  int n_rows = cal_flame_n_rows (flame);
  int height = HEADING_HEIGHT + n_rows * ROW_HEIGHT + LEGEND_HEIGHT;
  g_autofree char *heading
      = g_strdup_printf ("%s (%s)  %s", metric->name, _ (cal_metric_source_names[metric->source]),
                         run->info->command ? run->info->command : "");

  g_string_append_printf (out,
                          "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                          "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\""
                          " viewBox=\"0 0 %d %d\" font-family=\"monospace\" font-size=\"12\">\n"
                          "<style>g:hover rect { stroke: black }</style>\n"
                          "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
                          WIDTH, height, WIDTH, height);
  append_label (out, MARGIN - TEXT_PADDING, MARGIN, WIDTH - 2 * MARGIN, heading);
  for (CalId id = 0; id < flame->boxes->len; id++) {
    int depth = cal_flame_box (flame, id)->depth;

    append_box (out, flame, id,
                HEADING_HEIGHT + (root_on_top ? depth : n_rows - 1 - depth) * ROW_HEIGHT);
  }
  for (CalCodeKind kind = 0; kind < CAL_CODE_OTHER; kind++) {
    int x = MARGIN + kind * LEGEND_STEP, y = height - ROW_HEIGHT - MARGIN / 2;
    CalSwatch swatch = flame->other == CAL_NONE ? (CalSwatch){ cal_code_colour (kind, "", FALSE),
                                                               cal_code_kind_title (kind) }
                                                : cal_change_swatch (kind, FALSE);

    append_rectangle (out, x, y, ROW_HEIGHT, swatch.colour);
    append_label (out, x + ROW_HEIGHT, y, LEGEND_STEP - ROW_HEIGHT, swatch.title);
  }
  g_string_append (out, "\n</svg>\n");
}

char *
cal_flame_picture (CalFlame *flame)
{
  GString *picture = g_string_new (NULL);

  cal_write_flame_svg (picture, flame, FALSE);
  cal_flame_unref (flame);
  return g_string_free (picture, FALSE);
}
