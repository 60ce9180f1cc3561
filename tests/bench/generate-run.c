/* generate-run PROJECT SAMPLES FUNCTIONS THREADS: stores a made-up run of a large program.
 *
 * Its stacks are a random tree with a node for every ten samples, in which every function occurs,
 * and a few stacks are far hotter than the rest. */

#include "store/run-writer.h"

#include <math.h>
#include <stdio.h>

#define N_MODULES 20
#define FUNCTIONS_PER_FILE 50
#define SITES_PER_FUNCTION 3
#define PERIOD (100 * CAL_MICROSECOND)

/* From 0 up to LIMIT, with the low numbers the likelier the higher POWER is. */
static guint
skewed (GRand *random, guint limit, double power)
{
  return limit * pow (g_rand_double (random), power);
}

static void
add_functions (CalRun *run, guint count)
{
  CalId first_module = run->modules->len;

  cal_run_add_module (run, CAL_MODULE_PROGRAM, "server", "/srv/server/server");
  for (guint i = 1; i < N_MODULES; i++) {
    g_autofree char *path = g_strdup_printf ("/usr/lib/libpart%u.so", i);

    cal_run_add_module (run, CAL_MODULE_LIBRARY, strrchr (path, '/') + 1, path);
  }
  for (guint i = 0; i < count; i++) {
    guint unit = i / FUNCTIONS_PER_FILE, line = i % FUNCTIONS_PER_FILE * 20 + 1;
    CalId module = first_module + (unit % 2 ? unit / 2 % N_MODULES : 0);
    g_autofree char *path = g_strdup_printf (
        "%s/unit%u.cpp", module == first_module ? "/srv/server" : "/usr/src/parts", unit);
    g_autofree char *name = g_strdup_printf (
        "server::Unit%u<std::vector<int, std::allocator<int> > >::step%u(long, char const*)", unit,
        i);
    CalId file = cal_names_add_file (run->names, path);
    CalId function = cal_names_add_function (run->names, module, name, file, line);

    for (guint site = 0; site < SITES_PER_FUNCTION; site++) {
      CalId location = cal_names_add_location (
          run->names, (CalLocation){ function, file, line + site + 1, CAL_NONE });

      cal_run_add_frame (run, module, 0x1000 + i * 64 + site * 8);
      g_array_append_val (run->names->frame_locations, location);
    }
  }
}

static void
add_stacks (CalRun *run, GRand *random, guint count, guint n_functions)
{
  cal_run_add_node (run, CAL_NONE, CAL_N_PLACEHOLDERS);
  while (run->nodes->len < count) {
    guint n_nodes = run->nodes->len;
    guint function = n_nodes < n_functions ? n_nodes : skewed (random, n_functions, 3);

    cal_run_add_node (run, n_nodes - 1 - skewed (random, n_nodes, 2),
                      CAL_N_PLACEHOLDERS + function * SITES_PER_FUNCTION
                          + g_rand_int_range (random, 0, SITES_PER_FUNCTION));
  }
}

int
main (int argc, char **argv)
{
  if (argc != 5) {
    fputs ("Usage: generate-run PROJECT SAMPLES FUNCTIONS THREADS\n", stderr);
    return 2;
  }

  guint n_samples = atoi (argv[2]), n_functions = atoi (argv[3]), n_threads = atoi (argv[4]);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (CalRun) run = cal_run_new ();
  g_autoptr (GError) error = NULL;

  cal_run_add_metric (run, "cpu", CAL_UNIT_NANOSECONDS, CAL_METRIC_TIMER, PERIOD);
  cal_run_add_process (run, 1000, CAL_NONE, CAL_ORIGIN_START, "server");
  for (guint i = 0; i < n_threads; i++)
    cal_run_add_thread (run, 1000 + i, 0, "worker");
  add_functions (run, n_functions);
  add_stacks (run, random, MAX (n_samples / 10, n_functions), n_functions);
  for (guint i = 0; i < n_samples; i++)
    cal_run_add_sample (run,
                        (CalSample){
                            .time = (i + 1) * PERIOD / 8,
                            .weight = PERIOD,
                            .stack = i < run->nodes->len ? i : skewed (random, run->nodes->len, 4),
                            .thread = skewed (random, n_threads, 2),
                            .cpu = i % 8,
                        });

  cal_set_text (&run->info->command, "./server");
  cal_set_text (&run->info->measurement, "scgprof");
  run->info->status = CAL_RUN_COMPLETE;
  run->info->samples = n_samples;
  run->info->wall = n_samples * PERIOD / 8;
  if (cal_run_store (run, argv[1], &error) == CAL_ABSENT) {
    fprintf (stderr, "%s\n", error->message);
    return 1;
  }
  return 0;
}
