#include "collect/waits/calls.h"

#include <sched.h>
#include <sys/syscall.h>

#define EPOLL_PWAIT2 441
#define CLONE3 435

/* Waiting for no descriptor is an old way to sleep. */
static CalCallKind
poll_or_sleep (guint64 n_descriptors)
{
  return (guint32)n_descriptors > 0 ? CAL_CALL_POLL : CAL_CALL_SLEEP;
}

/* The calls that arm64 does not have. */
static CalCallKind
old_call_kind (const CalProbeAnswer *answer)
{
  switch (answer->call) {
#ifdef SYS_open
  case SYS_open:
  case SYS_creat:
  case SYS_stat:
  case SYS_lstat:
  case SYS_unlink:
  case SYS_rename:
  case SYS_mkdir:
    return CAL_CALL_PATH;
  case SYS_poll:
    return poll_or_sleep (answer->arguments[1]);
  case SYS_select:
    return poll_or_sleep (answer->arguments[0]);
  case SYS_epoll_wait:
    return CAL_CALL_POLL;
  case SYS_vfork:
    return CAL_CALL_CHILD;
  case SYS_pause:
    return CAL_CALL_SIGNAL;
#endif
  default:
    return CAL_CALL_OTHER;
  }
}

CalCallKind
cal_call_kind (const CalProbeAnswer *answer)
{
  switch (answer->call) {
  case SYS_futex:
    return CAL_CALL_FUTEX;
  case SYS_read:
  case SYS_readv:
  case SYS_pread64:
  case SYS_preadv:
  case SYS_preadv2:
  case SYS_write:
  case SYS_writev:
  case SYS_pwrite64:
  case SYS_pwritev:
  case SYS_pwritev2:
  case SYS_recvfrom:
  case SYS_recvmsg:
  case SYS_recvmmsg:
  case SYS_sendto:
  case SYS_sendmsg:
  case SYS_sendmmsg:
  case SYS_sendfile:
  case SYS_accept:
  case SYS_accept4:
  case SYS_connect:
  case SYS_fsync:
  case SYS_fdatasync:
  case SYS_sync_file_range:
  case SYS_fallocate:
  case SYS_ftruncate:
  case SYS_getdents64:
  case SYS_flock:
  case SYS_fcntl:
  case SYS_ioctl:
  case SYS_vmsplice:
    return CAL_CALL_DESCRIPTOR;
  case SYS_openat:
  case SYS_newfstatat:
  case SYS_statx:
  case SYS_unlinkat:
  case SYS_mkdirat:
  case SYS_renameat2:
    return CAL_CALL_PATH_AT;
  case SYS_ppoll:
    return poll_or_sleep (answer->arguments[1]);
  case SYS_pselect6:
    return poll_or_sleep (answer->arguments[0]);
  case SYS_epoll_pwait:
  case EPOLL_PWAIT2:
    return CAL_CALL_POLL;
  case SYS_nanosleep:
  case SYS_clock_nanosleep:
    return CAL_CALL_SLEEP;
  case SYS_clone:
    return answer->arguments[0] & CLONE_VFORK ? CAL_CALL_CHILD : CAL_CALL_OTHER;
  case CLONE3:
  case SYS_wait4:
  case SYS_waitid:
    return CAL_CALL_CHILD;
  case SYS_rt_sigsuspend:
  case SYS_rt_sigtimedwait:
    return CAL_CALL_SIGNAL;
  case SYS_semop:
  case SYS_semtimedop:
    return CAL_CALL_SEMAPHORE;
  default:
    return old_call_kind (answer);
  }
}
