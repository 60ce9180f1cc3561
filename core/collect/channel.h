#pragma once

#include "model/types.h"

/* What the window and the collector that it started say to each other over a stream socket, a line
 * of text for each message. Losing the socket is the same as STOP. */

typedef enum {
  CAL_MESSAGE_STARTED,   /* from the collector: run_id and pid */
  CAL_MESSAGE_PROGRESS,  /* elapsed, samples and lost, several times a second */
  CAL_MESSAGE_FINISHING, /* measuring has ended; the rest is being stored */
  CAL_MESSAGE_FINISHED,  /* run_id, with the project's path as text; pid if it still runs */
  CAL_MESSAGE_FAILED,    /* text says why */
  CAL_MESSAGE_STOP,      /* to the collector: finish the run, and leave the program running */
  CAL_MESSAGE_KILL,      /* end the program and what it started, and finish the run */
  CAL_MESSAGE_DOWNLOAD,  /* from fetch-symbols: done bytes of size, or of 0, for the module in text
                          */

  CAL_MESSAGE_PAUSE,  /* to the collector, to stop measuring for now; from it, to say so */
  CAL_MESSAGE_RESUME, /* likewise; one of the two follows STARTED if the run can pause */

  /* These go only over a link; see link.h. */
  CAL_MESSAGE_RUN = 100, /* text: the arguments for caliper, as a GVariant; answered by READY */
  CAL_MESSAGE_READY,     /* text: what to pass to a second session, which then runs them */
  CAL_MESSAGE_CLOSED,    /* that session's collector has hung up */
  CAL_MESSAGE_FETCH,     /* text: a project, or nothing for all; answered by FILEs and an END */
  CAL_MESSAGE_FILE,      /* text: its path; size bytes follow */
  CAL_MESSAGE_STORED,    /* the files that were sent may go; answered by END */
  CAL_MESSAGE_DESCRIBE,  /* answered by END with the machine's capabilities as text */
  CAL_MESSAGE_END,
} CalMessageType;

/* Fields that a message does not use are 0. */
typedef struct {
  CalMessageType type;
  gint64 run_id, pid;
  gint64 elapsed, samples, lost;
  gint64 done, size;
  char *text; /* owned by a parsed message */
} CalMessage;

void cal_message_clear (CalMessage *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CalMessage, cal_message_clear)

/* With its newline. */
char *cal_message_format (const CalMessage *message);

/* Never blocks and raises no signal. FALSE if the message could not be sent. */
gboolean cal_message_send (int socket, const CalMessage *message);

/* LINE is without its newline. Fails on a message from another version of the protocol. */
gboolean cal_message_parse (const char *line, CalMessage *message, GError **error);
