#include "analyze/compare/findings.h"
#include "analyze/listing.h"
#include "analyze/source-text.h"
#include "compare/compare-private.h"
#include "symbols/demangle.h"
#include "widgets/support.h"

#include <glib/gi18n.h>

typedef struct {
  CalComparison *comparison;
  CalId pair;
  CalCodeText *code[CAL_N_SIDES]; /* NULL where there is none to show */
  gboolean has_function[CAL_N_SIDES];
} Job;

static void
job_free (gpointer data)
{
  Job *job = data;

  for (CalSide side = 0; side < CAL_N_SIDES; side++)
    g_clear_pointer (&job->code[side], cal_code_text_unref);
  cal_comparison_unref (job->comparison);
  g_free (job);
}

static void
find_source (Job *job, CalSide side)
{
  const CalComparedSide *compared = cal_comparison_side (job->comparison, side);
  const CalRun *run = cal_view_run (compared->view);
  CalId function = 0;

  while (function < run->names->functions->len && compared->pairs[function] != job->pair)
    function++;
  job->has_function[side] = function < run->names->functions->len;
  if (!job->has_function[side])
    return;

  g_autoptr (GArray) files = cal_view_function_files (compared->view, function);
  if (files->len == 0)
    return;

  CalId file = g_array_index (files, CalId, 0);
  CalId metric = cal_run_find_metric (run, job->comparison->diff->metric->name);
  g_autoptr (CalTable) table = cal_view_source (compared->view, file, function);
  job->code[side] = cal_code_text_new_source (table, CAL_AT (run->metrics, CalMetric, metric),
                                              cal_names_file (run->names, file));
}

static void
compute (gpointer job)
{
  for (CalSide side = 0; side < CAL_N_SIDES; side++)
    find_source (job, side);
}

static void
show_title (GtkLabel *label, const Job *job, CalSide side)
{
  const CalDiff *diff = job->comparison->diff;
  const CalCodeText *code = job->code[side];
  g_autofree char *runs = cal_diff_side_title (diff, side);
  g_autofree char *name
      = cal_shorten_name (CAL_AT (cal_pairing_pairs (diff->pairing), CalPair, job->pair)->name);
  g_autofree char *file = code ? g_path_get_basename (code->path) : NULL;
  g_autofree char *markup
      = g_markup_printf_escaped ("<b>%s</b>   %s   <span alpha='60%%'>%s%s%s</span>",
                                 side == CAL_SIDE_BASE ? _ ("Before") : _ ("After"), name,
                                 file ? file : "", file ? "  ·  " : "", runs);

  gtk_label_set_markup (label, markup);
  gtk_widget_set_tooltip_text (GTK_WIDGET (label), code ? code->path : NULL);
}

static void
show_side (const CalSourceSide *widgets, const Job *job, CalSide side)
{
  CalCodeText *code = job->code[side];
  const char *caveat = code ? code->table->note : NULL;

  show_title (widgets->title, job, side);
  gtk_label_set_text (widgets->caveat, caveat);
  gtk_widget_set_visible (GTK_WIDGET (widgets->caveat), caveat != NULL);
  gtk_stack_set_visible_child_name (widgets->stack, code ? "code" : "empty");
  if (code) {
    cal_code_view_set_code (widgets->code, code);
    cal_code_view_go_to (widgets->code,
                         code->ranking->len ? g_array_index (code->ranking, guint, 0) : CAL_NONE);
  } else if (job->has_function[side]) {
    const CalRun *run = job->comparison->diff->runs[side]->pdata[0];
    g_autofree char *why
        = job->pair < CAL_N_PLACEHOLDERS ? NULL : cal_source_caveat (run->names, CAL_NONE);

    cal_empty_state_set (widgets->empty, NULL, _ ("No Source"), why);
  } else {
    cal_empty_state_set (
        widgets->empty, NULL, _ ("Not on This Side"),
        _ ("No sample of these runs was in this function. It may not exist in that build."));
  }
}

static void
show (gpointer job, gpointer self)
{
  for (CalSide side = 0; side < CAL_N_SIDES; side++)
    show_side (&CAL_COMPARE_VIEW (self)->source[side], job, side);
}

void
cal_compare_source_refresh (CalCompareView *self)
{
  if (self->selected == CAL_NONE)
    return;

  Job *job = g_new0 (Job, 1);
  job->comparison = cal_comparison_ref (self->comparison);
  job->pair = self->selected;
  cal_worker_run (self->workers[CAL_COMPARE_SOURCE], (CalJobType){ compute, show, job_free }, job);
}

void
cal_compare_source_set_up (CalCompareView *self)
{
  for (CalSide side = 0; side < CAL_N_SIDES; side++) {
    g_autoptr (GtkBuilder) builder
        = gtk_builder_new_from_resource ("/org/opencaliper/Caliper/ui/compare-source.ui");
    CalSourceSide *widgets = &self->source[side];

    *widgets = (CalSourceSide){
      GTK_LABEL (gtk_builder_get_object (builder, "title")),
      GTK_LABEL (gtk_builder_get_object (builder, "caveat")),
      GTK_STACK (gtk_builder_get_object (builder, "stack")),
      CAL_CODE_VIEW (gtk_builder_get_object (builder, "code")),
      CAL_EMPTY_STATE (gtk_builder_get_object (builder, "empty")),
    };
    cal_code_view_set_up (widgets->code,
                          side == CAL_SIDE_BASE ? _ ("Source before") : _ ("Source after"), NULL);
    cal_empty_state_set (widgets->empty, NULL, _ ("No Function Selected"),
                         _ ("Select one to see its source on both sides."));
    gtk_box_pack_start (self->sources, GTK_WIDGET (gtk_builder_get_object (builder, "side")), TRUE,
                        TRUE, 0);
  }
}
