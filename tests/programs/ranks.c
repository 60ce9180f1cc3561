/* An MPI job in which rank 2 has four times the work of the others. */
#include "spin.h"

#include <mpi.h>

NOINLINE static void
solve (int milliseconds)
{
  SPIN (milliseconds);
}

int
main (int argc, char **argv)
{
  int rank;

  MPI_Init (&argc, &argv);
  MPI_Comm_rank (MPI_COMM_WORLD, &rank);
  solve (rank == 2 ? 600 : 150);
  MPI_Barrier (MPI_COMM_WORLD);
  return MPI_Finalize ();
}
