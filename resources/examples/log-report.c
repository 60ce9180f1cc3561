/* A program to try the profiler on. It makes up a web server's log, and reports the busiest pages
 * and how long requests took. An argument scales the work: 0.5 halves it.
 *
 * One line takes more time than any other, and need not. Find it, mend it, and measure again. */

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Keeps the steps of so small a program apart, as they would be in files of their own. */
#define STEP __attribute__ ((noinline))

enum {
  WORKERS = 3,
  BATCHES = 120,
  BATCH_LINES = 10000,
  LINE_SIZE = 64,
  PAGES = 2400,
  TOP = 3
};

typedef struct {
  uint32_t hash;
  char path[28];
  long hits;
} Page;

typedef struct {
  pthread_t thread;
  uint64_t seed;
  int batches;
  char log[BATCH_LINES * LINE_SIZE];
  int delays[BATCH_LINES];
  Page pages[PAGES];
  int n_pages;
  long requests;
  long worst_median;
} Worker;

static inline uint32_t
next_random (uint64_t *seed)
{
  *seed = *seed * 6364136223846793005U + 1442695040888963407U;
  return *seed >> 33;
}

static inline uint32_t
hash_text (const char *text)
{
  uint32_t hash = 2166136261U;

  for (; *text; text++)
    hash = (hash ^ (unsigned char)*text) * 16777619U;
  return hash;
}

STEP static int
write_request (char *line, uint64_t *seed)
{
  static const char *const sections[] = { "news", "shop", "help", "blog" };
  uint32_t popular = next_random (seed) % PAGES;
  uint32_t page = next_random (seed) % (popular + 1);

  return snprintf (line, LINE_SIZE, "GET /%s/article-%u.html %u\n", sections[page % 4], page,
                   next_random (seed) % 900);
}

STEP static void
generate_log (Worker *worker)
{
  char *end = worker->log;

  for (int i = 0; i < BATCH_LINES; i++)
    end += write_request (end, &worker->seed);
}

STEP static Page *
find_page (Worker *worker, const char *path)
{
  uint32_t hash = hash_text (path);
  Page *page = worker->pages;
  Page *end = page + worker->n_pages;

  /* This walks the whole list. A table indexed by the hash would go straight to the page. */
  while (page < end && (page->hash != hash || strcmp (page->path, path) != 0))
    page++;

  if (page == end) {
    page->hash = hash;
    snprintf (page->path, sizeof page->path, "%s", path);
    worker->n_pages++;
  }
  return page;
}

/* Returns the start of the next line. */
STEP static char *
count_request (Worker *worker, char *line, int *delay)
{
  char *path = strchr (line, ' ') + 1;
  char *rest = strchr (path, ' ');

  *rest = '\0';
  *delay = (int)strtol (rest + 1, &rest, 10);
  find_page (worker, path)->hits++;
  worker->requests++;
  return rest + 1;
}

STEP static void
parse_log (Worker *worker)
{
  char *line = worker->log;

  for (int i = 0; i < BATCH_LINES; i++)
    line = count_request (worker, line, &worker->delays[i]);
}

static int
compare_delays (const void *a, const void *b)
{
  return *(const int *)a - *(const int *)b;
}

STEP static int
median_delay (Worker *worker)
{
  qsort (worker->delays, BATCH_LINES, sizeof (int), compare_delays);
  return worker->delays[BATCH_LINES / 2];
}

STEP static void
process_batch (Worker *worker)
{
  generate_log (worker);
  parse_log (worker);

  int median = median_delay (worker);

  if (median > worker->worst_median)
    worker->worst_median = median;
}

static void *
run_worker (void *data)
{
  Worker *worker = data;

  pthread_setname_np (pthread_self (), "log-worker");
  for (int i = 0; i < worker->batches; i++)
    process_batch (worker);
  return NULL;
}

STEP static void
merge_results (Worker *total, const Worker *worker)
{
  for (int i = 0; i < worker->n_pages; i++)
    find_page (total, worker->pages[i].path)->hits += worker->pages[i].hits;
  total->requests += worker->requests;
  if (worker->worst_median > total->worst_median)
    total->worst_median = worker->worst_median;
}

static int
compare_hits (const void *a, const void *b)
{
  return (int)(((const Page *)b)->hits - ((const Page *)a)->hits);
}

STEP static void
print_report (Worker *total)
{
  qsort (total->pages, total->n_pages, sizeof (Page), compare_hits);
  printf ("%ld requests for %d pages; worst median delay %ld ms\n", total->requests, total->n_pages,
          total->worst_median);
  for (int i = 0; i < TOP; i++)
    printf ("%8ld  %s\n", total->pages[i].hits, total->pages[i].path);
}

int
main (int argc, char **argv)
{
  static Worker workers[WORKERS], total;
  double scale = argc > 1 ? strtod (argv[1], NULL) : 1;

  if (argc > 2 || !(scale > 0 && scale <= 10000)) {
    fprintf (stderr, "Usage: %s [SCALE], where SCALE is above 0 and at most 10000\n", argv[0]);
    return 2;
  }
  for (int i = 0; i < WORKERS; i++) {
    workers[i].seed = i + 1;
    /* The servers are not equally busy, so their threads end at different times. */
    workers[i].batches = 1 + (int)(scale * BATCHES * (i + 2) / 2);
    if (pthread_create (&workers[i].thread, NULL, run_worker, &workers[i]) != 0) {
      fprintf (stderr, "%s: cannot start a thread\n", argv[0]);
      return 1;
    }
  }
  for (int i = 0; i < WORKERS; i++) {
    pthread_join (workers[i].thread, NULL);
    merge_results (&total, &workers[i]);
  }
  print_report (&total);
  return 0;
}
