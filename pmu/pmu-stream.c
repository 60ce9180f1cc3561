#include "pmu-stream.h"

#include "pmu-event.h"
#include "pmu-ring.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Room for one, and for the report of a loss. */
#define SMALL_RECORDS 128

#define FORMAT_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

typedef struct {
  CalPmuEvent *event;
  int fd;
  CalPmuRing ring;
  CalPmuRecord next;
  gsize next_size;
} Queue;

struct CalPmuEvent {
  CalPmuRequest request;
  Queue *queues;
  guint n_queues;
  guint64 lost; /* as far as records have told */
  guint64 overflows;
};

struct CalPmuStream {
  int epoll;
  GArray *cpus;
  GPtrArray *events;
  GPtrArray *ready; /* the queues that have a record due */
};

typedef struct {
  guint64 count;
  union {
    guint64 lost;    /* of an event with rings */
    guint64 enabled; /* of one without */
  };
  guint64 running;
} Reading;

static void
close_queues (CalPmuEvent *self)
{
  for (guint i = 0; i < self->n_queues; i++) {
    Queue *queue = &self->queues[i];

    cal_pmu_ring_unmap (&queue->ring);
    if (queue->fd >= 0)
      close (queue->fd);
  }
  self->n_queues = 0;
}

static void
event_free (gpointer data)
{
  CalPmuEvent *self = data;

  close_queues (self);
  g_free (self->queues);
  g_free (self);
}

CalPmuStream *
cal_pmu_stream_new (int epoll)
{
  CalPmuStream *self = g_new0 (CalPmuStream, 1);

  self->epoll = epoll;
  self->cpus = cal_pmu_online_cpus ();
  self->events = g_ptr_array_new_with_free_func (event_free);
  self->ready = g_ptr_array_new ();
  return self;
}

void
cal_pmu_stream_free (CalPmuStream *self)
{
  g_array_unref (self->cpus);
  g_ptr_array_unref (self->events);
  g_ptr_array_unref (self->ready);
  g_free (self);
}

/* Returns 0 or an errno. */
static int
open_queues (CalPmuStream *self, CalPmuEvent *event, int pid)
{
  CalPmuRequest *request = &event->request;

  if (request->ring_size == 0) {
    event->queues[event->n_queues++] = (Queue){ event, cal_pmu_open (&request->attr, pid, -1) };
    return event->queues->fd < 0 ? errno : 0;
  }
  request->attr.wakeup_watermark = request->urgent ? 1 : request->ring_size / 4;
  while (event->n_queues < self->cpus->len) {
    int cpu = g_array_index (self->cpus, int, event->n_queues);
    Queue *queue = &event->queues[event->n_queues++];

    *queue = (Queue){ event, cal_pmu_open (&request->attr, pid, cpu) };
    if (queue->fd < 0)
      return errno;
    if (!cal_pmu_ring_map (&queue->ring, queue->fd, request->ring_size))
      return errno == EPERM || errno == ENOMEM ? ENOBUFS : errno;

    /* Edge-triggered, because an event whose tasks have ended stays ready for ever. */
    if (epoll_ctl (self->epoll, EPOLL_CTL_ADD, queue->fd,
                   &(struct epoll_event){ EPOLLIN | EPOLLET })
        < 0)
      return errno;
  }
  return 0;
}

CalPmuEvent *
cal_pmu_stream_open (CalPmuStream *self, const CalPmuRequest *request, int pid)
{
  CalPmuEvent *event = g_new0 (CalPmuEvent, 1);
  struct perf_event_attr *attr = &event->request.attr;

  event->request = *request;
  event->queues = g_new0 (Queue, self->cpus->len);
  attr->use_clockid = attr->watermark = attr->sample_id_all = TRUE;
  attr->clockid = CLOCK_MONOTONIC;
  attr->sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  attr->read_format = request->ring_size > 0 ? CAL_PMU_FORMAT_LOST : FORMAT_TIMES;
  if (request->ring_size > 0)
    event->request.ring_size = MAX (request->ring_size, (gsize)getpagesize ());

  int failure = open_queues (self, event, pid);
  if (failure == EINVAL && request->ring_size > 0) {
    close_queues (event);
    attr->read_format = 0; /* before Linux 6.0 */
    failure = open_queues (self, event, pid);
  }
  if (failure) {
    event_free (event);
    errno = failure;
    return NULL;
  }
  g_ptr_array_add (self->events, event);
  return event;
}

void
cal_pmu_stream_close (CalPmuStream *self, CalPmuEvent *event)
{
  g_ptr_array_remove (self->events, event);
}

/* Decodes the queue's oldest record, and tells whether it is due. */
static gboolean
load_next (Queue *queue, guint64 cutoff)
{
  const struct perf_event_header *header;

  while ((header = cal_pmu_ring_peek (&queue->ring))) {
    queue->next_size = header->size;
    if (cal_pmu_decode (&queue->event->request.attr, header, &queue->next))
      return queue->next.time <= cutoff;
    queue->event->lost++;
    cal_pmu_ring_consume (&queue->ring, queue->next_size);
  }
  return FALSE;
}

static void
drain_until (CalPmuStream *self, guint64 cutoff)
{
  for (guint i = 0; i < self->events->len; i++) {
    CalPmuEvent *event = self->events->pdata[i];

    if (event->request.ring_size == 0)
      continue;
    for (Queue *queue = event->queues; queue < event->queues + event->n_queues; queue++) {
      cal_pmu_ring_refresh (&queue->ring);
      event->overflows += queue->ring.head - queue->ring.tail + SMALL_RECORDS > queue->ring.size;
      if (load_next (queue, cutoff))
        g_ptr_array_add (self->ready, queue);
    }
  }

  while (self->ready->len > 0) {
    Queue **ready = (Queue **)self->ready->pdata;
    guint first = 0;

    for (guint i = 1; i < self->ready->len; i++)
      if (ready[i]->next.time < ready[first]->next.time)
        first = i;

    Queue *queue = ready[first];
    CalPmuEvent *event = queue->event;

    if (queue->next.type == PERF_RECORD_LOST) {
      event->lost += queue->next.count;
      event->overflows++;
    }
    event->request.handler (&queue->next, event->request.data);
    cal_pmu_ring_consume (&queue->ring, queue->next_size);
    if (!load_next (queue, cutoff))
      g_ptr_array_remove_index_fast (self->ready, first);
  }
}

/* The time is taken before the rings are looked at. What caused a record older than that, such as
 * the mapping that a sample is in, is then in its ring already. */
gint64
cal_pmu_stream_drain (CalPmuStream *self)
{
  gint64 now = cal_pmu_now ();

  drain_until (self, now);
  return now;
}

guint64
cal_pmu_event_overflows (const CalPmuEvent *self)
{
  return self->overflows;
}

void
cal_pmu_event_enable (CalPmuEvent *self, gboolean enabled)
{
  for (guint i = 0; i < self->n_queues; i++)
    ioctl (self->queues[i].fd, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void
cal_pmu_stream_stop (CalPmuStream *self)
{
  for (guint i = self->events->len; i-- > 0;)
    cal_pmu_event_enable (self->events->pdata[i], FALSE);
  drain_until (self, G_MAXUINT64);
}

static Reading
read_queues (const CalPmuEvent *self)
{
  Reading sum = { 0 };

  for (guint i = 0; i < self->n_queues; i++) {
    Reading reading = { 0 };

    if (read (self->queues[i].fd, &reading, sizeof reading) < 0)
      continue;
    sum.count += reading.count;
    sum.lost += reading.lost;
    sum.running += reading.running;
  }
  return sum;
}

guint64
cal_pmu_event_count (const CalPmuEvent *self)
{
  return read_queues (self).count;
}

double
cal_pmu_event_share (const CalPmuEvent *self)
{
  Reading reading = read_queues (self);

  return reading.enabled ? (double)reading.running / reading.enabled : 0;
}

/* A ring reports a loss only with the next record that fits, and there may be none. */
guint64
cal_pmu_event_lost (const CalPmuEvent *self)
{
  guint64 counted = self->request.ring_size > 0 ? read_queues (self).lost : 0;

  return MAX (self->lost, counted);
}
