#include "analyze/costs.h"
#include "model/bulk.h"
#include "model/error.h"
#include "sample-run.h"
#include "store/chunk.h"
#include "store/project.h"
#include "store/run-writer.h"

#include <glib/gstdio.h>

static char *
new_path (void)
{
  g_mkdir_with_parents (g_get_user_data_dir (), 0700);
  return g_build_filename (g_get_user_data_dir (), "test.caliper", NULL);
}

static CalRun *
random_run (guint seed, guint n_samples)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);

  return sample_run_new_random (random, n_samples);
}

static CalRun *
load (const char *path, gint64 id)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (CalProject) project = cal_project_open (path, CAL_PROJECT_READ, &error);

  g_assert_no_error (error);

  CalRun *run = cal_project_load_run (project, id, NULL, &error);
  g_assert_no_error (error);
  return run;
}

static void
assert_same_data (const CalRun *a, const CalRun *b)
{
  g_assert_cmpuint (a->samples.time->len, ==, b->samples.time->len);
  for (guint i = 0; i < a->samples.time->len; i++) {
    CalSample x = cal_run_sample (a, i), y = cal_run_sample (b, i);

    g_assert_true (x.time == y.time && x.weight == y.weight && x.stack == y.stack
                   && x.thread == y.thread && x.cpu == y.cpu && x.metric == y.metric);
  }
  g_assert_cmpmem (a->nodes->data, a->nodes->len * sizeof (CalNode), b->nodes->data,
                   b->nodes->len * sizeof (CalNode));
  g_assert_cmpmem (a->names->locations->data, a->names->locations->len * sizeof (CalLocation),
                   b->names->locations->data, b->names->locations->len * sizeof (CalLocation));
  for (guint i = 0; i < a->frames->len; i++)
    g_assert_cmpuint (CAL_AT (a->frames, CalFrame, i)->address, ==,
                      CAL_AT (b->frames, CalFrame, i)->address);
  for (guint i = 0; i < a->names->functions->len; i++)
    g_assert_cmpstr (cal_names_function (a->names, i)->name, ==,
                     cal_names_function (b->names, i)->name);
}

static void
add_extremes (CalRun *run)
{
  for (guint i = 0; i < CAL_MAX_CHUNK_ROWS + 1; i++)
    cal_run_add_sample (run, (CalSample){ i % 2 ? CAL_ABSENT : G_MAXINT64, i, 0, 0, CAL_NO_CPU });
  cal_run_add_frame (run, CAL_KERNEL_MODULE, G_MAXUINT64);
  g_array_append_vals (run->names->frame_locations, &(CalId){ 0 }, 1);
}

static void
test_round_trip (void)
{
  g_autofree char *path = new_path ();
  g_autoptr (CalRun) run = random_run (1, 500);
  g_autoptr (CalRun) twin = random_run (1, 500);
  GStatBuf status;

  add_extremes (run);
  add_extremes (twin);
  g_assert_cmpint (cal_run_store (run, path, NULL), ==, 1);

  g_autoptr (CalRun) loaded = load (path, 1);
  cal_run_order_stacks (twin);
  assert_same_data (twin, loaded);
  g_assert_cmpstr (loaded->info->uuid, ==, run->info->uuid);
  g_assert_cmpint (loaded->info->user, ==, CAL_ABSENT);
  g_assert_cmpuint (CAL_AT (loaded->processes, CalProcess, 0)->parent, ==, CAL_NONE);
  g_assert_cmpint (g_stat (path, &status), ==, 0);
  g_assert_cmpint (status.st_mode & 0777, ==, 0600);
}

static CalRunWriter *
write_two_parts (const char *path, CalRun *run)
{
  run->info->status = CAL_RUN_RUNNING;

  CalRunWriter *writer = cal_run_writer_new (path, run, NULL);
  sample_run_add (run, "main;late", 5, 0, 0, 7);
  cal_set_text (&CAL_AT (run->threads, CalThread, 1)->name, "renamed");
  cal_run_writer_take (writer, run);
  g_assert_true (cal_run_writer_commit (writer, run->names, NULL));
  return writer;
}

static void
test_interrupted (void)
{
  g_autofree char *path = new_path ();
  g_autoptr (CalRun) run = random_run (2, 50);
  CalRunWriter *writer = write_two_parts (path, run);
  g_autoptr (CalRun) live = load (path, 1);

  g_assert_cmpint (live->info->status, ==, CAL_RUN_RUNNING);
  cal_run_writer_free (writer);

  g_autoptr (CalRun) left = load (path, 1);
  g_assert_cmpint (left->info->status, ==, CAL_RUN_INTERRUPTED);
  g_assert_cmpuint (left->samples.time->len, ==, 51);
  g_assert_cmpstr (CAL_AT (left->threads, CalThread, 1)->name, ==, "renamed");
}

static void
test_ids_are_not_reused (void)
{
  g_autofree char *path = new_path ();
  g_autoptr (CalRun) first = random_run (3, 5);
  g_autoptr (CalRun) second = random_run (3, 5);
  g_autoptr (CalRunWriter) writer = cal_run_writer_new (path, first, NULL);

  cal_run_writer_abandon (writer);
  g_assert_cmpint (cal_run_store (second, path, NULL), ==, 2);
}

static void
test_rescue_when_the_project_goes (void)
{
  g_autofree char *path = new_path ();
  g_autoptr (CalRun) run = random_run (4, 50);
  g_autoptr (CalRunWriter) writer = write_two_parts (path, run);

  g_unlink (path);
  sample_run_add (run, "main;later", 6, 0, 0, 9);
  run->info->status = CAL_RUN_COMPLETE;
  cal_run_writer_take (writer, run);
  g_assert_true (cal_run_writer_commit (writer, run->names, NULL));
  g_assert_nonnull (strstr (cal_run_writer_rescue_cause (writer)->message, "moved or deleted"));

  g_autoptr (CalRun) rescued = load (cal_run_writer_path (writer), cal_run_writer_id (writer));
  g_assert_cmpuint (rescued->samples.time->len, ==, 52);
  g_assert_cmpint (rescued->info->status, ==, CAL_RUN_COMPLETE);
}

/* Copies a run through its chunks, with one byte of one of them changed. */
static gboolean
copy_damaged (CalRun *from, CalRun *to, GRand *random)
{
  CalSection victim = g_rand_int_range (random, 0, CAL_N_SECTIONS);

  for (CalSection section = 0; section < CAL_N_SECTIONS; section++) {
    gconstpointer owner = section < CAL_SECTION_FILES ? (gconstpointer)from : from->names;

    if (cal_section_length (section, owner) == 0)
      continue;

    GByteArray *bytes = g_bytes_unref_to_array (
        cal_chunk_encode (section, owner, 0, cal_section_length (section, owner)));

    if (section == victim)
      bytes->data[g_rand_int_range (random, 0, bytes->len)] = g_rand_int (random);

    g_autoptr (GBytes) chunk = g_byte_array_free_to_bytes (bytes);
    if (!cal_chunk_decode (section, to, chunk))
      return FALSE;
  }
  return cal_run_is_consistent (to);
}

static void
test_damage_is_refused_or_harmless (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (5);
  g_autoptr (CalRun) run = random_run (5, 30);
  guint refused = 0, accepted = 0;

  for (guint round = 0; round < 2000; round++) {
    g_autoptr (CalRun) copy = sample_run_new ();

    g_array_set_size (copy->frames, 0);
    g_array_set_size (copy->subjects, 0);
    cal_names_free (g_steal_pointer (&copy->names));
    copy->names = cal_names_new ();
    if (copy_damaged (run, copy, random)) {
      g_autoptr (CalView) view = cal_view_new (copy, NULL);

      cal_table_unref (cal_view_costs (view, CAL_LEVEL_LINE, 0));
      accepted++;
    } else {
      refused++;
    }
  }
  g_assert_cmpuint (refused, >, 0);
  g_assert_cmpuint (accepted, >, 0);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func ("/store/round-trip", test_round_trip);
  g_test_add_func ("/store/interrupted", test_interrupted);
  g_test_add_func ("/store/ids-are-not-reused", test_ids_are_not_reused);
  g_test_add_func ("/store/rescue-when-the-project-goes", test_rescue_when_the_project_goes);
  g_test_add_func ("/store/damage-is-refused-or-harmless", test_damage_is_refused_or_harmless);
  return g_test_run ();
}
