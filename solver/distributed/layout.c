#include <stdlib.h>
#include <string.h>

#include "cuda/runtime/checks.h"
#include "cuda/sparse/csr.h"
#include "solver/comm/collective.h"

struct tv_layout {
    atomic_long holders;
    tv_comm *comm;
    int64_t starts[];
};

/* Turns each rank's count, in starts[rank + 1], into the end of its range. */
static tv_status accumulate(const char *call, int size, int64_t *starts)
{
    for (int rank = 0; rank < size; ++rank)
        if (__builtin_add_overflow(starts[rank], starts[rank + 1], &starts[rank + 1]))
            return TVI_REFUSE("%s: the ranks' rows add up to more than %" PRId64, call, INT64_MAX);
    return TV_OK;
}

static tv_status create(const char *call, tv_layout **layout, tv_comm *comm, tv_status status,
                        int64_t local_rows)
{
    const int size = tv_comm_size(comm);
    tv_layout *made = NULL;
    if (layout)
        *layout = NULL;
    if (status == TV_OK)
        status = tvi_check_pointer(call, "layout", layout);
    if (status == TV_OK) {
        made = tvi_allocate(1, sizeof *made + ((size_t)size + 1) * sizeof(int64_t));
        status = made ? TV_OK : TV_ERROR_MEMORY;
    }
    status = tvi_agree(comm, status);
    if (status == TV_OK) {
        made->starts[tv_comm_rank(comm) + 1] = local_rows;
        status = tvi_comm_sum(comm, TV_OK, size, made->starts + 1);
    }
    if (status == TV_OK)
        status = accumulate(call, size, made->starts);
    if (status != TV_OK) {
        free(made);
        return status;
    }
    atomic_init(&made->holders, 1);
    made->comm = tvi_comm_hold(comm);
    *layout = made;
    return TV_OK;
}

tv_status tv_layout_create(tv_layout **layout, tv_comm *comm, int64_t local_rows)
{
    const tv_status status = tvi_check_count(__func__, "local_rows", local_rows);
    return create(__func__, layout, comm, status, local_rows);
}

tv_status tv_layout_create_even(tv_layout **layout, tv_comm *comm, int64_t global_rows)
{
    tv_status status = tvi_check_count(__func__, "global_rows", global_rows);
    status = tvi_comm_check_same(comm, status, __func__, "global_rows", global_rows);
    const int size = tv_comm_size(comm);
    const int64_t share = global_rows / size + (tv_comm_rank(comm) < global_rows % size);
    return create(__func__, layout, comm, status, share);
}

tv_layout *tvi_layout_hold(tv_layout *layout)
{
    atomic_fetch_add(&layout->holders, 1);
    return layout;
}

void tv_layout_free(tv_layout *layout)
{
    if (!layout || atomic_fetch_sub(&layout->holders, 1) > 1)
        return;
    tv_comm_free(layout->comm);
    free(layout);
}

const int64_t *tvi_layout_starts(const tv_layout *layout)
{
    return layout->starts;
}

bool tvi_layouts_match(const tv_layout *a, const tv_layout *b)
{
    return memcmp(a->starts, b->starts, ((size_t)tv_comm_size(a->comm) + 1) * sizeof(int64_t)) == 0;
}

tv_comm *tv_layout_comm(const tv_layout *layout)
{
    return layout ? layout->comm : NULL;
}

int64_t tv_layout_global_rows(const tv_layout *layout)
{
    return layout ? layout->starts[tv_comm_size(layout->comm)] : 0;
}

int64_t tv_layout_first_row(const tv_layout *layout)
{
    return layout ? layout->starts[tv_comm_rank(layout->comm)] : 0;
}

int64_t tv_layout_local_rows(const tv_layout *layout)
{
    return layout ? layout->starts[tv_comm_rank(layout->comm) + 1] - tv_layout_first_row(layout)
                  : 0;
}

int tv_layout_owner(const tv_layout *layout, int64_t row)
{
    if (row < 0 || row >= tv_layout_global_rows(layout))
        return -1;
    return (int)tvi_count_below(layout->starts, tv_comm_size(layout->comm), row + 1) - 1;
}
