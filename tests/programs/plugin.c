/* A library that spins. */
#include "spin.h"

void work (void);

void
work (void)
{
  SPIN (150);
}
