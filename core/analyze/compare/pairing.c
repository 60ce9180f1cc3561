#include "analyze/compare/pairing.h"

#include "symbols/demangle.h"

typedef struct {
  char *name;
  CalModuleKind kind;
  const CalModule *build; /* one of them */
  gboolean has_several_builds;
  GHashTable *functions; /* names */
  CalId partnership;     /* shared with its partner on the other side */
  gboolean keeps_addresses;
} Module;

/* A function of one side. Those that share a module and a name, and differ by file, are chained. */
typedef struct Variant {
  CalSide side;
  CalPair function;
  CalId pair;
  struct Variant *next;
} Variant;

struct CalPairing {
  GHashTable *modules[CAL_N_SIDES]; /* a module's name to its Module */
  GHashTable *files[CAL_N_SIDES];   /* the last parts of their paths */
  GHashTable *variants;             /* partnership and name, to the first Variant */
  GPtrArray *chains;                /* the same, in the order they were found */
  GArray *pairs;
};

/* A library is the same library in its next version. */
static char *
module_name (const CalModule *module)
{
  const char *suffix = strstr (module->name, ".so.");

  return g_strndup (module->name,
                    suffix ? (gsize)(suffix - module->name) + 3 : strlen (module->name));
}

static const char *
last_part (const char *path)
{
  const char *slash = path ? strrchr (path, '/') : NULL;

  return slash ? slash + 1 : path;
}

static void
module_free (gpointer data)
{
  Module *module = data;

  g_hash_table_unref (module->functions);
  g_free (module->name);
  g_free (module);
}

static gboolean
is_same_build (const CalModule *a, const CalModule *b)
{
  return g_strcmp0 (a->build_id, b->build_id) == 0 && (a->build_id || a->modified == b->modified);
}

/* The Module of each module of a run. */
static Module **
find_modules (const CalPairing *self, CalSide side, const CalRun *run)
{
  Module **modules = g_new (Module *, run->modules->len);

  for (CalId id = 0; id < run->modules->len; id++) {
    g_autofree char *name = module_name (CAL_AT (run->modules, CalModule, id));

    modules[id] = g_hash_table_lookup (self->modules[side], name);
  }
  return modules;
}

static void
survey (CalPairing *self, CalSide side, const CalRun *run)
{
  for (CalId id = 0; id < run->modules->len; id++) {
    const CalModule *build = CAL_AT (run->modules, CalModule, id);
    g_autofree char *name = module_name (build);
    Module *module = g_hash_table_lookup (self->modules[side], name);

    if (!module) {
      module = g_new (Module, 1);
      *module = (Module){
        g_strdup (name), build->kind, build, FALSE, g_hash_table_new (g_str_hash, g_str_equal),
        CAL_NONE
      };
      g_hash_table_insert (self->modules[side], module->name, module);
    }
    module->has_several_builds |= !is_same_build (module->build, build);
  }

  g_autofree Module **modules = find_modules (self, side, run);
  for (CalId id = 0; id < run->names->functions->len; id++) {
    const CalFunction *function = cal_names_function (run->names, id);

    g_hash_table_add (modules[function->module]->functions, (gpointer)function->name);
  }
  for (CalId id = 0; id < run->names->files->len; id++)
    g_hash_table_add (self->files[side], (gpointer)last_part (cal_names_file (run->names, id)));
}

/* How sure it is that two modules of different names are builds of one thing; 0 for not at all. */
static double
likeness (const Module *a, const Module *b)
{
  guint n_a = g_hash_table_size (a->functions), n_b = g_hash_table_size (b->functions), shared = 0;
  GHashTableIter names;
  gpointer name;

  if (a->partnership != CAL_NONE || b->partnership != CAL_NONE || a->kind != b->kind || !n_a
      || !n_b)
    return 0;
  for (g_hash_table_iter_init (&names, a->functions); g_hash_table_iter_next (&names, &name, NULL);)
    shared += g_hash_table_contains (b->functions, name);
  if (a->build->build_id && is_same_build (a->build, b->build))
    return 2;
  return 2 * shared >= MIN (n_a, n_b) || (a->kind == CAL_MODULE_PROGRAM && shared > 0)
             ? (double)shared / MAX (n_a, n_b)
             : 0;
}

static void
partner (Module *a, Module *b, CalId partnership)
{
  a->partnership = b->partnership = partnership;
  a->keeps_addresses = b->keeps_addresses
      = !a->has_several_builds && !b->has_several_builds && is_same_build (a->build, b->build);
}

static void
partner_modules (CalPairing *self)
{
  g_autoptr (GList) bases = g_hash_table_get_values (self->modules[CAL_SIDE_BASE]);
  g_autoptr (GList) news = g_hash_table_get_values (self->modules[CAL_SIDE_NEW]);
  CalId next = 0;

  for (GList *base = bases; base; base = base->next) {
    Module *namesake
        = g_hash_table_lookup (self->modules[CAL_SIDE_NEW], ((Module *)base->data)->name);

    if (namesake)
      partner (base->data, namesake, next++);
  }
  for (;;) {
    Module *best[CAL_N_SIDES] = { NULL, NULL };
    double most = 0;

    for (GList *base = bases; base; base = base->next)
      for (GList *other = news; other; other = other->next) {
        double score = likeness (base->data, other->data);

        if (score > most) {
          most = score;
          best[CAL_SIDE_BASE] = base->data;
          best[CAL_SIDE_NEW] = other->data;
        }
      }
    if (!best[CAL_SIDE_BASE])
      break;
    partner (best[CAL_SIDE_BASE], best[CAL_SIDE_NEW], next++);
  }

  bases = g_list_concat (g_steal_pointer (&bases), g_steal_pointer (&news));
  for (GList *link = bases; link; link = link->next)
    if (((Module *)link->data)->partnership == CAL_NONE)
      partner (link->data, link->data, next++);
}

#define POOLED_NAME "[unnamed code]"

/* Code without a symbol is named for its address, which says nothing in another build. */
static gboolean
is_pooled (const Module *module, const char *name)
{
  return !module->keeps_addresses && cal_is_address_name (name);
}

static char *
variant_key (const Module *module, const char *name)
{
  const char *address = cal_is_address_name (name) ? strstr (name, "+0x") : NULL;
  g_autofree char *plain = address ? NULL : cal_demangle (name);

  return g_strdup_printf ("%u %s", module->partnership,
                          is_pooled (module, name) ? POOLED_NAME
                          : address                ? address
                                                   : plain);
}

static Variant *
find_variant (Variant *chain, CalSide side, const char *file)
{
  while (chain && (chain->side != side || g_strcmp0 (chain->function.file, file) != 0))
    chain = chain->next;
  return chain;
}

static const char *
variant_file (const CalRun *run, const Module *module, const CalFunction *function)
{
  return is_pooled (module, function->name) ? NULL : cal_names_file (run->names, function->file);
}

static void
add_variants (CalPairing *self, CalSide side, const CalRun *run)
{
  g_autofree Module **modules = find_modules (self, side, run);

  for (CalId id = 0; id < run->names->functions->len; id++) {
    const CalFunction *function = cal_names_function (run->names, id);
    const Module *module = modules[function->module];
    const char *file = variant_file (run, module, function);
    g_autofree char *key = variant_key (module, function->name);
    Variant *chain = g_hash_table_lookup (self->variants, key);

    if (find_variant (chain, side, file))
      continue;

    Variant *variant = g_new (Variant, 1);
    *variant = (Variant){
      side,
      { is_pooled (module, function->name) ? POOLED_NAME : function->name,
        CAL_AT (run->modules, CalModule, function->module)->name, file, run, id },
      CAL_NONE,
    };
    if (chain) {
      variant->next = chain->next;
      chain->next = variant;
    } else {
      g_hash_table_insert (self->variants, g_steal_pointer (&key), variant);
      g_ptr_array_add (self->chains, variant);
    }
  }
}

typedef enum {
  SAME_PATH,
  SAME_FILE_NAME, /* the source tree was moved */
  RENAMED_FILE,
  N_MATCHES,
} Match;

static gboolean
matches (const CalPairing *self, const Variant *a, const Variant *b, Match match)
{
  const char *name_a = last_part (a->function.file), *name_b = last_part (b->function.file);

  if (a->side == b->side || a->pair != CAL_NONE || b->pair != CAL_NONE)
    return FALSE;
  if (match == SAME_PATH)
    return g_strcmp0 (a->function.file, b->function.file) == 0;
  if (match == SAME_FILE_NAME)
    return g_strcmp0 (name_a, name_b) == 0;

  /* If both files are on both sides, these are two static functions that share a name. */
  return !name_a || !name_b || !g_hash_table_contains (self->files[b->side], name_a)
         || !g_hash_table_contains (self->files[a->side], name_b);
}

static Variant *
only_match (const CalPairing *self, Variant *chain, const Variant *variant, Match match)
{
  Variant *found = NULL;

  for (; chain; chain = chain->next)
    if (matches (self, variant, chain, match)) {
      if (found)
        return NULL;
      found = chain;
    }
  return found;
}

static void
pair_chain (CalPairing *self, Variant *chain)
{
  for (Match match = 0; match <= N_MATCHES; match++)
    for (Variant *variant = chain; variant; variant = variant->next) {
      Variant *other = match == N_MATCHES ? variant : only_match (self, chain, variant, match);

      if (variant->pair == CAL_NONE && other
          && (other == variant || only_match (self, chain, other, match) == variant)) {
        variant->pair = other->pair = self->pairs->len;
        g_array_append_val (self->pairs,
                            (variant->side == CAL_SIDE_NEW ? variant : other)->function);
      }
    }
}

static void
chain_free (gpointer data)
{
  for (Variant *variant = data, *next; variant; variant = next) {
    next = variant->next;
    g_free (variant);
  }
}

CalPairing *
cal_pairing_new (GPtrArray *const runs[CAL_N_SIDES])
{
  CalPairing *self = g_new0 (CalPairing, 1);

  self->variants = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->chains = g_ptr_array_new_with_free_func (chain_free);
  self->pairs = g_array_new (FALSE, FALSE, sizeof (CalPair));
  for (CalSide side = 0; side < CAL_N_SIDES; side++) {
    self->modules[side] = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, module_free);
    self->files[side] = g_hash_table_new (g_str_hash, g_str_equal);
    for (guint i = 0; i < runs[side]->len; i++)
      survey (self, side, runs[side]->pdata[i]);
  }
  partner_modules (self);
  for (CalSide side = 0; side < CAL_N_SIDES; side++)
    for (guint i = 0; i < runs[side]->len; i++)
      add_variants (self, side, runs[side]->pdata[i]);
  for (guint i = 0; i < self->chains->len; i++)
    pair_chain (self, self->chains->pdata[i]);
  return self;
}

void
cal_pairing_free (CalPairing *self)
{
  for (CalSide side = 0; side < CAL_N_SIDES; side++) {
    g_hash_table_unref (self->modules[side]);
    g_hash_table_unref (self->files[side]);
  }
  g_hash_table_unref (self->variants);
  g_ptr_array_unref (self->chains);
  g_array_unref (self->pairs);
  g_free (self);
}

const GArray *
cal_pairing_pairs (const CalPairing *self)
{
  return self->pairs;
}

CalId *
cal_pairing_map (const CalPairing *self, CalSide side, const CalRun *run)
{
  g_autofree Module **modules = find_modules (self, side, run);
  CalId *pairs = g_new (CalId, run->names->functions->len);

  for (CalId id = 0; id < run->names->functions->len; id++) {
    const CalFunction *function = cal_names_function (run->names, id);
    const Module *module = modules[function->module];
    g_autofree char *key = variant_key (module, function->name);
    const Variant *variant = find_variant (g_hash_table_lookup (self->variants, key), side,
                                           variant_file (run, module, function));

    pairs[id] = variant ? variant->pair : CAL_FRAME_FILTERED;
  }
  return pairs;
}
