#include "sample-run.h"

enum {
  APP = CAL_KERNEL_MODULE + 1,
  LIBRARY,
};

CalRun *
sample_run_new (void)
{
  CalRun *run = cal_run_new ();

  run->info->status = CAL_RUN_COMPLETE;
  run->info->wall = CAL_SECOND;
  cal_set_text (&run->info->measurement, "scgprof");
  cal_set_text (&run->info->command, "./app");
  cal_run_add_metric (run, "cpu", CAL_UNIT_NANOSECONDS, CAL_METRIC_TIMER, CAL_MILLISECOND);
  cal_run_add_metric (run, "faults", CAL_UNIT_COUNT, CAL_METRIC_KERNEL, 1);
  cal_run_add_module (run, CAL_MODULE_PROGRAM, "app", "/home/me/app");
  cal_run_add_module (run, CAL_MODULE_LIBRARY, "libx.so.1", "/usr/lib/libx.so.1");
  cal_run_add_process (run, 100, CAL_NONE, CAL_ORIGIN_START, "app");
  cal_run_add_process (run, 200, 0, CAL_ORIGIN_FORK, "child");
  cal_run_add_thread (run, 100, 0, "app");
  cal_run_add_thread (run, 101, 0, "worker");
  cal_run_add_thread (run, 200, 1, "child");
  return run;
}

static CalId
add_frame (CalRun *run, const char *text)
{
  g_auto (GStrv) chain = g_strsplit (text, ">", -1);
  CalId module = g_str_has_prefix (text, "lib") ? LIBRARY : APP;
  CalId file = cal_names_add_file (run->names, module == APP ? "/home/me/app.c" : "/src/x.c");
  CalId location = CAL_NONE;

  for (guint i = 0; chain[i]; i++) {
    g_auto (GStrv) parts = g_strsplit (chain[i], ":", 2);
    CalId function = cal_names_add_function (run->names, module, parts[0], file, 1);
    guint32 line = parts[1] ? g_ascii_strtoull (parts[1], NULL, 10) : 1;

    location = cal_names_add_location (run->names, (CalLocation){ function, file, line, location });
  }

  CalId frame = cal_run_add_frame (run, module, 0x1000 + 16 * location);
  if (frame == run->names->frame_locations->len)
    g_array_append_val (run->names->frame_locations, location);
  return frame;
}

void
sample_run_add (CalRun *run, const char *stack, gint64 time, CalId thread, CalId metric,
                gint64 weight)
{
  g_auto (GStrv) frames = g_strsplit (stack, ";", -1);
  CalId node = CAL_NONE;

  for (guint i = 0; frames[i]; i++)
    node = cal_run_add_node (run, node, add_frame (run, frames[i]));
  cal_run_add_sample (run, (CalSample){ time, weight, node, thread, thread % 2, metric });
  run->info->samples++;
}

CalRun *
sample_run_new_random (GRand *random, guint n_samples)
{
  CalRun *run = sample_run_new ();

  for (guint i = 0; i < n_samples; i++) {
    g_autoptr (GString) stack = g_string_new (NULL);

    for (int depth = g_rand_int_range (random, 1, 7); depth > 0; depth--) {
      const char *prefix = g_rand_int_range (random, 0, 3) ? "f" : "lib";

      for (int inlined = g_rand_int_range (random, 0, 3); inlined >= 0; inlined--)
        g_string_append_printf (stack, "%s%d:%d%s", prefix, g_rand_int_range (random, 0, 4),
                                g_rand_int_range (random, 1, 3),
                                inlined     ? ">"
                                : depth > 1 ? ";"
                                            : "");
    }
    sample_run_add (run, stack->str, i * CAL_MILLISECOND, g_rand_int_range (random, 0, 3),
                    g_rand_int_range (random, 0, 2), g_rand_int_range (random, 1, 1000));
  }
  return run;
}

CalId
sample_run_function (const CalRun *run, const char *name)
{
  for (CalId id = 0; id < run->names->functions->len; id++)
    if (g_str_equal (cal_names_function (run->names, id)->name, name))
      return id;
  return CAL_NONE;
}
