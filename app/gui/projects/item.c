#include "projects/item.h"

#include "analyze/facts.h"
#include "analyze/group.h"
#include "collect/spec.h"
#include "widgets/helpers.h"

#include <glib/gi18n.h>

#define COMMIT_DIGITS 7
#define LONGEST_TOOLTIP_LINE 600
#define BASELINE_ICON "starred-symbolic"

G_DEFINE_BOXED_TYPE (CalItem, cal_item, cal_item_ref, cal_item_unref)

typedef struct {
  CalOpenProject *project;
  const char *path;
  GDateTime *now;
  GStrv words; /* of the search, case-folded */
} Builder;

CalItem *
cal_item_ref (CalItem *self)
{
  return g_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  CalItem *self = data;
  char *texts[] = { self->key,    self->project, self->name,  self->spec, self->title,
                    self->figure, self->detail,  self->aside, self->note };

  for (guint i = 0; i < G_N_ELEMENTS (texts); i++)
    g_free (texts[i]);
  g_clear_pointer (&self->set, cal_run_set_unref);
  g_ptr_array_unref (self->children);
}

void
cal_item_unref (CalItem *self)
{
  g_rc_box_release_full (self, clear);
}

static CalItem *
item_new (const char *project, CalItemKind kind, const char *name, const char *icon)
{
  CalItem *self = g_rc_box_new (CalItem);

  *self = (CalItem){ kind,
                     g_strdup_printf ("%d %s", kind, name),
                     g_strdup (project),
                     g_strdup (name),
                     .children = g_ptr_array_new_with_free_func ((GDestroyNotify)cal_item_unref),
                     .icon = icon };
  return self;
}

/* TEXTS may have gaps. */
static gboolean
matches (const Builder *builder, const char *const *texts, guint n_texts)
{
  for (char **word = builder->words; *word; word++) {
    gboolean found = !**word;

    for (guint i = 0; !found && i < n_texts; i++) {
      g_autofree char *folded = texts[i] ? g_utf8_casefold (texts[i], -1) : NULL;

      found = folded && strstr (folded, *word);
    }
    if (!found)
      return FALSE;
  }
  return TRUE;
}

/* The time of day for a run of today, and the date for an older one. */
static char *
describe_start (const CalRunInfo *run, GDateTime *now)
{
  g_autoptr (GDateTime) start = g_date_time_new_from_unix_local (run->started / CAL_SECOND);

  if (run->started == CAL_ABSENT || !start)
    return g_strdup ("");
  if (g_date_time_get_year (start) != g_date_time_get_year (now))
    return g_date_time_format (start, "%x");
  if (g_date_time_get_day_of_year (start) != g_date_time_get_day_of_year (now))
    return g_date_time_format (start, _ ("%-d %b, %H:%M"));
  return g_date_time_format (start, _ ("%H:%M"));
}

/* What is unusual about how a run ended, or NULL. */
static char *
describe_problem (const CalRunInfo *run)
{
  if (run->status == CAL_RUN_INTERRUPTED)
    return g_strdup (_ ("interrupted"));
  if (run->exit_signal != CAL_ABSENT)
    return g_strdup_printf (_ ("signal %d"), (int)run->exit_signal);
  return run->exit_code > 0 ? cal_format_exit (run->exit_code, CAL_ABSENT) : NULL;
}

static void
describe_outcome (CalItem *self)
{
  g_autoptr (GPtrArray) counted = cal_run_set_counted (self->set);
  const CalRunInfo *last = counted->pdata[counted->len - 1];
  char *spread;

  self->figure = last->status == CAL_RUN_RUNNING ? NULL : cal_describe_wall_time (counted);
  if (self->figure && (spread = strstr (self->figure, " ±"))) {
    *spread = '\0';
    self->aside = g_strdup (spread + 1);
  }
  for (guint i = 0; i < self->set->infos->len && !self->has_problem; i++) {
    g_autofree char *problem = describe_problem (self->set->infos->pdata[i]);

    if ((self->has_problem = problem != NULL))
      cal_set_text (&self->aside, problem);
  }
  if (cal_run_set_is_running (self->set))
    cal_set_text (&self->aside, _ ("running"));
  else if (last->merged != CAL_ABSENT && !self->aside)
    self->aside = g_strdup_printf (ngettext ("%d run", "%d runs", last->merged), (int)last->merged);
}

/* Takes SET. */
static CalItem *
item_of_runs (CalRunSet *set, gint64 key, GDateTime *now)
{
  const CalRunInfo *first = cal_run_set_first (set);
  g_autofree char *id = g_strdup_printf ("%ld", (long)key);
  g_autofree char *start = describe_start (first, now);
  CalItem *self = item_new (set->project, CAL_ITEM_RUNS, id, NULL);

  self->set = set;
  self->title = cal_run_set_title (set);
  if (first->git_commit)
    self->detail = g_strdup_printf ("%s · %.*s", start, COMMIT_DIGITS, first->git_commit);
  else if (!*start)
    self->detail = g_strdup (first->measurement);
  else
    self->detail = g_strjoin (" · ", start, first->measurement, NULL);
  self->note = g_strdup (first->note);
  if (cal_run_set_is_baseline (set))
    self->icon = BASELINE_ICON;
  describe_outcome (self);
  return self;
}

static gboolean
has_any (GStrv names, const char *wanted)
{
  g_auto (GStrv) each = g_strsplit (wanted, " ", -1);

  for (guint i = 0; names && each[i]; i++)
    if (g_strv_contains ((const char *const *)names, each[i]))
      return TRUE;
  return FALSE;
}

/* The list does not load runs, so it goes by what their specification collects. */
static void
add_datasets (CalItem *self)
{
  static const struct {
    const char *pane, *title, *sources, *tables;
  } datasets[] = {
    { "summary", N_ ("Summary") },
    { "costs", N_ ("Functions") },
    { "flame", N_ ("Flame Graph") },
    { "tree", N_ ("Call Tree") },
    { "graph", N_ ("Call Graph") },
    { "waits", N_ ("Waits"), "waits", "" },
    { "data", N_ ("Data"), "", "data" },
    { "usage", N_ ("Usage"), "event-totals memory-usage system-usage", "" },
  };
  const CalRunInfo *info = cal_run_set_first (self->set);
  const CalMeasurement *measurement
      = info->measurement ? cal_measurement_find (info->measurement) : NULL;
  g_autoptr (CalSpec) spec = info->specification ? cal_spec_from_text (info->specification, NULL)
                             : measurement       ? cal_spec_new (measurement)
                                                 : NULL;
  g_auto (GStrv) sources = spec ? cal_spec_sources (spec) : NULL;

  for (guint i = 0; i < G_N_ELEMENTS (datasets); i++)
    if (!datasets[i].sources || has_any (sources, datasets[i].sources)
        || (spec && has_any (spec->measurement->tables, datasets[i].tables))) {
      CalItem *item = item_new (self->project, CAL_ITEM_DATASET, datasets[i].pane, NULL);

      item->title = g_strdup (_ (datasets[i].title));
      item->set = cal_run_set_ref (self->set);
      g_ptr_array_add (self->children, item);
    }
}

const GPtrArray *
cal_item_children (CalItem *self)
{
  if (self->kind != CAL_ITEM_RUNS || self->children->len)
    return self->children;

  g_autoptr (GDateTime) now = g_date_time_new_now_local ();
  GPtrArray *infos = self->set->infos;

  add_datasets (self);
  for (guint i = infos->len; infos->len > 1 && i-- > 0;) {
    CalRunSet *one = cal_run_set_new (self->project, self->set->listing, &infos->pdata[i], 1);
    CalItem *child = item_of_runs (one, cal_run_set_first (one)->id, now);

    if (g_strcmp0 (child->note, self->note) == 0)
      g_clear_pointer (&child->note, g_free);
    if (self->icon)
      child->icon = NULL;
    g_ptr_array_add (self->children, child);
  }
  return self->children;
}

static gboolean
runs_match (const Builder *builder, const CalItem *item)
{
  for (guint i = 0; i < item->set->infos->len; i++) {
    const CalRunInfo *info = item->set->infos->pdata[i];
    const char *texts[] = { item->title,       info->name,
                            info->command,     info->note,
                            info->folder,      info->git_commit,
                            info->measurement, info->baseline == 1 ? _ ("baseline") : NULL };

    if (matches (builder, texts, G_N_ELEMENTS (texts)))
      return TRUE;
  }
  return FALSE;
}

/* Adds the groups of a folder, or of none, newest first. Returns how many runs they have. */
static guint
add_runs (const Builder *builder, CalItem *parent, const char *folder)
{
  const GPtrArray *all = cal_open_project_runs (builder->project);
  g_autoptr (GPtrArray) infos = g_ptr_array_new (), groups = NULL;
  guint count = 0;

  for (guint i = 0; i < all->len; i++)
    if (g_strcmp0 (((CalRunInfo *)all->pdata[i])->folder, folder) == 0)
      g_ptr_array_add (infos, all->pdata[i]);
  groups = cal_group_runs (infos);
  for (guint i = groups->len; i-- > 0;) {
    GPtrArray *group = groups->pdata[i];
    CalRunSet *set = cal_open_project_set (builder->project, group->pdata, group->len);
    /* By its group, so that a lone run stays selected when a second one joins it. */
    g_autoptr (CalItem) item = item_of_runs (set, cal_run_set_first (set)->group_id, builder->now);

    if (runs_match (builder, item)) {
      count += group->len;
      g_ptr_array_add (parent->children, g_steal_pointer (&item));
    }
  }
  return count;
}

static guint
add_folder (const Builder *builder, CalItem *parent, const char *name)
{
  g_autoptr (CalItem) folder = item_new (builder->path, CAL_ITEM_FOLDER, name, "folder-symbolic");
  guint count = add_runs (builder, folder, name);

  folder->title = g_strdup (name);
  folder->figure = g_strdup_printf ("%u", count);
  if (count || matches (builder, &name, 1))
    g_ptr_array_add (parent->children, g_steal_pointer (&folder));
  return count;
}

static void
add_specs (const Builder *builder, CalItem *parent)
{
  g_autoptr (CalItem) all = item_new (builder->path, CAL_ITEM_SPECS, "", "user-bookmarks-symbolic");

  all->title = g_strdup (_ ("Saved Specifications"));
  for (const char *const *each = cal_open_project_specs (builder->project); *each; each += 2) {
    g_autoptr (CalItem) item = item_new (builder->path, CAL_ITEM_SPEC, each[0], NULL);
    g_autoptr (CalSpec) spec = cal_spec_from_text (each[1], NULL);

    item->spec = g_strdup (each[1]);
    item->title = g_strdup (each[0]);
    item->detail = spec && spec->argv ? cal_format_command ((const char *const *)spec->argv) : NULL;
    item->aside = g_strdup (spec ? spec->measurement->name : NULL);
    if (matches (builder, (const char *[]){ item->title, item->detail }, 2))
      g_ptr_array_add (all->children, g_steal_pointer (&item));
  }
  if (all->children->len)
    g_ptr_array_add (parent->children, g_steal_pointer (&all));
}

CalItem *
cal_item_of_project (CalOpenProject *project, gboolean is_current, const char *search)
{
  const char *path = cal_open_project_path (project);
  const GError *error = cal_open_project_error (project);
  g_autofree char *folded = g_utf8_casefold (search, -1);
  g_auto (GStrv) words = g_strsplit (folded, " ", -1);
  g_autoptr (GDateTime) now = g_date_time_new_now_local ();
  Builder builder = { project, path, now, words };
  CalItem *self = item_new (path, CAL_ITEM_PROJECT, path,
                            error ? "dialog-warning-symbolic" : "package-x-generic-symbolic");
  guint count = 0;

  add_specs (&builder, self);
  for (const char *const *folder = cal_open_project_folders (project); *folder; folder++)
    count += add_folder (&builder, self, *folder);
  count += add_runs (&builder, self, NULL);

  self->title = cal_project_title (path);
  self->figure = g_strdup_printf ("%'u", count);
  self->note = error ? g_utf8_make_valid (error->message, -1) : NULL;
  self->is_bold = is_current;
  return self;
}

gboolean
cal_item_looks_like (const CalItem *self, const CalItem *other)
{
  return g_str_equal (self->title, other->title) && !g_strcmp0 (self->figure, other->figure)
         && !g_strcmp0 (self->detail, other->detail) && !g_strcmp0 (self->aside, other->aside)
         && !g_strcmp0 (self->note, other->note) && self->icon == other->icon
         && self->has_problem == other->has_problem && self->is_bold == other->is_bold;
}

char *
cal_item_text (const CalItem *self)
{
  const char *mark = self->is_bold             ? _ ("current")
                     : self->set && self->icon ? _ ("baseline")
                                               : NULL;
  const char *parts[] = { mark, self->figure, self->aside, self->detail, self->note };
  GString *text = g_string_new (self->title);

  for (guint i = 0; i < G_N_ELEMENTS (parts); i++)
    if (parts[i])
      g_string_append_printf (text, ", %s", parts[i]);
  return g_string_free (text, FALSE);
}

/* OPEN and CLOSE are markup. TEXT may be NULL. */
static void
add_line (GString *markup, const char *open, const char *text, const char *close)
{
  g_autofree char *cut
      = text ? g_utf8_substring (text, 0, MIN (g_utf8_strlen (text, -1), LONGEST_TOOLTIP_LINE))
             : NULL;
  g_autofree char *escaped = cut ? g_markup_escape_text (cut, -1) : NULL;

  if (escaped)
    g_string_append_printf (markup, "%s%s%s%s", markup->len ? "\n" : "", open, escaped, close);
}

char *
cal_item_tooltip (const CalItem *self)
{
  GString *markup = g_string_new (NULL);

  add_line (markup, "<b>", self->title, "</b>");
  if (self->kind == CAL_ITEM_RUNS) {
    const CalRunInfo *first = cal_run_set_first (self->set);
    g_autofree char *date = cal_format_date (first->started);
    g_autofree char *facts = g_strjoin (" · ", date, first->measurement, first->git_commit, NULL);

    add_line (markup, "<tt>", first->command, "</tt>");
    add_line (markup, "", facts, "");
    add_line (markup, "", self->icon ? _ ("The baseline, which Compare compares with") : NULL, "");
    add_line (markup, "<i>", first->note, "</i>");
  } else if (self->kind == CAL_ITEM_PROJECT) {
    g_autofree char *place = cal_display_path (self->project);

    add_line (markup, "", place, "");
    add_line (markup, "", self->is_bold ? _ ("New runs go here") : NULL, "");
    add_line (markup, "", self->note, "");
  } else {
    add_line (markup, "<tt>", self->detail, "</tt>");
  }
  return g_string_free (markup, FALSE);
}
