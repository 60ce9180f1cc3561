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
  int fd, cpu;
  CalPmuRing ring;
  CalPmuRecord next;
  gsize next_size;
} Queue;

/* The event on a task, and on one CPU if it has rings. */
typedef struct {
  int tid, fd;
} Tap;

struct CalPmuEvent {
  CalPmuRequest request;
  Queue *queues;
  guint n_queues;
  GArray *taps;
  guint64 lost; /* as far as records have told */
  guint64 overflows;
  gboolean is_on, is_held; /* it runs if it is on and not held */
};

struct CalPmuStream {
  int epoll;
  GArray *cpus;
  GPtrArray *events;
  gboolean is_paused;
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
close_taps (CalPmuEvent *self)
{
  for (guint i = 0; i < self->taps->len; i++)
    close (g_array_index (self->taps, Tap, i).fd);
  g_array_set_size (self->taps, 0);
}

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

  close_taps (self);
  close_queues (self);
  g_array_unref (self->taps);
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

/* The rings belong to events on this process that never run, so they outlive any task. Returns 0 or
 * an errno. */
static int
open_queues (CalPmuStream *self, CalPmuEvent *event)
{
  CalPmuRequest *request = &event->request;
  const CalPmuEvent *leader = request->leader;
  const GArray *cpus = request->cpus ? request->cpus : self->cpus;
  gboolean has_rings = request->ring_size > 0;
  guint n_queues = leader ? leader->n_queues : has_rings ? MIN (cpus->len, self->cpus->len) : 1;

  request->attr.wakeup_watermark = request->urgent ? 1 : request->ring_size / 4;

  struct perf_event_attr idle = request->attr;
  idle.inherit = idle.enable_on_exec = FALSE;
  idle.disabled = TRUE;
  if (request->stands_in_for)
    return 0;
  for (guint i = 0; i < n_queues; i++) {
    int cpu = leader ? leader->queues[i].cpu : has_rings ? g_array_index (cpus, int, i) : -1;
    Queue *queue = &event->queues[event->n_queues++];

    *queue
        = (Queue){ event, cal_pmu_open_in_group (&idle, 0, cpu, leader ? leader->queues[i].fd : -1),
                   cpu };
    if (queue->fd < 0)
      return errno;
    if (has_rings && !cal_pmu_ring_map (&queue->ring, queue->fd, request->ring_size))
      return errno == EPERM || errno == ENOMEM ? ENOBUFS : errno;
    if (has_rings
        && epoll_ctl (self->epoll, EPOLL_CTL_ADD, queue->fd,
                      &(struct epoll_event){ EPOLLIN | EPOLLET })
               < 0)
      return errno;
  }
  return 0;
}

static int
open_taps (CalPmuEvent *event, const struct perf_event_attr *attr, int tid, int highest_descriptor)
{
  const CalPmuEvent *owner = event->request.stands_in_for ? event->request.stands_in_for : event;
  const CalPmuEvent *leader = event->request.leader;
  gboolean has_rings = owner->request.ring_size > 0;

  for (guint i = 0; i < owner->n_queues; i++) {
    /* The leader's newest taps are this task's. */
    int group = leader
                    ? g_array_index (leader->taps, Tap, leader->taps->len - leader->n_queues + i).fd
                    : -1;
    Tap tap = { tid, cal_pmu_open_in_group (attr, tid, owner->queues[i].cpu, group) };

    if (tap.fd < 0)
      return errno;
    g_array_append_val (event->taps, tap);
    if (tap.fd > highest_descriptor)
      return EMFILE;
    if (has_rings && ioctl (tap.fd, PERF_EVENT_IOC_SET_OUTPUT, owner->queues[i].fd) < 0)
      return errno;
  }
  return 0;
}

void
cal_pmu_event_unfollow (CalPmuEvent *self, int tid)
{
  for (guint i = self->taps->len; i-- > 0;)
    if (g_array_index (self->taps, Tap, i).tid == tid) {
      close (g_array_index (self->taps, Tap, i).fd);
      g_array_remove_index (self->taps, i);
    }
}

int
cal_pmu_event_follow (CalPmuEvent *self, int tid)
{
  struct perf_event_attr attr = self->request.attr;

  attr.disabled = attr.enable_on_exec = FALSE;

  int failure = open_taps (self, &attr, tid, G_MAXINT);
  if (failure)
    cal_pmu_event_unfollow (self, tid);
  return failure;
}

int
cal_pmu_stream_follow (CalPmuStream *self, int tid, int highest_descriptor)
{
  int failure = 0;

  for (guint i = 0; i < self->events->len && !failure; i++) {
    CalPmuEvent *event = self->events->pdata[i];

    failure = open_taps (event, &event->request.attr, tid, highest_descriptor);
  }
  for (guint i = 0; i < self->events->len && failure; i++)
    cal_pmu_event_unfollow (self->events->pdata[i], tid);
  return failure;
}

/* For an event with rings. A member of a group has the same CPUs as its leader. */
static int
open_cpu_taps (CalPmuEvent *event, const GArray *cpus, int cgroup)
{
  const CalPmuEvent *leader = event->request.leader;

  for (const Queue *queue = event->queues; queue < event->queues + event->n_queues; queue++) {
    if (!event->request.attr.task && !cal_pmu_list_has (cpus, queue->cpu))
      continue;

    int group = leader ? g_array_index (leader->taps, Tap, event->taps->len).fd : -1;
    Tap tap = { -1, cal_pmu_open_on_cpu (&event->request.attr, queue->cpu, cgroup, group) };

    if (tap.fd < 0)
      return errno;
    g_array_append_val (event->taps, tap);
    if (ioctl (tap.fd, PERF_EVENT_IOC_SET_OUTPUT, queue->fd) < 0)
      return errno;
  }
  return 0;
}

int
cal_pmu_stream_follow_cpus (CalPmuStream *self, const GArray *cpus, int cgroup)
{
  int failure = 0;

  for (guint i = 0; i < self->events->len && !failure; i++)
    failure = open_cpu_taps (self->events->pdata[i], cpus, cgroup);
  return failure;
}

static gboolean
can_be_held (const CalPmuEvent *event)
{
  const struct perf_event_attr *attr = &event->request.attr;

  /* A member of a group stops with its leader. */
  return !event->request.leader && !attr->task && !attr->context_switch
         && attr->type != PERF_TYPE_TRACEPOINT;
}

void
cal_pmu_stream_unfollow_all (CalPmuStream *self)
{
  for (guint i = 0; i < self->events->len; i++)
    close_taps (self->events->pdata[i]);
}

CalPmuEvent *
cal_pmu_stream_open (CalPmuStream *self, const CalPmuRequest *request)
{
  CalPmuEvent *event = g_new0 (CalPmuEvent, 1);
  struct perf_event_attr *attr = &event->request.attr;

  event->request = *request;
  event->queues = g_new0 (Queue, self->cpus->len);
  event->taps = g_array_new (FALSE, FALSE, sizeof (Tap));
  attr->use_clockid = attr->watermark = attr->sample_id_all = TRUE;
  attr->inherit = !request->stays;
  attr->enable_on_exec &= !request->stands_in_for;
  event->is_on = attr->enable_on_exec;
  event->is_held = self->is_paused && can_be_held (event);
  attr->enable_on_exec &= !event->is_held;
  attr->clockid = CLOCK_MONOTONIC;
  attr->sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  attr->read_format = request->ring_size > 0 ? CAL_PMU_FORMAT_LOST : FORMAT_TIMES;
  if (request->stands_in_for)
    attr->read_format = request->stands_in_for->request.attr.read_format;
  if (attr->sample_type & PERF_SAMPLE_READ)
    attr->read_format = PERF_FORMAT_GROUP;
  if (request->leader)
    attr->disabled = attr->enable_on_exec = FALSE;
  if (request->ring_size > 0)
    event->request.ring_size = MAX (request->ring_size, (gsize)getpagesize ());

  int failure = open_queues (self, event);
  if (failure == EINVAL && attr->read_format == CAL_PMU_FORMAT_LOST) {
    close_queues (event);
    attr->read_format = 0; /* before Linux 6.0 */
    failure = open_queues (self, event);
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
  self->is_on = enabled;
  for (guint i = 0; i < self->taps->len; i++)
    ioctl (g_array_index (self->taps, Tap, i).fd,
           enabled && !self->is_held ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void
cal_pmu_stream_pause (CalPmuStream *self, gboolean paused)
{
  self->is_paused = paused;

  /* A task that starts during the first round can inherit the old state. */
  for (guint round = 0; round < 2; round++)
    for (guint i = 0; i < self->events->len; i++) {
      CalPmuEvent *event = self->events->pdata[i];

      event->is_held = paused && can_be_held (event);
      if (can_be_held (event))
        cal_pmu_event_enable (event, event->is_on);
    }
}

void
cal_pmu_stream_start (CalPmuStream *self)
{
  for (guint i = 0; i < self->events->len; i++)
    if (!((CalPmuEvent *)self->events->pdata[i])->request.stands_in_for)
      cal_pmu_event_enable (self->events->pdata[i], TRUE);
}

void
cal_pmu_stream_stop (CalPmuStream *self)
{
  for (guint i = self->events->len; i-- > 0;)
    cal_pmu_event_enable (self->events->pdata[i], FALSE);
  drain_until (self, G_MAXUINT64);
}

static Reading
read_taps (const CalPmuEvent *self)
{
  Reading sum = { 0 };

  for (guint i = 0; i < self->taps->len && self->request.attr.read_format != PERF_FORMAT_GROUP;
       i++) {
    Reading reading = { 0 };

    if (read (g_array_index (self->taps, Tap, i).fd, &reading, sizeof reading) < 0)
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
  return read_taps (self).count;
}

void
cal_pmu_event_read_tasks (const CalPmuEvent *self, CalPmuHandler handler, gpointer data)
{
  for (guint i = 0; i < self->taps->len; i++) {
    const Tap *tap = &g_array_index (self->taps, Tap, i);
    Reading reading;

    if (read (tap->fd, &reading, sizeof reading) > 0)
      handler (&(CalPmuRecord){ PERF_RECORD_READ, .tid = tap->tid, .count = reading.count }, data);
  }
}

CalPmuReading
cal_pmu_event_read (const CalPmuEvent *self)
{
  Reading reading = read_taps (self);

  return (CalPmuReading){ reading.count, reading.enabled, reading.running };
}

/* A ring reports a loss only with the next record that fits, and there may be none. */
guint64
cal_pmu_event_lost (const CalPmuEvent *self)
{
  guint64 counted = self->request.ring_size > 0 ? read_taps (self).lost : 0;

  return MAX (self->lost, counted);
}
