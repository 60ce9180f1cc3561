/* A library with an IFUNC and a constructor, which calls back into its host. */

#define APART __attribute__ ((noinline))

static volatile int state;

static APART int
chosen (void)
{
  return ++state;
}

static APART int (*resolver (void)) (void)
{
  return chosen;
}

static int indirect (void) __attribute__ ((ifunc ("resolver")));

static APART __attribute__ ((constructor)) void
constructor (void)
{
  state = 1;
}

int
plugin_run (int (*back) (int))
{
  return back (indirect ()) + state;
}
