#include "solver/comm/alarm.h"

#include <stdlib.h>

#include "solver/comm/transport.h"

typedef struct tvi_watched {
    struct tvi_watched *next;
    tv_context *context; /* held */
    tvk_watch watch;
} tvi_watched;

static bool is_broken(const tv_comm *comm)
{
    return comm->alarm.failure.status != TV_OK;
}

tv_status tvi_alarm_status(const tv_comm *comm)
{
    const tvi_failure *failure = &comm->alarm.failure;
    return is_broken(comm) ? TVI_FAIL(failure->status, "%s", failure->message) : TV_OK;
}

static void break_down(tv_comm *comm, tv_status status)
{
    if (is_broken(comm))
        return;
    tvi_failure_note(&comm->alarm.failure, status);
    if (comm->alarm.transport->abort)
        comm->alarm.transport->abort(comm);
}

#define LOST_RANK "rank %d can send no more, which has broken the communicator"

static tv_status listen_for_alarm(tv_comm *comm)
{
    int rank = -1;
    TVI_TRY(comm->control->hear_alarm(comm, &rank));
    if (rank < 0)
        return TV_OK;
    ++comm->alarm.heard;
    break_down(comm, TVI_FAIL(TV_ERROR_DEVICE, LOST_RANK, rank));
    return TV_OK;
}

/* It listens first, since this failure may only be the effect of another rank's abort. */
void tvi_alarm_raise(tv_comm *comm, tv_status status)
{
    tvi_failure cause = {TV_OK};
    tvi_failure_note(&cause, status);
    (void)listen_for_alarm(comm);
    if (is_broken(comm))
        return;
    comm->alarm.has_raised = true;
    (void)comm->control->send_alarm(comm); /* if MPI fails too, nobody can be told */
    break_down(comm, TVI_FAIL(status, LOST_RANK ": %s", comm->rank, cause.message));
}

static void look(void *owner, tv_status device_status)
{
    tv_comm *comm = owner;
    const tvi_transport *transport = comm->alarm.transport;
    if (!transport || is_broken(comm))
        return;
    tv_status status = device_status == TV_ERROR_DEVICE ? device_status : TV_OK;
    if (transport->check)
        TVI_THEN(status, transport->check(comm));
    if (status != TV_OK)
        tvi_alarm_raise(comm, status);
    else
        (void)listen_for_alarm(comm);
}

static tv_status status_of_owner(const void *owner)
{
    return tvi_alarm_status(owner);
}

void tvi_alarm_look(tv_comm *comm)
{
    for (const tvi_watched *watched = comm->alarm.watched; watched; watched = watched->next)
        watched->context->backend->exchange->look(watched->context->device);
}

static void unwatch(tvi_watched **link)
{
    tvi_watched *watched = *link;
    tv_context *context = watched->context;
    *link = watched->next;
    context->backend->exchange->unwatch(context->device, &watched->watch);
    tv_context_free(context);
    free(watched);
}

/* It also lets go of the contexts that nobody else holds any more. */
tv_status tvi_alarm_watch(tv_comm *comm, tv_context *context)
{
    tvi_watched **link = &comm->alarm.watched;
    while (*link) {
        if ((*link)->context == context)
            return TV_OK;
        if (tvi_is_only_hold(&(*link)->context->holds))
            unwatch(link);
        else
            link = &(*link)->next;
    }
    tvi_watched *added = tvi_allocate(1, sizeof *added);
    if (!added)
        return TV_ERROR_MEMORY;
    added->watch = (tvk_watch){.owner = comm, .look = look, .status = status_of_owner};
    const tv_status status = context->backend->exchange->watch(context->device, &added->watch);
    if (status != TV_OK) {
        free(added);
        return status;
    }
    added->context = tvi_context_hold(context);
    *link = added;
    return TV_OK;
}

void tvi_alarm_free(tv_comm *comm)
{
    while (comm->alarm.watched)
        unwatch(&comm->alarm.watched);
}

tv_status tvi_alarm_settle(tv_comm *comm, tv_status *status, int64_t *failure_word)
{
    const bool has_raised = comm->alarm.has_raised;
    int64_t raisers = has_raised;
    TVI_TRY(comm->control->combine(comm, TVI_SUM_INT64, 1, &raisers));
    if (raisers == 0)
        return TV_OK;
    while (comm->alarm.heard < raisers - has_raised)
        TVI_TRY(listen_for_alarm(comm));
    *failure_word = has_raised ? comm->size - comm->rank : 0;
    TVI_TRY(comm->control->combine(comm, TVI_MAX_INT64, 1, failure_word));
    *status = tvi_alarm_status(comm);
    return TV_OK;
}
