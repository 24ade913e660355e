/* Communicators, and how their ranks come to one status. */
#include <stdio.h>
#include <stdlib.h>

#include "cuda/runtime/checks.h"
#include "solver/comm/alarm.h"
#include "solver/comm/transport.h"

tv_comm *tvi_comm_hold(tv_comm *comm)
{
    if (comm)
        tvi_hold(&comm->holds);
    return comm;
}

void tv_comm_free(tv_comm *comm)
{
    if (!comm || !tvi_release_last(&comm->holds))
        return;
    tvi_alarm_free(comm);
    if (comm->partials)
        comm->free_partials(comm->partials);
    tvi_nccl_free(comm->nccl);
    comm->control->close(comm);
    free(comm->merge_room);
    free(comm);
}

int tv_comm_rank(const tv_comm *comm)
{
    return comm ? comm->rank : 0;
}

int tv_comm_size(const tv_comm *comm)
{
    return comm ? comm->size : 1;
}

int tv_comm_device(const tv_comm *comm, tv_backend backend)
{
    int devices = 0;
    if (!comm || tv_device_count(backend, &devices) != TV_OK || devices == 0)
        return 0;
    return comm->rank_on_node % devices;
}

int tv_comm_fortran_handle(const tv_comm *comm)
{
    return comm ? comm->fortran_handle : -1;
}

void tvi_failure_note(tvi_failure *failure, tv_status status)
{
    if (failure->status != TV_OK || status == TV_OK)
        return;
    failure->status = status;
    (void)snprintf(failure->message, sizeof failure->message, "%s", tv_last_error());
}

tv_status tvi_failure_take(tvi_failure *failure)
{
    const tv_status status = failure->status;
    failure->status = TV_OK;
    return status == TV_OK ? TV_OK : TVI_FAIL(status, "%s", failure->message);
}

int64_t tvi_failure_word(tv_comm *comm, tv_status *status)
{
    if (comm->deferred.status != TV_OK)
        *status = tvi_failure_take(&comm->deferred);
    TVI_THEN(*status, tvi_alarm_status(comm));
    return *status == TV_OK ? 0 : comm->size - comm->rank;
}

tv_status tvi_share_failure(tv_comm *comm, tv_status status, int64_t failure_word)
{
    if (failure_word == 0)
        return TV_OK;
    tvi_failure failure = {TV_OK};
    if (comm->alarm.transport)
        TVI_TRY(tvi_alarm_settle(comm, &status, &failure_word));
    tvi_failure_note(&failure, status);
    TVI_TRY(
        comm->control->broadcast(comm, comm->size - (int)failure_word, sizeof failure, &failure));
    return tvi_failure_take(&failure);
}

tv_status tv_comm_agree(tv_comm *comm, tv_status status)
{
    return tvi_comm_check_all_same(comm, status, __func__, 0, NULL);
}

tv_status tv_comm_defer_failures(tv_comm *comm, bool defer)
{
    TVI_TRY(tvi_comm_check_same(comm, TV_OK, __func__, "defer", defer));
    if (!tvi_is_single_rank(comm))
        comm->defers = defer;
    return TV_OK;
}

bool tvi_comm_defers(const tv_comm *comm)
{
    return comm && comm->defers;
}

void tvi_comm_defer(tv_comm *comm, tv_status status, int64_t columns)
{
    tvi_failure_note(&comm->deferred, status);
    comm->deferred_columns = comm->deferred_columns * 1000003U + (uint32_t)columns + 1;
}

uint32_t tvi_take_deferred_columns(tv_comm *comm)
{
    const uint32_t hash = comm->deferred_columns;
    comm->deferred_columns = 0;
    return hash;
}

tv_status tvi_refuse_deferred_columns(void)
{
    return TVI_REFUSE("since the ranks last agreed, a product or an exchange has had different "
                      "numbers of columns on them");
}

/* The largest complement of a value gives its smallest. */
tv_status tvi_comm_check_all_same(tv_comm *comm, tv_status status, const char *call, int count,
                                  const tvi_named_value *values)
{
    if (tvi_is_single_rank(comm))
        return status;
    enum { FAILURE, DEFERRED, DEFERRED_COMPLEMENT, FIRST_VALUE };
    int64_t words[FIRST_VALUE + 2 * TVI_MAX_COMPARED] = {0};
    int64_t *largest = words + FIRST_VALUE, *complements = largest + count;
    words[FAILURE] = tvi_failure_word(comm, &status);
    words[DEFERRED] = tvi_take_deferred_columns(comm);
    words[DEFERRED_COMPLEMENT] = ~words[DEFERRED];
    for (int k = 0; k < count; ++k) {
        largest[k] = values[k].value;
        complements[k] = ~values[k].value;
    }
    TVI_TRY(comm->control->combine(comm, TVI_MAX_INT64, FIRST_VALUE + 2 * count, words));
    TVI_TRY(tvi_share_failure(comm, status, words[FAILURE]));
    if (words[DEFERRED] != ~words[DEFERRED_COMPLEMENT])
        return tvi_refuse_deferred_columns();
    for (int k = 0; k < count; ++k) {
        const int64_t smallest = ~complements[k];
        if (smallest != largest[k])
            return TVI_REFUSE("%s: %s must be the same on all ranks, but ranges from %" PRId64
                              " to %" PRId64,
                              call, values[k].name, smallest, largest[k]);
    }
    return TV_OK;
}

tv_status tvi_comm_check_same(tv_comm *comm, tv_status status, const char *call, const char *name,
                              int64_t value)
{
    return tvi_comm_check_all_same(comm, status, call, 1, &(tvi_named_value){name, value});
}

static tv_status combine(tv_comm *comm, tv_status status, tvi_combination how, int count,
                         int64_t *values)
{
    TVI_TRY(tv_comm_agree(comm, status));
    return tvi_is_single_rank(comm) ? TV_OK : comm->control->combine(comm, how, count, values);
}

tv_status tvi_comm_sum(tv_comm *comm, tv_status status, int count, int64_t *values)
{
    return combine(comm, status, TVI_SUM_INT64, count, values);
}

tv_status tvi_comm_max(tv_comm *comm, tv_status status, int count, int64_t *values)
{
    return combine(comm, status, TVI_MAX_INT64, count, values);
}
