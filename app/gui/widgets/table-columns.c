#include "widgets/table-columns.h"

#include "analyze/calls.h"
#include "model/glossary.h"
#include "symbols/demangle.h"
#include "widgets/share-renderer.h"
#include "widgets/support.h"

#include <glib/gi18n.h>

/* Widths, in digits. */
#define SHARE_WIDTH 6
#define WIDEST_NAME 20
#define WIDEST_NAME_AMONG_METRICS 30 /* other metrics leave no spare room to grow into */
#define WIDEST_TEXT 14
#define TREE_NAME_WIDTH 24

#define CELL_PADDING 4
#define WIDEST_COLUMN 15000 /* X allows a window no more than twice that */
#define ROWS_MEASURED 100

static void
choose_id (GArray *chosen, const CalTable *table, const CalTableStyle *style, const char *id,
           gboolean of_other_metrics)
{
  for (guint i = 0; i < table->n_columns; i++) {
    const CalColumn *column = &table->columns[i];
    gboolean is_other = style->metric && column->metric && column->metric != style->metric;

    /* The total of a count only repeats it. */
    if (column->metric && cal_metric_counts_entries (column->metric)
        && !cal_column_is_for_people (column))
      continue;
    if (is_other == of_other_metrics
        && (id ? g_str_equal (column->id, id) && *column->title
               : column->audience == CAL_AUDIENCE_ALL || column->audience == CAL_AUDIENCE_PEOPLE))
      g_array_append_val (chosen, i);
  }
}

/* Puts the counted calls right after the metric's figures. */
static void
bring_counts_forward (GArray *chosen, const CalTable *table, const CalMetric *metric)
{
  guint counts = MIN (cal_table_find_counts (table, "value", metric),
                      cal_table_find_counts (table, "self", metric));
  guint place = 0;

  for (guint i = chosen->len; i-- > 0;)
    if (g_array_index (chosen, guint, i) == counts)
      g_array_remove_index (chosen, i);
  while (place < chosen->len
         && table->columns[g_array_index (chosen, guint, place)].metric == metric)
    place++;
  if (counts != CAL_NONE)
    g_array_insert_val (chosen, place, counts);
}

GArray *
cal_table_columns_choose (const CalTable *table, const CalTableStyle *style)
{
  GArray *chosen = g_array_new (FALSE, FALSE, sizeof (guint));
  g_auto (GStrv) ids = style->columns ? g_strsplit (style->columns, " ", -1) : NULL;

  for (int others = FALSE; others <= !style->only_metric; others++) {
    if (!ids)
      choose_id (chosen, table, style, NULL, others);
    for (guint i = 0; ids && ids[i]; i++)
      choose_id (chosen, table, style, ids[i], others);
  }
  if (style->with_counts)
    bring_counts_forward (chosen, table, style->metric);
  return chosen;
}

guint
cal_table_columns_index (GtkTreeViewColumn *column)
{
  return GPOINTER_TO_UINT (g_object_get_data (G_OBJECT (column), "cal-column"));
}

static char *
cell_text (CalRow row, guint column, const CalTableStyle *style)
{
  CalColumnType type = row.table->columns[column].type;
  g_autofree char *text = cal_table_format (row.table, row.row, column);

  if (type == CAL_COLUMN_FUNCTION && !style->full_names)
    return cal_shorten_name (text);
  if (type == CAL_COLUMN_PATH && strchr (text, '/'))
    return g_strdup (strrchr (text, '/') + 1);
  if (type == CAL_COLUMN_CODE)
    g_strchug (g_strdelimit (text, "\t", ' '));
  return g_steal_pointer (&text);
}

static gboolean
is_share (const CalColumn *column)
{
  return column->type == CAL_COLUMN_QUANTITY && !column->is_change;
}

static gboolean
is_flagged (CalRow row, const char *id)
{
  guint column = cal_table_find_column (row.table, id, NULL);

  return column != CAL_NONE && cal_table_cell (row.table, row.row, column)->number == 1;
}

static void
fill_quantity (GtkTreeViewColumn *view_column, GtkCellRenderer *cell, GtkTreeModel *model,
               GtkTreeIter *iter, gpointer style)
{
  CalRow row = cal_table_model_get (CAL_TABLE_MODEL (model), iter);
  const CalColumn *column = &row.table->columns[cal_table_columns_index (view_column)];

  cal_share_renderer_set (CAL_SHARE_RENDERER (cell), column->unit, column->cells[row.row].number,
                          column->whole);
}

static void
fill_text (GtkTreeViewColumn *view_column, GtkCellRenderer *cell, GtkTreeModel *model,
           GtkTreeIter *iter, gpointer data)
{
  const CalTableStyle *style = data;
  CalRow row = cal_table_model_get (CAL_TABLE_MODEL (model), iter);
  guint column = cal_table_columns_index (view_column);
  g_autofree char *text = cell_text (row, column, style);

  g_object_set (cell, "text", text, "weight",
                is_flagged (row, "emphasis") ? PANGO_WEIGHT_BOLD : PANGO_WEIGHT_NORMAL, NULL);
  if (row.table->columns[column].type == CAL_COLUMN_FUNCTION) {
    g_object_set (cell, "style",
                  is_flagged (row, "inlined") ? PANGO_STYLE_ITALIC : PANGO_STYLE_NORMAL, NULL);
    if (row.table->parents && style->search && cal_row_matches (row, style->search))
      g_object_set (cell, "weight", PANGO_WEIGHT_BOLD, NULL);
    /* What tells one scoped name from another is at its end. */
    g_object_set (cell, "ellipsize",
                  !style->full_names && strstr (text, "::") ? PANGO_ELLIPSIZE_START
                                                            : PANGO_ELLIPSIZE_END,
                  NULL);
  }
}

static gboolean
shows_metrics (const CalTable *table, const CalTableStyle *style)
{
  return !style->only_metric && table->run && table->run->metrics->len > 1;
}

/* In digits, judged by the first rows. */
static int
column_width (const CalTable *table, guint index, const char *title, const CalTableStyle *style)
{
  const CalColumn *column = &table->columns[index];
  glong width = column->type == CAL_COLUMN_QUANTITY ? strlen ("999 ms") : 0;

  for (guint row = 0; row < MIN (table->n_rows, ROWS_MEASURED); row++) {
    g_autofree char *text = cell_text ((CalRow){ (CalTable *)table, row }, index, style);

    width = MAX (width, g_utf8_strlen (text, -1));
  }
  if (column->whole > 0)
    width += SHARE_WIDTH;
  else if (cal_column_is_text (column) && !cal_column_is_figure (column))
    width = MIN (width, column->type != CAL_COLUMN_FUNCTION             ? WIDEST_TEXT
                        : style->metric && shows_metrics (table, style) ? WIDEST_NAME_AMONG_METRICS
                                                                        : WIDEST_NAME);
  return MAX (width, g_utf8_strlen (title, -1) + 1);
}

static GtkCellRenderer *
renderer_new (const CalColumn *column)
{
  GtkCellRenderer *cell
      = is_share (column) ? cal_share_renderer_new () : gtk_cell_renderer_text_new ();

  g_object_set (cell, "xpad", CELL_PADDING, "ypad", 1, "single-paragraph-mode", TRUE, NULL);
  if (column->type == CAL_COLUMN_CODE || column->type == CAL_COLUMN_ADDRESS)
    g_object_set (cell, "family", "monospace", "scale", 0.92, NULL);
  if (cal_column_is_figure (column))
    g_object_set (cell, "xalign", 1.0, NULL);
  else
    g_object_set (cell, "ellipsize", PANGO_ELLIPSIZE_END, NULL);
  return cell;
}

static GtkTreeViewColumn *
column_new (GtkTreeView *tree, const CalTable *table, guint index, gboolean name_metric,
            const CalTableStyle *style)
{
  const CalColumn *column = &table->columns[index];
  GtkCellRenderer *cell = renderer_new (column);
  g_autofree char *title = name_metric && column->metric
                               ? g_strdup_printf ("%s %s", column->title, column->metric->name)
                               : g_strdup (column->title);
  g_autoptr (GString) help = g_string_new (cal_column_explain (column));
  g_autofree char *metric = column->metric ? cal_metric_explain (column->metric) : NULL;
  int width = column_width (table, index, title, style) * cal_widget_digit_width (tree);
  GtkTreeViewColumn *view_column = g_object_new (
      GTK_TYPE_TREE_VIEW_COLUMN, "title", title, "sizing", GTK_TREE_VIEW_COLUMN_FIXED,
      "fixed-width", width + 2 * CELL_PADDING + 6, "resizable", TRUE, "clickable", TRUE,
      "alignment", cal_column_is_figure (column) ? 1.0 : 0.0, NULL);

  g_object_set_data (G_OBJECT (view_column), "cal-column", GUINT_TO_POINTER (index));
  gtk_tree_view_column_pack_start (view_column, cell, TRUE);
  gtk_tree_view_column_set_cell_data_func (
      view_column, cell, is_share (column) ? fill_quantity : fill_text, (gpointer)style, NULL);
  if (metric)
    g_string_append_printf (help, "%s%s", help->len ? "\n\n" : "", metric);
  if (help->len)
    gtk_widget_set_tooltip_text (gtk_tree_view_column_get_button (view_column), help->str);
  return view_column;
}

void
cal_table_columns_build (GtkTreeView *tree, const CalTable *table, const GArray *columns,
                         const CalTableStyle *style)
{
  gboolean name_metric = shows_metrics (table, style);
  GtkTreeViewColumn *old, *first_text = NULL;

  while ((old = gtk_tree_view_get_column (tree, 0)))
    gtk_tree_view_remove_column (tree, old);
  for (guint i = 0; i < columns->len; i++) {
    guint index = g_array_index (columns, guint, i);
    const CalColumn *column = &table->columns[index];
    GtkTreeViewColumn *view_column = column_new (tree, table, index, name_metric, style);

    gtk_tree_view_append_column (tree, view_column);
    if (!first_text && cal_column_is_text (column))
      first_text = view_column;
    gtk_tree_view_column_set_expand (
        view_column,
        (style->wide ? strstr (style->wide, column->id) != NULL : view_column == first_text)
            || column->type == CAL_COLUMN_CODE || g_str_equal (column->id, "command")
            || g_str_equal (column->id, "path"));
  }
  gtk_tree_view_set_expander_column (tree, first_text);
}

gboolean
cal_table_columns_cuts (GtkTreeViewColumn *column, CalRow row, const CalTableStyle *style)
{
  guint index = cal_table_columns_index (column);

  if (!cal_column_is_text (&row.table->columns[index])
      || cal_table_is_absent (row.table, row.row, index))
    return FALSE;

  g_autofree char *text = cell_text (row, index, style);
  int width = g_utf8_strlen (text, -1)
              * cal_widget_digit_width (gtk_tree_view_column_get_tree_view (column));

  /* In a tree, the indentation takes an unknown part of the room. */
  return row.table->parents || width > gtk_tree_view_column_get_width (column) - 2 * CELL_PADDING
         || !g_str_equal (text, cal_table_cell (row.table, row.row, index)->text);
}

void
cal_table_columns_fit_depth (GtkTreeView *tree, int depth)
{
  GtkTreeViewColumn *column = gtk_tree_view_get_expander_column (tree);
  int expander, separator;

  gtk_widget_style_get (GTK_WIDGET (tree), "expander-size", &expander, "horizontal-separator",
                        &separator, NULL);

  int width = depth * (expander + separator / 2) + TREE_NAME_WIDTH * cal_widget_digit_width (tree);

  if (width > gtk_tree_view_column_get_fixed_width (column))
    gtk_tree_view_column_set_fixed_width (column, MIN (width, WIDEST_COLUMN));
}
