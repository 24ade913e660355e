/* The alarm, for a rank that can no longer send its messages in queue order, as when its GPU has
 * died. It cannot carry its status to the next agreement as usual, since the others would never get
 * there. So it sends each of them a message by MPI, for which they listen whenever they wait, and
 * all abort the transport. No rank is ever given up for being slow.
 *
 * From then on the communicator is broken: all its collective calls fail, alike on all ranks. */
#ifndef SOLVER_COMM_ALARM_H
#define SOLVER_COMM_ALARM_H

#include "solver/comm/control.h"

/* Makes the context's waits listen for the alarm, and its device's death raise it. Local. */
tv_status tvi_alarm_watch(tv_comm *comm, tv_context *context);

/* Waits for the messages of all those contexts, and lets them go. */
void tvi_alarm_free(tv_comm *comm);

/* Raises the alarm if one of their devices has died, and listens for it. */
void tvi_alarm_look(tv_comm *comm);

/* Raises it for that failure, whose message is the present one. */
void tvi_alarm_raise(tv_comm *comm, tv_status status);

/* TV_OK unless this rank knows that the communicator is broken. */
tv_status tvi_alarm_status(const tv_comm *comm);

/* For ranks that have found a failure among them. If any has raised the alarm, all hear it now, and
 * the failure word and status become those of the lowest that did. Collective. */
tv_status tvi_alarm_settle(tv_comm *comm, tv_status *status, int64_t *failure_word);

#endif
