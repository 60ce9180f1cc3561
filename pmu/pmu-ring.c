#include "pmu-ring.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

gboolean
cal_pmu_ring_map (CalPmuRing *self, int fd, gsize size)
{
  guint8 *pages = mmap (NULL, getpagesize () + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

  if (pages == MAP_FAILED)
    return FALSE;
  *self = (CalPmuRing){ (gpointer)pages, pages + getpagesize (), size };
  return TRUE;
}

void
cal_pmu_ring_unmap (CalPmuRing *self)
{
  if (self->control)
    munmap (self->control, getpagesize () + self->size);
  g_free (self->joined);
  *self = (CalPmuRing){ 0 };
}

void
cal_pmu_ring_refresh (CalPmuRing *self)
{
  self->head = __atomic_load_n (&self->control->data_head, __ATOMIC_ACQUIRE);
}

const struct perf_event_header *
cal_pmu_ring_peek (CalPmuRing *self)
{
  if (self->tail == self->head)
    return NULL;

  gsize offset = self->tail & (self->size - 1);
  const struct perf_event_header *header = (gconstpointer)(self->data + offset);
  gsize size = header->size;

  if (size == 0 || size % sizeof (guint64) || size > MIN (self->head - self->tail, self->size)) {
    /* Nothing tells where the next record starts. */
    cal_pmu_ring_consume (self, self->head - self->tail);
    return NULL;
  }
  if (offset + size <= self->size)
    return header;

  gsize first = self->size - offset;
  self->joined = g_realloc (self->joined, size);
  memcpy (self->joined, header, first);
  memcpy ((guint8 *)self->joined + first, self->data, size - first);
  return (gconstpointer)self->joined;
}

void
cal_pmu_ring_consume (CalPmuRing *self, gsize size)
{
  self->tail += size;
  __atomic_store_n (&self->control->data_tail, self->tail, __ATOMIC_RELEASE);
}
