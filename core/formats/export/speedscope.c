#include "analyze/reshape.h"
#include "formats/export/exporters.h"

#include <json-glib/json-glib.h>

/* A sampled profile for each thread, in the order of time. The stacks are millions of numbers,
 * which as a tree of JSON nodes would take gigabytes, so JSON-GLib only quotes the texts. */

typedef struct {
  gint64 time, weight;
  CalId thread, node;
} Sample;

typedef struct {
  GString *out;
  const CalRun *run;
  const CalShape *shape;
  GArray *functions; /* CalId: the file's frames */
  CalIndexMap indexes;
  GArray *path; /* CalId: scratch space */
} Writer;

static void
write_member (GString *out, const char *name, const char *text)
{
  g_autoptr (JsonNode) node = json_node_init_string (json_node_alloc (), text);
  g_autofree char *quoted = json_to_string (node, FALSE);

  g_string_append_printf (out, "\"%s\":%s", name, quoted);
}

static int
compare_samples (gconstpointer a, gconstpointer b)
{
  const Sample *left = a, *right = b;

  if (left->thread != right->thread)
    return left->thread < right->thread ? -1 : 1;
  return (left->time > right->time) - (left->time < right->time);
}

/* Samples of one stack in a row become one. */
static GArray *
gather (CalView *view, const CalShape *shape, CalId metric)
{
  const CalRun *run = view->run;
  GArray *samples = g_array_new (FALSE, FALSE, sizeof (Sample));
  guint kept = 0;

  for (guint i = 0; i < run->samples.time->len; i++) {
    CalSample sample = cal_run_sample (run, i);

    if ((sample.metric == metric
         || CAL_AT (run->metrics, CalMetric, sample.metric)->part_of == metric)
        && cal_view_admits (view, &sample) && sample.weight > 0)
      g_array_append_vals (samples,
                           &(Sample){ sample.time, sample.weight, sample.thread,
                                      shape->owners ? shape->owners[sample.stack] : sample.stack },
                           1);
  }
  g_array_sort (samples, compare_samples);

  Sample *all = (Sample *)samples->data;
  for (guint i = 0; i < samples->len; i++)
    if (kept > 0 && all[kept - 1].thread == all[i].thread && all[kept - 1].node == all[i].node)
      all[kept - 1].weight += all[i].weight;
    else
      all[kept++] = all[i];
  return g_array_set_size (samples, kept);
}

static void
write_stack (Writer *self, CalId node)
{
  const CalStep *steps = (const CalStep *)self->shape->steps->data;
  char separator = '[';

  g_array_set_size (self->path, 0);
  for (; node != CAL_NONE; node = self->shape->nodes[node].parent)
    g_array_append_val (self->path, self->shape->first_steps[self->shape->nodes[node].frame]);
  for (guint i = self->path->len; i-- > 0;)
    for (CalId step = g_array_index (self->path, CalId, i), last = steps[step].last; step <= last;
         step++) {
      CalId index
          = cal_index_map_intern (&self->indexes, steps[step].function, 0, self->functions->len);
      char text[16];

      if (index == self->functions->len)
        g_array_append_val (self->functions, steps[step].function);
      g_string_append_len (self->out, text,
                           g_snprintf (text, sizeof text, "%c%u", separator, index));
      separator = ',';
    }
  g_string_append_c (self->out, ']');
}

static void
write_profile (Writer *self, const CalMetric *metric, const Sample *samples, guint count)
{
  const CalThread *thread = CAL_AT (self->run->threads, CalThread, samples->thread);
  g_autofree char *name
      = thread->tid == CAL_ABSENT
            ? g_strdup_printf ("%s: %s", thread->name, metric->name)
            : g_strdup_printf ("%s (%ld): %s", thread->name, (long)thread->tid, metric->name);
  GString *out = self->out;
  gint64 total = 0;

  g_string_append (out, "{\"type\":\"sampled\",");
  write_member (out, "name", name);
  g_string_append_c (out, ',');
  write_member (out, "unit",
                metric->unit == CAL_UNIT_NANOSECONDS ? "nanoseconds"
                : metric->unit == CAL_UNIT_BYTES     ? "bytes"
                                                     : "none");
  for (guint i = 0; i < count; i++) {
    g_string_append (out, i ? "," : ",\n\"samples\":[");
    write_stack (self, samples[i].node);
  }
  for (guint i = 0; i < count; i++) {
    g_string_append_printf (out, "%s%" G_GINT64_FORMAT, i ? "," : "],\n\"weights\":[",
                            samples[i].weight);
    total += samples[i].weight;
  }
  g_string_append_printf (out, "],\n\"startValue\":0,\"endValue\":%" G_GINT64_FORMAT "}", total);
}

/* Returns the number of the heaviest. */
static guint
write_profiles (Writer *self, CalView *view, CalId metric)
{
  g_autoptr (GArray) gathered = gather (view, self->shape, metric);
  const Sample *samples = (const Sample *)gathered->data;
  guint number = 0, heaviest = 0;
  gint64 most = 0;

  for (guint first = 0, end; first < gathered->len; first = end, number++) {
    gint64 weight = 0;

    for (end = first; end < gathered->len && samples[end].thread == samples[first].thread; end++)
      weight += samples[end].weight;
    if (weight > most)
      heaviest = number;
    most = MAX (most, weight);
    g_string_append (self->out, first ? ",\n" : "\n");
    write_profile (self, CAL_AT (self->run->metrics, CalMetric, metric), samples + first,
                   end - first);
  }
  return heaviest;
}

static void
write_frames (Writer *self)
{
  for (guint i = 0; i < self->functions->len; i++) {
    const CalFunction *function
        = cal_names_function (self->run->names, g_array_index (self->functions, CalId, i));

    g_string_append (self->out, i ? ",\n{" : "\n{");
    write_member (self->out, "name", function->name);
    if (function->file != CAL_NONE)
      write_member (g_string_append_c (self->out, ','), "file",
                    cal_names_file (self->run->names, function->file));
    if (function->line)
      g_string_append_printf (self->out, ",\"line\":%u", function->line);
    g_string_append_c (self->out, '}');
  }
}

void
cal_write_speedscope (GString *out, CalView *view, CalId metric)
{
  const CalRunInfo *info = view->run->info;
  g_autoptr (GArray) functions = g_array_new (FALSE, FALSE, sizeof (CalId));
  g_autoptr (GArray) path = g_array_new (FALSE, FALSE, sizeof (CalId));
  g_auto (CalShape) shape;
  Writer self = { out, view->run, &shape, functions, .path = path };

  cal_shape_init (&shape, view->run, view->filter);
  g_string_append (out, "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\n"
                        "\"exporter\":\"OpenCaliper " CAL_VERSION "\",");
  write_member (out, "name", info->name ? info->name : info->command ? info->command : "profile");
  g_string_append (out, ",\n\"profiles\":[");

  guint heaviest = write_profiles (&self, view, metric);
  g_string_append_printf (out, "],\n\"activeProfileIndex\":%u,\n\"shared\":{\"frames\":[",
                          heaviest);
  write_frames (&self);
  g_string_append (out, "]}}\n");
  cal_index_map_clear (&self.indexes);
}
