#include "analyze/timeline.h"
#include "formats/flame-svg.h"
#include "sample-run.h"

static CalRun *
small_run (void)
{
  CalRun *run = sample_run_new ();

  sample_run_add (run, "main;parse;libread", 100, 0, 0, 50);
  sample_run_add (run, "main;parse>next", 200, 0, 0, 20);
  sample_run_add (run, "main;<b&\001", 600, 1, 0, 25);
  sample_run_add (run, "main", CAL_ABSENT, 0, 0, 5);
  run->info->wall = 1000;
  return run;
}

static void
assert_box (const CalFlame *flame, guint depth, double position, const char *name, gint64 total)
{
  CalId box = cal_flame_find (flame, depth, position);

  g_assert_cmpuint (box, !=, CAL_NONE);
  g_assert_cmpstr (cal_flame_box (flame, box)->name, ==, name);
  g_assert_cmpint (cal_flame_box (flame, box)->total, ==, total);
}

static void
test_flame_boxes (void)
{
  g_autoptr (CalRun) run = small_run ();
  g_autoptr (CalView) view = cal_view_new (run, NULL);
  g_autoptr (CalFlame) flame = cal_flame_new (view, 0, FALSE);
  g_autoptr (CalFlame) inverted = cal_flame_new (view, 0, TRUE);

  g_assert_cmpuint (cal_flame_n_rows (flame), ==, 4);
  assert_box (flame, 1, 0.99, "main", 100);
  assert_box (flame, 2, 0.69, "parse", 70);
  assert_box (flame, 3, 0.49, "libread", 50);
  assert_box (flame, 3, 0.51, "next", 20);
  g_assert_cmpuint (cal_flame_find (flame, 2, 0.96), ==, CAL_NONE);
  g_assert_cmpuint (cal_flame_find (flame, 4, 0.1), ==, CAL_NONE);
  g_assert_cmpint (cal_flame_box (flame, cal_flame_find (flame, 3, 0))->kind, ==, CAL_CODE_LIBRARY);
  g_assert_cmpint (cal_flame_box (flame, cal_flame_find (flame, 2, 0))->kind, ==, CAL_CODE_MINE);
  assert_box (inverted, 1, 0.1, "libread", 50);
  assert_box (inverted, 3, 0.1, "main", 50);
}

static void
test_zoom_reveals_thin_boxes (void)
{
  g_autoptr (CalRun) run = small_run ();

  sample_run_add (run, "big", 0, 0, 0, 100000);

  g_autoptr (CalView) view = cal_view_new (run, NULL);
  g_autoptr (CalFlame) flame = cal_flame_new (view, 0, FALSE);
  g_autoptr (CalFlame) zoomed = cal_flame_zoom (flame, cal_flame_find (flame, 2, 0.9992));
  g_autoptr (CalFlame) reset = cal_flame_zoom (zoomed, 0);

  g_assert_cmpuint (cal_flame_find (flame, 3, 100060 / 100100.0), ==, CAL_NONE);
  assert_box (zoomed, 1, 0.9, "main", 100);
  assert_box (zoomed, 3, 0.9, "next", 20);
  g_assert_cmpuint (reset->boxes->len, ==, flame->boxes->len);
}

static void
test_boxes_nest (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (7);
  g_autoptr (CalRun) run = sample_run_new_random (random, 500);
  g_autoptr (CalView) view = cal_view_new (run, NULL);

  for (int bottom_up = FALSE; bottom_up <= TRUE; bottom_up++) {
    g_autoptr (CalFlame) flame = cal_flame_new (view, 0, bottom_up);

    g_assert_cmpuint (flame->boxes->len, >, 100);
    for (CalId id = 1; id < flame->boxes->len; id++) {
      const CalFlameBox *box = cal_flame_box (flame, id);
      const CalFlameBox *parent = cal_flame_box (flame, box->parent);
      double middle = (box->start + box->total / 2.0) / cal_view_total (view, 0);

      g_assert_cmpuint (box->depth, ==, parent->depth + 1);
      g_assert_cmpint (box->start, >=, parent->start);
      g_assert_cmpint (box->start + box->total, <=, parent->start + parent->total - parent->self);
      g_assert_cmpuint (cal_flame_find (flame, box->depth, middle), ==, id);
    }
  }
}

static void
test_svg_keeps_names_as_text (void)
{
  g_autoptr (CalRun) run = small_run ();
  g_autoptr (CalView) view = cal_view_new (run, NULL);
  g_autoptr (CalFlame) flame = cal_flame_new (view, 0, FALSE);
  g_autoptr (GString) svg = g_string_new (NULL);
  const GMarkupParser no_handlers = { 0 };
  g_autoptr (GMarkupParseContext) parser = g_markup_parse_context_new (&no_handlers, 0, NULL, NULL);

  cal_write_flame_svg (svg, flame, FALSE);
  g_assert_true (g_markup_parse_context_parse (parser, svg->str, svg->len, NULL));
  g_assert_true (g_markup_parse_context_end_parse (parser, NULL));
  g_assert_nonnull (strstr (svg->str, "<title>&lt;b&amp; \n25 ns (25.0%)"));
  g_assert_nonnull (strstr (svg->str, "<rect x=\"836.00\" width=\"294.50\""));
}

static void
assert_bin (const CalTimeline *timeline, guint lane, guint bin, double weight)
{
  g_assert_cmpfloat_with_epsilon (cal_lane_weight (CAL_AT (timeline->lanes, CalLane, lane), bin, 0),
                                  weight, 0.01);
}

static void
test_timeline_spreads_time (void)
{
  g_autoptr (CalRun) run = small_run ();
  g_autoptr (CalView) view = cal_view_new (run, NULL);
  g_autoptr (CalTimeline) whole = cal_timeline_new (view, 0, 0, 0, 25);
  g_autoptr (CalTimeline) part = cal_timeline_new (view, 0, 60, 70, 2);

  g_assert_cmpuint (whole->lanes->len, ==, 3);
  g_assert_cmpint (CAL_AT (whole->lanes, CalLane, 1)->totals[0], ==, 75);
  assert_bin (whole, 1, 0, 0);
  assert_bin (whole, 1, 1, 30);
  assert_bin (whole, 1, 2, 20);
  assert_bin (whole, 2, 14, 25);
  assert_bin (whole, 0, 14, 25);
  assert_bin (part, 1, 0, 5);
  assert_bin (part, 1, 1, 5);
  assert_bin (part, 2, 1, 0);
}

static void
test_timeline_keeps_what_can_be_chosen (void)
{
  g_autoptr (CalRun) run = small_run ();
  g_autoptr (GArray) filter = cal_filter_new ();

  cal_filter_add (filter, (CalTerm){ CAL_TERM_TIME, .start = 0, .end = 150 });
  cal_filter_add (filter, (CalTerm){ CAL_TERM_THREAD, 1 });
  cal_filter_add (filter, (CalTerm){ CAL_TERM_FOCUS, sample_run_function (run, "parse") });

  g_autoptr (CalView) view = cal_view_new (run, filter);
  g_autoptr (CalTimeline) timeline = cal_timeline_new (view, 0, 0, 0, 25);

  assert_bin (timeline, 1, 4, 20); /* another thread, at another time */
  assert_bin (timeline, 0, 4, 0);
  assert_bin (timeline, 2, 14, 0); /* not under the focus */
}

static void
test_ticks (void)
{
  g_autofree char *moment = cal_format_moment (1250 * CAL_MILLISECOND, 50 * CAL_MILLISECOND);

  g_assert_cmpint (cal_timeline_tick (0.2), ==, 1);
  g_assert_cmpint (cal_timeline_tick (130), ==, 200);
  g_assert_cmpint (cal_timeline_tick (5001), ==, 10000);
  g_assert_cmpstr (moment, ==, "1.25 s");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/flame/boxes", test_flame_boxes);
  g_test_add_func ("/flame/zoom-reveals-thin-boxes", test_zoom_reveals_thin_boxes);
  g_test_add_func ("/flame/boxes-nest", test_boxes_nest);
  g_test_add_func ("/flame/svg-keeps-names-as-text", test_svg_keeps_names_as_text);
  g_test_add_func ("/timeline/spreads-time", test_timeline_spreads_time);
  g_test_add_func ("/timeline/keeps-what-can-be-chosen", test_timeline_keeps_what_can_be_chosen);
  g_test_add_func ("/timeline/ticks", test_ticks);
  return g_test_run ();
}
