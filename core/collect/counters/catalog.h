#pragma once

#include "model/units.h"
#include "pmu-cores.h"
#include "pmu-formula.h"

/* What the files in resources/event-sets, and the user's own, say. It is read on first use, and
 * then never changes. Any thread. Titles are translated. */

/* One count divided by another, or by the CPU time. */
typedef struct {
  char *name, *title;
  CalUnit unit;
  char *part, *whole; /* formulas; WHOLE is NULL for a rate */
} CalDerived;

typedef struct {
  char *name, *title;
  char *instead;      /* the set to use where this one has nothing, or NULL */
  GPtrArray *metrics; /* CalDerived */
} CalEventSet;

/* How one kind of processor, or a simulator, counts each event. */
typedef struct CalCpuFamily {
  char *name, *title;
  const struct CalCpuFamily *parent;
  char *processors; /* a pattern for a core's "PROCESSOR NAME", or NULL */
  char *reference;  /* libpfm4's name for it, or NULL */
  GStrv geometry;   /* Valgrind's options, if it is a simulator that can be run */
  GHashTable *events, *formulas;
} CalCpuFamily;

typedef struct {
  GPtrArray *events; /* the names that are the same on every processor */
  GHashTable *titles;
  GPtrArray *metrics, *sets, *families;
  char *problem; /* why one of the user's files was not read to its end, or NULL */
} CalCatalog;

const CalCatalog *cal_catalog (void);

/* These give NULL if there is none of that name. */
const char *cal_catalog_event_title (const char *name);
const CalDerived *cal_catalog_metric (const char *name);
const CalEventSet *cal_catalog_set (const char *name);
const CalCpuFamily *cal_catalog_family (const char *name);

/* The most particular family that CORE is of. */
const CalCpuFamily *cal_catalog_family_of (const CalPmuCore *core);

/* How the family spells an event, or NULL if it has none of that name. */
const char *cal_cpu_family_event (const CalCpuFamily *self, const char *name);

/* The formula that the family has for a name, or NULL. */
const char *cal_cpu_family_formula (const CalCpuFamily *self, const char *name);

/* Evaluates a formula through the family's own formulas, so that LOOKUP gets only events. */
double cal_cpu_family_evaluate (const CalCpuFamily *self, const char *formula, CalPmuLookup lookup,
                                gpointer data);

/* Adds to NAMES, which owns them, the events that FORMULA needs and it lacks. FORMULA may be NULL.
 */
void cal_cpu_family_add_inputs (const CalCpuFamily *self, const char *formula, GPtrArray *names);
