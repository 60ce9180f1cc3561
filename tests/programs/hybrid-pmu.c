/* Preloaded into caliper, it plays a hybrid processor with one CPU of each kind, whose PMUs are
 * described in the folder $FAKE_PMUS. Every hardware event counts nanoseconds, but one that is
 * asked for data addresses counts page faults. */

#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DEVICES "/sys/bus/event_source/devices"

/* A PMU's type is this plus the number of its CPU. */
#define FIRST_TYPE 1000

static const char *
redirect (const char *path, char *room)
{
  if (strncmp (path, DEVICES, strlen (DEVICES)) != 0)
    return path;
  snprintf (room, PATH_MAX, "%s%s", getenv ("FAKE_PMUS"), path + strlen (DEVICES));
  return room;
}

DIR *
opendir (const char *path)
{
  char room[PATH_MAX];

  return ((__typeof__ (opendir) *)dlsym (RTLD_NEXT, "opendir")) (redirect (path, room));
}

int
open64 (const char *path, int flags, ...)
{
  char room[PATH_MAX];
  va_list rest;

  va_start (rest, flags);
  int mode = va_arg (rest, int);
  va_end (rest);
  return openat (AT_FDCWD, redirect (path, room), flags, mode);
}

long
syscall (long number, ...)
{
  __typeof__ (syscall) *real = dlsym (RTLD_NEXT, "syscall");
  long a[6];
  va_list rest;

  va_start (rest, number);
  for (int i = 0; i < 6; i++)
    a[i] = va_arg (rest, long);
  va_end (rest);
  if (number != SYS_perf_event_open || !a[0]
      || ((struct perf_event_attr *)a[0])->type == PERF_TYPE_SOFTWARE)
    return real (number, a[0], a[1], a[2], a[3], a[4], a[5]);

  struct perf_event_attr attr = *(struct perf_event_attr *)a[0];
  long type = attr.type >= FIRST_TYPE ? attr.type : attr.config >> 32;
  int cpu = type ? type - FIRST_TYPE : -1;

  if (cpu >= 0 && (int)a[2] >= 0 && (int)a[2] != cpu) {
    errno = ENOENT;
    return -1;
  }
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config
      = attr.sample_type & PERF_SAMPLE_ADDR ? PERF_COUNT_SW_PAGE_FAULTS : PERF_COUNT_SW_TASK_CLOCK;
  return real (number, &attr, a[1], cpu >= 0 ? cpu : a[2], a[3], a[4]);
}
