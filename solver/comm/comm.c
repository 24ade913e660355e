/* Communicators, and how their ranks come to one status. */
#include <stdio.h>
#include <stdlib.h>

#include "cuda/runtime/checks.h"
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
    comm->transport->close(comm);
    free(comm->slots);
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

tv_status tvi_share_failure(tv_comm *comm, tv_status status, int64_t failure_word)
{
    if (failure_word == 0)
        return TV_OK;
    struct {
        tv_status status;
        char message[TVI_MESSAGE_BYTES];
    } failure = {status, ""};
    (void)snprintf(failure.message, sizeof failure.message, "%s", tv_last_error());
    TVI_TRY(
        comm->transport->broadcast(comm, comm->size - (int)failure_word, sizeof failure, &failure));
    return TVI_FAIL(failure.status, "%s", failure.message);
}

tv_status tv_comm_agree(tv_comm *comm, tv_status status)
{
    if (tvi_is_single_rank(comm))
        return status;
    int64_t word = tvi_failure_word(comm, status);
    TVI_TRY(comm->transport->combine(comm, TVI_MAX_INT64, 1, &word));
    return tvi_share_failure(comm, status, word);
}

tv_status tvi_comm_check_all_same(tv_comm *comm, tv_status status, const char *call, int count,
                                  const tvi_named_value *values)
{
    if (tvi_is_single_rank(comm))
        return status;
    int64_t words[1 + 2 * TVI_MAX_COMPARED] = {tvi_failure_word(comm, status)};
    for (int k = 0; k < count; ++k) {
        words[1 + k] = values[k].value;
        words[1 + count + k] = ~values[k].value;
    }
    TVI_TRY(comm->transport->combine(comm, TVI_MAX_INT64, 1 + 2 * count, words));
    TVI_TRY(tvi_share_failure(comm, status, words[0]));
    for (int k = 0; k < count; ++k) {
        const int64_t largest = words[1 + k], smallest = ~words[1 + count + k];
        if (smallest != largest)
            return TVI_REFUSE("%s: %s must be the same on all ranks, but ranges from %" PRId64
                              " to %" PRId64,
                              call, values[k].name, smallest, largest);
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
    return tvi_is_single_rank(comm) ? TV_OK : comm->transport->combine(comm, how, count, values);
}

tv_status tvi_comm_sum(tv_comm *comm, tv_status status, int count, int64_t *values)
{
    return combine(comm, status, TVI_SUM_INT64, count, values);
}

tv_status tvi_comm_max(tv_comm *comm, tv_status status, int count, int64_t *values)
{
    return combine(comm, status, TVI_MAX_INT64, count, values);
}
