#include "collect/configuration.h"

#include <glib/gi18n.h>

/* The options of HP Caliper that have no counterpart of the same name. docs/hp-caliper.md lists
 * them. */
static const struct {
  const char *names, *reason;
} refusals[] = {
  { "overview switch-interval", N_ ("The parts of an overview are measured together, not in turns; "
                                    "for one part alone, use fprof or cstack.") },
  { "fprof-sampling-spec dcache-sampling-spec cstack-sampling-spec branch-sampling-spec",
    N_ ("Use -s for the rate, or --event EVENT@N for one event’s period.") },
  { "omr", N_ ("It took Itanium bit patterns; use --opcode-match, with mnemonics or classes.") },
  { "etb-freeze-delay etb-walkback-cycles",
    N_ ("Today’s processors name the instruction themselves; use the measurement cycles.") },
  { "system-model",
    N_ ("The processor tells which level served each load, so dcache needs no model.") },
  { "bus-speed", N_ ("There is no system bus; use “caliper cpu -m cpubus”.") },
  { "traps-reported",
    N_ ("traps reports every kind that it measures; use --sort-by to put one first.") },
  { "measure-on-interrupts", N_ ("Linux charges an interrupt to the thread that it interrupts; "
                                 "there is nothing to switch.") },
  { "db-save",
    N_ ("Every run is stored; use -d to choose where, and “caliper runs delete” to drop one.") },
  { "hotpaths", N_ ("Use --tables hot-paths, and --callpath-cutoff for how many.") },
  { "search", N_ ("Use --focus with a pattern, or “caliper query”.") },
  { "info description-details",
    N_ ("Each command has --help, and the window explains each column.") },
  { "overflow-block", N_ ("The program is never held up for the collector; lost samples are "
                          "counted, and a longer -s avoids them.") },
  { "sw-process-list", N_ ("Use --only-process.") },
  { "term-display",
    N_ ("The report does not depend on the terminal; use --format and --full-names.") },
  { "jre", N_ ("The window needs no Java; run caliper-gui.") },
};

const char *
cal_explain_refused_option (const char *name)
{
  for (guint i = 0; i < G_N_ELEMENTS (refusals); i++) {
    g_auto (GStrv) names = g_strsplit (refusals[i].names, " ", -1);

    if (g_strv_contains ((const char *const *)names, name))
      return _ (refusals[i].reason);
  }
  return NULL;
}
