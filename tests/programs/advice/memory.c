#include "cases.h"

#include <sys/mman.h>

typedef struct Node {
  struct Node *next;
  long value[7];
} Node;

APART static long
walk (const Node *node, long steps)
{
  long sum = 0;

  for (long i = 0; i < steps; i++) {
    node = node->next; /* stalled-load */
    sum += (long)node >> 6;
  }
  return sum;
}

APART static long
scan (const Node *nodes, long count, long steps)
{
  long sum = 0;

  for (long done = 0; done < steps; done += count)
    for (long i = 0; i < count; i++)
      sum += nodes[i].value[0];
  return sum;
}

static void
stalled_load (int fixed)
{
  long count = 1 << 18;
  Node *nodes = malloc (count * sizeof *nodes);

  /* One cycle through all the nodes, in no order that a processor could guess. */
  for (long i = 0; i < count; i++)
    nodes[i] = (Node){ &nodes[(i * 1664525 + 1013904223) % count] };
  sink = fixed ? scan (nodes, count, scaled (2000000)) : walk (nodes, scaled (2000000));
}

#define SIDE 1024

static long matrix[SIDE][SIDE];

APART static void
add_by_column (void)
{
  for (int column = 0; column < SIDE; column++)
    for (int row = 0; row < SIDE; row++)
      matrix[row][column] += row * column; /* strided-access */
}

APART static void
add_by_row (void)
{
  for (int row = 0; row < SIDE; row++)
    for (int column = 0; column < SIDE; column++)
      matrix[row][column] += row * column;
}

static void
strided_access (int fixed)
{
  for (long i = 0; i < scaled (15); i++)
    (fixed ? add_by_row : add_by_column) ();
}

APART static void
use (char *block, long size, long step)
{
  for (long i = 0; i < size; i += step)
    block[i] = 1; /* first touch */
}

static void
allocator_churn (int fixed)
{
  char *kept = malloc (2000);

  for (long i = 0; i < scaled (8000000); i++) {
    char *block = fixed ? kept : malloc (2000); /* allocator-churn */

    use (block, 1, 1);
    if (!fixed)
      free (block); /* allocator-churn */
  }
}

static void
copying (int fixed)
{
  static char record[200000], copy[sizeof record];

  for (long i = 0; i < scaled (40000); i++) {
    if (!fixed)
      memcpy (copy, record, sizeof record); /* copying */
    use (fixed ? record : copy, 64, 1);
  }
}

static void
clearing (int fixed)
{
  static char buffer[200000];

  for (long i = 0; i < scaled (60000); i++) {
    memset (buffer, 0, fixed ? 64 : sizeof buffer); /* clearing */
    use (buffer, 64, 1);
  }
}

static char *
new_pages (long size)
{
  char *pages = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  madvise (pages, size, MADV_NOHUGEPAGE);
  return pages;
}

static void
page_fault_churn (int fixed)
{
  long size = 4 << 20;
  char *kept = new_pages (size);

  for (long i = 0; i < scaled (150); i++) {
    char *block = fixed ? kept : new_pages (size);

    use (block, size, 512);
    if (!fixed)
      munmap (block, size);
  }
}

static void
memory_growth (int fixed)
{
  for (long i = 0; i < scaled (40000); i++) {
    char *request = malloc (4000); /* memory-growth */

    use (request, 4000, 512);
    work (5);
    if (fixed)
      free (request);
  }
}

int
main (int argc, char **argv)
{
  static const Case cases[] = {
    { "stalled-load", stalled_load },
    { "strided-access", strided_access },
    { "allocator-churn", allocator_churn },
    { "copying", copying },
    { "clearing", clearing },
    { "page-fault-churn", page_fault_churn },
    { "memory-growth", memory_growth },
    { NULL },
  };

  return run_case (cases, argc, argv);
}
