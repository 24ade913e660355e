#include "solver/distributed/layout.h"

#include <stdlib.h>

#include "base/sorted.h"
#include "cuda/runtime/checks.h"

/* Turns each rank's count, in starts[rank + 1], into the end of its range. */
static tv_status accumulate(const char *call, int size, int64_t *starts)
{
    for (int rank = 0; rank < size; ++rank)
        if (__builtin_add_overflow(starts[rank], starts[rank + 1], &starts[rank + 1]))
            return TVI_REFUSE("%s: the ranks' rows add up to more than %" PRId64, call, INT64_MAX);
    return TV_OK;
}

tv_status tvi_layout_create(const char *call, tv_layout **layout, tv_comm *comm, tv_status status,
                            int64_t local_rows)
{
    const int size = tv_comm_size(comm);
    tv_layout *made = NULL;
    if (layout)
        *layout = NULL;
    TVI_THEN(status, tvi_check_pointer(call, "layout", layout));
    if (status == TV_OK) {
        made = tvi_allocate(1, sizeof *made + ((size_t)size + 1) * sizeof(int64_t));
        status = made ? TV_OK : TV_ERROR_MEMORY;
    }
    status = tvi_agree(comm, status);
    if (status == TV_OK) {
        made->starts[tv_comm_rank(comm) + 1] = local_rows;
        status = tvi_comm_sum(comm, TV_OK, size, made->starts + 1);
    }
    TVI_THEN(status, accumulate(call, size, made->starts));
    if (status != TV_OK) {
        free(made);
        return status;
    }
    made->comm = tvi_comm_hold(comm);
    *layout = made;
    return TV_OK;
}

tv_status tv_layout_create(tv_layout **layout, tv_comm *comm, int64_t local_rows)
{
    const tv_status status = tvi_check_count(__func__, "local_rows", local_rows);
    return tvi_layout_create(__func__, layout, comm, status, local_rows);
}

tv_status tv_layout_create_even(tv_layout **layout, tv_comm *comm, int64_t global_rows)
{
    tv_status status = tvi_check_count(__func__, "global_rows", global_rows);
    status = tvi_comm_check_same(comm, status, __func__, "global_rows", global_rows);
    const int size = tv_comm_size(comm);
    const int64_t share = global_rows / size + (tv_comm_rank(comm) < global_rows % size);
    return tvi_layout_create(__func__, layout, comm, status, share);
}

tv_layout *tvi_layout_hold(tv_layout *layout)
{
    tvi_hold(&layout->holds);
    return layout;
}

void tv_layout_free(tv_layout *layout)
{
    if (!layout || !tvi_release_last(&layout->holds))
        return;
    tv_comm_free(layout->comm);
    free(layout->own.rows);
    free(layout->own.buckets);
    free(layout->directory);
    free(layout);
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

int64_t tv_layout_global_row(const tv_layout *layout, int64_t local_row)
{
    if (local_row < 0 || local_row >= tv_layout_local_rows(layout))
        return -1;
    if (tvi_layout_is_listed(layout))
        return layout->own.rows[local_row];
    return tv_layout_first_row(layout) + local_row;
}

int64_t tv_layout_local_row(const tv_layout *layout, int64_t row)
{
    if (row < 0 || row >= tv_layout_global_rows(layout))
        return -1;
    return tvi_layout_local_row(layout, row);
}

int tvi_layout_rank_at(const tv_layout *layout, int64_t position)
{
    /* The last rank takes what lies past the end. */
    return (int)tvi_count_below(layout->starts + 1, tv_comm_size(layout->comm) - 1,
                                position < INT64_MAX ? position + 1 : position);
}

int tv_layout_owner(const tv_layout *layout, int64_t row)
{
    if (row < 0 || row >= tv_layout_global_rows(layout))
        return -1;
    if (!tvi_layout_is_listed(layout))
        return tvi_layout_rank_at(layout, row);
    return tv_layout_local_row(layout, row) >= 0 ? tv_comm_rank(layout->comm) : TV_ANOTHER_RANK;
}

tv_status tvi_layout_plan_delivery(const char *call, tvi_delivery *delivery,
                                   const tv_layout *layout, tv_status status, int64_t count,
                                   const int64_t *positions)
{
    int *ranks = status == TV_OK ? tvi_allocate(count, sizeof *ranks) : NULL;
    if (!ranks)
        TVI_THEN(status, TV_ERROR_MEMORY);
    for (int64_t k = 0; ranks && k < count; ++k)
        ranks[k] = tvi_layout_rank_at(layout, positions[k]);
    status = tvi_delivery_plan(call, delivery, layout->comm, status, count, ranks);
    free(ranks);
    return status;
}

bool tvi_have_same_own_rows(const tv_layout *a, const tv_layout *b)
{
    const int64_t rows = tv_layout_local_rows(a);
    if (rows != tv_layout_local_rows(b) || tv_layout_first_row(a) != tv_layout_first_row(b))
        return false;
    const bool are_ranges = !tvi_layout_is_listed(a) && !tvi_layout_is_listed(b);
    for (int64_t row = 0; a != b && !are_ranges && row < rows; ++row)
        if (tv_layout_global_row(a, row) != tv_layout_global_row(b, row))
            return false;
    return true;
}

tv_status tvi_layouts_match(const tv_layout *a, const tv_layout *b, bool *match)
{
    int64_t differ = !tvi_have_same_own_rows(a, b);
    TVI_TRY(tvi_comm_max(a->comm, TV_OK, 1, &differ));
    *match = !differ;
    return TV_OK;
}
