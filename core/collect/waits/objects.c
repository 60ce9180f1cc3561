#include "collect/waits/objects.h"

#include "collect/system-call-names.h"
#include "collect/waits/calls.h"
#include "collect/waits/primitives.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/stat.h>

/* Beyond this many of a kind, the rest are one object. */
#define MOST_OF_A_KIND 1000

/* How far from the system call a C library's locking function can be. */
#define MOST_LIBRARY_FRAMES 5

#define LOCK_PI2 13
#define CONTENDED 2 /* the value of a locked mutex that has waiters */

#ifdef __GLIBC__
#define CONDITION_FUTEX offsetof (pthread_cond_t, __data.__g_signals)
#else
#define CONDITION_FUTEX 0
#endif
#define RWLOCK_FUTEX 8

struct CalWaitObjects {
  CalRecording *recording;
  GPtrArray *primitives; /* of each module, once it has been asked for */
  GHashTable *by_name[CAL_FIRST_DATA_KIND];
  CalIndexMap by_address[CAL_FIRST_DATA_KIND];
};

CalWaitObjects *
cal_wait_objects_new (CalRecording *recording)
{
  CalWaitObjects *self = g_new0 (CalWaitObjects, 1);

  self->recording = recording;
  self->primitives = g_ptr_array_new_with_free_func ((GDestroyNotify)cal_primitives_free);
  for (guint kind = 0; kind < CAL_FIRST_DATA_KIND; kind++)
    self->by_name[kind] = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return self;
}

void
cal_wait_objects_free (CalWaitObjects *self)
{
  for (guint kind = 0; kind < CAL_FIRST_DATA_KIND; kind++) {
    g_hash_table_unref (self->by_name[kind]);
    cal_index_map_clear (&self->by_address[kind]);
  }
  g_ptr_array_unref (self->primitives);
  g_free (self);
}

#define THE_REST "[others]"

/* NAME may be NULL. */
static CalId
find_named (CalWaitObjects *self, CalObjectKind kind, const char *name)
{
  GHashTable *known = self->by_name[kind];
  gpointer id;

  if (g_hash_table_lookup_extended (known, name ? name : "", NULL, &id))
    return GPOINTER_TO_UINT (id);
  if (name && g_hash_table_size (known) >= MOST_OF_A_KIND && !g_str_equal (name, THE_REST))
    return find_named (self, kind, THE_REST);

  CalId fresh = cal_run_add_object (self->recording->run, kind, name);
  g_hash_table_insert (known, g_strdup (name ? name : ""), GUINT_TO_POINTER (fresh));
  return fresh;
}

CalId
cal_wait_objects_unknown (CalWaitObjects *self)
{
  return find_named (self, CAL_OBJECT_UNKNOWN, NULL);
}

static CalId
process_of (const CalWaitObjects *self, CalTask task)
{
  return CAL_AT (self->recording->run->threads, CalThread, task.thread)->process;
}

static const char *
process_name (const CalWaitObjects *self, CalTask task)
{
  return CAL_AT (self->recording->run->processes, CalProcess, process_of (self, task))->name;
}

/* A global variable is one object in all the processes that have it. The futex is INSET bytes into
 * its primitive, and is surely inside the variable even if that is wrong. */
static CalId
find_at_address (CalWaitObjects *self, CalObjectKind kind, CalTask task, guint64 futex, guint inset)
{
  CalIndexMap *known = &self->by_address[kind];
  CalFrame place;
  gboolean is_global = task.space && cal_address_space_find_data (task.space, futex, &place);
  guint64 address = is_global ? place.address : futex;
  guint32 owner = is_global ? place.module * 2 + 1 : process_of (self, task) * 2;
  CalId id = cal_index_map_find (known, address, owner);

  if (id != CAL_NONE)
    return id;
  if (known->used >= (gsize)MOST_OF_A_KIND * (is_global ? 2 : 1))
    return find_named (self, kind, THE_REST);

  g_autofree char *name = g_strdup_printf ("0x%" G_GINT64_MODIFIER "x", futex - inset);
  id = cal_run_add_object (self->recording->run, kind, name);
  if (is_global)
    cal_globals_name_object (self->recording->globals, id, place, inset);
  return cal_index_map_intern (known, address, owner, id);
}

static const CalPrimitives *
primitives_of (CalWaitObjects *self, CalId module)
{
  if (module >= self->primitives->len)
    g_ptr_array_set_size (self->primitives, module + 1);
  if (!self->primitives->pdata[module])
    self->primitives->pdata[module]
        = cal_primitives_new (cal_images_origin (self->recording->images, module).fd);
  return self->primitives->pdata[module];
}

static const CalFrame *
frame_of (const CalRun *run, CalId node)
{
  return CAL_AT (run->frames, CalFrame, CAL_AT (run->nodes, CalNode, node)->frame);
}

static CalObjectKind
kind_by_stack (const CalRun *run, const CalPrimitives *primitives, CalId node)
{
  CalId module = frame_of (run, node)->module;
  CalObjectKind kind = CAL_OBJECT_UNKNOWN;

  for (guint depth = 0; depth < MOST_LIBRARY_FRAMES && kind == CAL_OBJECT_UNKNOWN
                        && node != CAL_NONE && frame_of (run, node)->module == module;
       depth++) {
    kind = cal_primitives_find (primitives, frame_of (run, node)->address);
    node = CAL_AT (run->nodes, CalNode, node)->parent;
  }
  return kind;
}

int
cal_lock_holder (CalObjectKind kind, const CalProbeAnswer *answer)
{
  if (cal_call_kind (answer) != CAL_CALL_FUTEX)
    return 0;
  return kind == CAL_OBJECT_MUTEX    ? answer->futex[2]
         : kind == CAL_OBJECT_RWLOCK ? answer->futex[4]
                                     : 0;
}

/* The thread of the run that has this number now, or NULL. */
static const CalThread *
find_thread (const CalWaitObjects *self, int tid)
{
  CalId id = cal_tracker_find_thread (self->recording->tracker, tid);

  return id == CAL_NONE ? NULL : CAL_AT (self->recording->run->threads, CalThread, id);
}

static CalObjectKind
futex_kind (CalWaitObjects *self, const CalProbeAnswer *answer, CalId stack)
{
  const CalRun *run = self->recording->run;
  const CalPrimitives *primitives = primitives_of (self, frame_of (run, stack)->module);
  CalObjectKind kind = kind_by_stack (run, primitives, stack);
  int operation = answer->arguments[1] & FUTEX_CMD_MASK;
  guint32 expected = answer->arguments[2];

  if (operation == FUTEX_LOCK_PI || operation == LOCK_PI2)
    return CAL_OBJECT_MUTEX;

  /* A thread that a condition variable has woken goes on to wait for the mutex. The library's own
   * locks, as of malloc() and stdio, wait in the same way. */
  if (operation == FUTEX_WAIT && expected == CONTENDED
      && (kind == CAL_OBJECT_CONDITION || kind == CAL_OBJECT_UNKNOWN)
      && (cal_primitives_exist (primitives)
          || find_thread (self, cal_lock_holder (CAL_OBJECT_MUTEX, answer))))
    return CAL_OBJECT_MUTEX;
  return kind == CAL_OBJECT_UNKNOWN ? CAL_OBJECT_FUTEX : kind;
}

static CalId
find_futex (CalWaitObjects *self, CalTask task, const CalProbeAnswer *answer, CalId stack)
{
  CalObjectKind kind = futex_kind (self, answer, stack);
  guint64 address = answer->arguments[0], pair = address & ~(guint64)7;
  const CalThread *joined;

  switch (kind) {
  case CAL_OBJECT_JOIN:
    joined = find_thread (self, (int)answer->arguments[2]);
    return find_named (self, kind, joined ? joined->name : NULL);
  case CAL_OBJECT_CONDITION:
    return find_at_address (self, kind, task, pair, CONDITION_FUTEX);
  case CAL_OBJECT_RWLOCK:
    return find_at_address (self, kind, task, pair, RWLOCK_FUTEX);
  case CAL_OBJECT_BARRIER:
    return find_at_address (self, kind, task, address, sizeof (guint32));
  default:
    return find_at_address (self, kind, task, address, 0);
  }
}

static CalId
find_call (CalWaitObjects *self, const CalProbeAnswer *answer)
{
  g_autofree char *name = cal_system_call_name (answer->call);

  return find_named (self, CAL_OBJECT_SYSTEM_CALL, name);
}

#define ANONYMOUS "anon_inode:"

/* What has no path is named by its descriptor, which is the same from run to run. */
static CalId
find_file (CalWaitObjects *self, CalTask task, const CalProbeAnswer *answer)
{
  const char *path = answer->path;

  if (!path)
    return find_call (self, answer);

  g_autofree char *descriptor
      = g_strdup_printf ("%s fd %d", process_name (self, task), (int)answer->arguments[0]);

  if (S_ISSOCK (answer->mode))
    return find_named (self, CAL_OBJECT_SOCKET, answer->peer ? answer->peer : descriptor);
  if (S_ISFIFO (answer->mode))
    return find_named (self, CAL_OBJECT_PIPE, path[0] == '/' ? path : descriptor);
  if (g_str_equal (path, ANONYMOUS "[timerfd]"))
    return find_named (self, CAL_OBJECT_SLEEP, NULL);
  if (g_str_equal (path, ANONYMOUS "[signalfd]"))
    return find_named (self, CAL_OBJECT_SIGNAL, NULL);
  return find_named (self, CAL_OBJECT_FILE,
                     path + (g_str_has_prefix (path, ANONYMOUS) ? strlen (ANONYMOUS) : 0));
}

CalId
cal_wait_objects_find (CalWaitObjects *self, CalTask task, const CalProbeAnswer *answer,
                       CalId stack)
{
  if (answer->call == CAL_NO_CALL)
    return find_named (self, CAL_OBJECT_KERNEL, answer->is_stopped ? "stopped" : "page fault");

  switch (cal_call_kind (answer)) {
  case CAL_CALL_FUTEX:
    return find_futex (self, task, answer, stack);
  case CAL_CALL_DESCRIPTOR:
  case CAL_CALL_PATH:
  case CAL_CALL_PATH_AT:
    return find_file (self, task, answer);
  case CAL_CALL_POLL:
    return find_named (self, CAL_OBJECT_POLL_SET, process_name (self, task));
  case CAL_CALL_SLEEP:
    return find_named (self, CAL_OBJECT_SLEEP, NULL);
  case CAL_CALL_CHILD:
    return find_named (self, CAL_OBJECT_CHILD, NULL);
  case CAL_CALL_SIGNAL:
    return find_named (self, CAL_OBJECT_SIGNAL, NULL);
  case CAL_CALL_SEMAPHORE: {
    g_autofree char *name = g_strdup_printf ("System V %d", (int)answer->arguments[0]);

    return find_named (self, CAL_OBJECT_SEMAPHORE, name);
  }
  default:
    return find_call (self, answer);
  }
}
