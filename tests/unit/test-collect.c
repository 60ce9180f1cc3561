#include "collect/spec.h"
#include "collect/unsampled.h"
#include "pmu-ring.h"

#define MS CAL_MILLISECOND
#define PAIR(low, high) ((guint64)(high) << 32 | (low))
#define HEADER(type, words) PAIR (type, (words)*8 << 16)

static const struct perf_event_attr attr = {
  .sample_period = 1000,
  .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_READ
                 | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK
                 | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_WEIGHT,
  .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID,
  .sample_regs_user = 0x5,
  .sample_id_all = TRUE,
};

// clang-format off
static const guint64 sample[] = {
  HEADER (PERF_RECORD_SAMPLE, 25), 0x401000, PAIR (10, 11), 777,
  2, 100, 1, 200, 2,  /* counts */
  2, 0xa, 0xb,        /* callchain */
  PAIR (4, 0),        /* raw */
  1, 0xf0, 0x70, 0,   /* branches */
  2, 0xaa, 0xcc,      /* registers */
  16, 0x51, 0x52, 8,  /* stack */
  42,                 /* weight */
};
// clang-format on

static void
test_sample (void)
{
  CalPmuRecord record;

  g_assert_true (cal_pmu_decode (&attr, (gconstpointer)sample, &record));
  g_assert_cmpuint (record.pid, ==, 10);
  g_assert_cmpuint (record.tid, ==, 11);
  g_assert_cmpuint (record.time, ==, 777);
  g_assert_cmpuint (record.sample.period, ==, 1000);
  g_assert_cmphex (record.sample.callchain[1], ==, 0xb);
  g_assert_cmphex (record.sample.branches[0].to, ==, 0x70);
  g_assert_cmphex (record.sample.registers[1], ==, 0xcc);
  g_assert_cmphex (record.sample.stack[0], ==, 0x51);
  g_assert_cmpuint (record.sample.stack_size, ==, 8);
  g_assert_cmpuint (record.sample.weight, ==, 42);
}

static void
test_damaged (void)
{
  static const guint lengths[] = { 4, 9, 12, 13, 20, 23 };
  guint64 copy[G_N_ELEMENTS (sample)];
  struct perf_event_header *header = (gpointer)copy;
  CalPmuRecord record;

  for (guint size = 0; size < sizeof sample; size++) {
    memcpy (copy, sample, sizeof sample);
    header->size = size;
    g_assert_false (cal_pmu_decode (&attr, header, &record));
  }
  for (guint i = 0; i < G_N_ELEMENTS (lengths); i++) {
    memcpy (copy, sample, sizeof sample);
    copy[lengths[i]] = G_MAXUINT64 - 7;
    g_assert_false (cal_pmu_decode (&attr, header, &record));
  }
}

static void
test_name_must_end (void)
{
  guint64 comm[] = { HEADER (PERF_RECORD_COMM, 5), PAIR (1, 2), 'a', PAIR (1, 2), 99 };
  CalPmuRecord record;

  g_assert_true (cal_pmu_decode (&attr, (gconstpointer)comm, &record));
  g_assert_cmpstr (record.name, ==, "a");
  g_assert_cmpuint (record.time, ==, 99);
  comm[2] = G_MAXUINT64;
  g_assert_false (cal_pmu_decode (&attr, (gconstpointer)comm, &record));
}

static void
test_ring_wraps (void)
{
  guint64 data[4] = { 8, 0, HEADER (PERF_RECORD_LOST, 3), 7 };
  struct perf_event_mmap_page control = { .data_head = 40 };
  CalPmuRing ring = { &control, (const guint8 *)data, sizeof data, .tail = 16 };

  cal_pmu_ring_refresh (&ring);

  const guint64 *record = (gconstpointer)cal_pmu_ring_peek (&ring);
  g_assert_cmpuint (record[1], ==, 7);
  g_assert_cmpuint (record[2], ==, 8);
  cal_pmu_ring_consume (&ring, 24);
  g_assert_cmpuint (control.data_tail, ==, 40);
  g_assert_null (cal_pmu_ring_peek (&ring));
  g_free (ring.joined);
}

static void
test_overlapping_mappings (void)
{
  g_autoptr (CalRun) run = cal_run_new ();
  CalImages *images = cal_images_new (run);
  CalImage *old = cal_images_new_anonymous (images, 1);
  CalImage *fresh = cal_images_new_anonymous (images, 1);
  CalAddressSpace *space = cal_address_space_new ();

  cal_address_space_map (space, 0x1000, 0x4000, old, 0);

  CalAddressSpace *child = cal_address_space_copy (space);
  cal_address_space_map (space, 0x2000, 0x1000, fresh, 0);
  g_assert_true (cal_address_space_find (space, 0x1fff)->image == old);
  g_assert_true (cal_address_space_find (space, 0x2000)->image == fresh);
  g_assert_true (cal_address_space_find (space, 0x3000)->image == old);
  g_assert_cmphex (cal_address_space_find (space, 0x3000)->bias, ==, 0x1000);
  g_assert_null (cal_address_space_find (space, 0x5000));
  g_assert_true (cal_address_space_find (child, 0x2000)->image == old);

  cal_address_space_map (space, 0, 0x4000, fresh, 0);
  g_assert_true (cal_address_space_find (space, 0x3fff)->image == fresh);
  g_assert_cmphex (cal_address_space_find (space, 0x4000)->offset, ==, 0x3000);

  cal_address_space_unref (space);
  cal_address_space_unref (child);
  cal_image_unref (old);
  cal_image_unref (fresh);
  cal_images_free (images);
}

static CalUnsampled
split (guint n_tasks, CalAccount each, CalTimeFacts facts)
{
  g_autoptr (GArray) accounts = cal_accounts_new ();

  for (guint i = 0; i < n_tasks; i++)
    g_array_append_val (accounts, each);
  facts.period = MS;
  facts.n_timers = 2;
  return cal_unsampled_split (accounts, &facts);
}

static void
test_unsampled (void)
{
  /* Short threads. */
  CalUnsampled result = split (1000, (CalAccount){ 0, 0, MS / 2 },
                               (CalTimeFacts){ .total = 500 * MS, .system = 40 * MS });
  g_assert_cmpint (result.in_kernel, ==, 40 * MS);
  g_assert_cmpint (result.too_short, ==, 460 * MS);

  /* One long thread, whose system time the ticks put too low. */
  result = split (1, (CalAccount){ 0, 700 * MS, 1000 * MS },
                  (CalTimeFacts){ .total = 1000 * MS, .system = 250 * MS });
  g_assert_cmpint (result.too_short, ==, 2 * MS);
  g_assert_cmpint (result.in_kernel, ==, 298 * MS);
  g_assert_cmpint (result.lost, ==, 0);

  /* User time that nothing explains is not passed off as the kernel's. */
  result = split (1, (CalAccount){ 0 }, (CalTimeFacts){ .total = 1000 * MS, .dropped = 100 * MS });
  g_assert_cmpint (result.in_kernel, <=, 30 * MS);
  g_assert_cmpint (result.lost + result.in_kernel, ==, 1000 * MS);
  g_assert_cmpint (result.lost - result.unexplained, ==, 100 * MS);

  /* More samples than time. */
  result = split (1, (CalAccount){ 0, 1010 * MS, 1010 * MS },
                  (CalTimeFacts){ .total = 1000 * MS, .system = 8 * MS });
  g_assert_cmpint (result.in_kernel + result.too_short + result.lost, ==, 0);
}

/* The user approves a specification by its text, so that must hold all that would run. */
static void
test_spec_hides_no_command (void)
{
  g_autoptr (CalSpec) spec = cal_spec_from_text (
      "[Specification]\nMeasurement=fprof\nCommand=touch;mark\nAttach=true\n", NULL);
  g_autofree char *text = cal_spec_to_text (spec);
  g_autoptr (CalSpec) shown = cal_spec_from_text (text, NULL);
  g_auto (GStrv) to_run = cal_spec_to_arguments (spec), approved = cal_spec_to_arguments (shown);

  g_assert_cmpstrv (to_run, approved);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/collect/record/sample", test_sample);
  g_test_add_func ("/collect/record/damaged", test_damaged);
  g_test_add_func ("/collect/record/name-must-end", test_name_must_end);
  g_test_add_func ("/collect/ring-wraps", test_ring_wraps);
  g_test_add_func ("/collect/overlapping-mappings", test_overlapping_mappings);
  g_test_add_func ("/collect/spec-hides-no-command", test_spec_hides_no_command);
  g_test_add_func ("/collect/unsampled", test_unsampled);
  return g_test_run ();
}
