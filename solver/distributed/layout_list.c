/* Layouts from lists of global rows. A rank keeps its own list and an equally long part of a
 * directory, which tells where any global row lies, so no rank holds anything of global size. */
#include <stdlib.h>

#include "cuda/runtime/checks.h"
#include "solver/distributed/layout.h"

static const char create_call[] = "tv_layout_create_listed";

enum { UNOWNED = -1 };

static tv_status check_list(const char *call, int64_t count, const int64_t *rows, int base)
{
    TVI_TRY(tvi_check_count(call, "count", count));
    if (count > INT32_MAX)
        return TVI_REFUSE("%s: count is %" PRId64 ", past the limit of %d", call, count, INT32_MAX);
    TVI_TRY(tvi_check_base(call, base));
    return count > 0 ? tvi_check_pointer(call, "the list of rows", rows) : TV_OK;
}

static tv_status check_from_base(const tv_comm *comm, int64_t count, const int64_t *rows, int base)
{
    for (int64_t k = 0; k < count; ++k)
        if (rows[k] < base)
            return TVI_REFUSE("%s: entry %" PRId64 " of rank %d's list is row %" PRId64
                              ", but rows count from %d",
                              create_call, k + base, tv_comm_rank(comm), rows[k], base);
    return TV_OK;
}

static bool is_own_range(const tv_layout *layout, const int64_t *rows, int base)
{
    const int64_t first = tv_layout_first_row(layout), count = tv_layout_local_rows(layout);
    for (int64_t k = 0; k < count; ++k)
        if (rows[k] - base != first + k)
            return false;
    return true;
}

static tv_status keep_list(tv_layout *layout, const int64_t *rows, int base)
{
    const int64_t count = tv_layout_local_rows(layout);
    tvk_row_table *own = &layout->own;
    own->bits = 1;
    while (INT64_C(1) << own->bits < 2 * count)
        ++own->bits;
    own->rows = tvi_allocate(count, sizeof *own->rows);
    own->buckets = tvi_allocate(INT64_C(1) << own->bits, sizeof *own->buckets);
    layout->directory = tvi_allocate(count, sizeof *layout->directory);
    if (!own->rows || !own->buckets || !layout->directory)
        return TV_ERROR_MEMORY;
    for (int64_t k = 0; k < count; ++k) {
        own->rows[k] = rows[k] - base;
        *tvk_bucket_of(own, own->rows[k]) = (uint32_t)k + 1;
        layout->directory[k] = UNOWNED;
    }
    return TV_OK;
}

static tv_status refuse_repeat(const tv_layout *layout, int64_t row, const int64_t positions[2],
                               int base)
{
    const int one = tvi_layout_rank_at(layout, positions[0]);
    const int other = tvi_layout_rank_at(layout, positions[1]);
    return TVI_REFUSE("%s: row %" PRId64 " is owned twice: it is entry %" PRId64
                      " of rank %d's list, and entry %" PRId64 " of rank %d's",
                      create_call, row + base, positions[0] - layout->starts[one] + base, one,
                      positions[1] - layout->starts[other] + base, other);
}

/* Enters the claims on this rank's part of the directory. Of rows that are claimed twice, it names
 * the lowest. Rows past the end reach the last rank, and are left to check_all_owned. */
static tv_status enter_claims(tv_layout *layout, int64_t count, const int64_t *rows,
                              const int64_t *positions, int base)
{
    const int64_t first = tv_layout_first_row(layout), end = first + tv_layout_local_rows(layout);
    int64_t repeated = end, claims[2] = {0};
    for (int64_t k = 0; k < count; ++k) {
        if (rows[k] >= end)
            continue;
        int64_t *entry = &layout->directory[rows[k] - first];
        if (*entry == UNOWNED) {
            *entry = positions[k];
        } else if (rows[k] < repeated) {
            repeated = rows[k];
            claims[0] = *entry;
            claims[1] = positions[k];
        }
    }
    return repeated == end ? TV_OK : refuse_repeat(layout, repeated, claims, base);
}

/* Collective. */
static tv_status fill_directory(tv_layout *layout, tv_status status, int base)
{
    const int64_t count = tv_layout_local_rows(layout);
    int64_t *positions = tvi_allocate(count, sizeof *positions);
    int64_t *claimed_rows = NULL, *claimed_positions = NULL;
    for (int64_t k = 0; positions && k < count; ++k)
        positions[k] = tv_layout_first_row(layout) + k;

    tvi_delivery claims;
    status =
        tvi_layout_plan_delivery(create_call, &claims, layout, positions ? status : TV_ERROR_MEMORY,
                                 count, layout->own.rows);
    TVI_THEN(status, tvi_deliver(&claims, layout->own.rows, &claimed_rows));
    TVI_THEN(status, tvi_deliver(&claims, positions, &claimed_positions));
    TVI_THEN(status, enter_claims(layout, claims.received, claimed_rows, claimed_positions, base));
    tvi_delivery_free(&claims);
    free(positions);
    free(claimed_rows);
    free(claimed_positions);
    return tvi_agree(layout->comm, status);
}

/* Once no row is owned twice, there is a row without an owner for each one past the end. Either may
 * be the caller's mistake, so the message names the first of both. Collective. */
static tv_status check_all_owned(const tv_layout *layout, int base)
{
    const int64_t count = tv_layout_local_rows(layout), all = tv_layout_global_rows(layout);
    int64_t negated_gap = -all;
    for (int64_t k = count - 1; k >= 0; --k)
        if (layout->directory[k] == UNOWNED)
            negated_gap = -(tv_layout_first_row(layout) + k);
    TVI_TRY(tvi_comm_max(layout->comm, TV_OK, 1, &negated_gap));

    tv_status status = TV_OK;
    for (int64_t k = 0; k < count && status == TV_OK; ++k)
        if (layout->own.rows[k] >= all)
            status = TVI_REFUSE("%s: row %" PRId64 " is owned by no rank, and entry %" PRId64
                                " of rank %d's list is row %" PRId64 "; the lists have %" PRId64
                                " rows in all, which must be numbered from %d without a gap",
                                create_call, base - negated_gap, k + base,
                                tv_comm_rank(layout->comm), layout->own.rows[k] + base, all, base);
    return tvi_agree(layout->comm, status);
}

/* Collective. Lists that are the ranks' ranges need none of this. */
static tv_status renumber(tv_layout *layout, const int64_t *rows, int base)
{
    int64_t differs = !is_own_range(layout, rows, base);
    TVI_TRY(tvi_comm_max(layout->comm, TV_OK, 1, &differs));
    if (!differs)
        return TV_OK;
    TVI_TRY(fill_directory(layout, keep_list(layout, rows, base), base));
    return check_all_owned(layout, base);
}

tv_status tv_layout_create_listed(tv_layout **layout, tv_comm *comm, int64_t count,
                                  const int64_t *rows, int base)
{
    TVI_TRACE(create_call);
    tv_status status = check_list(create_call, count, rows, base);
    TVI_THEN(status, check_from_base(comm, count, rows, base));
    TVI_TRY(tvi_layout_create(create_call, layout, comm, status, count));
    status = renumber(*layout, rows, base);
    if (status != TV_OK) {
        tv_layout_free(*layout);
        *layout = NULL;
    }
    return status;
}

static tv_status copy_checked(const char *call, const tv_layout *layout, int64_t count,
                              const int64_t *rows, int base, int64_t **copy)
{
    TVI_TRY(check_list(call, count, rows, base));
    *copy = tvi_allocate(count, sizeof **copy);
    if (!*copy)
        return TV_ERROR_MEMORY;
    const int64_t all = tv_layout_global_rows(layout);
    for (int64_t k = 0; k < count; ++k) {
        if (rows[k] < base || rows[k] - base >= all)
            return TVI_REFUSE("%s: rank %d wants row %" PRId64 ", but the rows are %d to %" PRId64,
                              call, tv_comm_rank(layout->comm), rows[k], base, all - 1 + base);
        (*copy)[k] = rows[k] - base;
    }
    return TV_OK;
}

/* The rank whose range holds a number has the answer, in its directory or in its own list. */
tv_status tvi_layout_look_up(const char *call, const tv_layout *layout, tv_status status,
                             tvi_numbering wanted, int64_t count, int64_t *numbers)
{
    const int64_t *answers = wanted == TVI_POSITIONS ? layout->directory : layout->own.rows;
    tvi_delivery questions;
    int64_t *asked = NULL;
    status = tvi_layout_plan_delivery(call, &questions, layout, status, count, numbers);
    TVI_THEN(status, tvi_deliver(&questions, numbers, &asked));
    for (int64_t k = 0; status == TV_OK && k < questions.received; ++k)
        asked[k] = answers[asked[k] - tv_layout_first_row(layout)];
    TVI_THEN(status, tvi_delivery_reply(&questions, TV_OK, sizeof *asked, asked, numbers));
    tvi_delivery_free(&questions);
    free(asked);
    return status;
}

tv_status tvi_layout_find(const char *call, const tv_layout *layout, tv_status status,
                          int64_t count, const int64_t *rows, int base, int64_t **positions)
{
    *positions = NULL;
    TVI_THEN(status, copy_checked(call, layout, count, rows, base, positions));
    TVI_TRY(tvi_agree(layout->comm, status));
    if (!tvi_layout_is_listed(layout))
        return TV_OK;
    return tvi_layout_look_up(call, layout, TV_OK, TVI_POSITIONS, count, *positions);
}

tv_status tv_layout_find_owners(const tv_layout *layout, int64_t count, const int64_t *rows,
                                int base, int owners[])
{
    TVI_REQUIRE(layout);
    int64_t *positions = NULL;
    tv_status status = count > 0 ? tvi_check_pointer(__func__, "owners", owners) : TV_OK;
    status = tvi_layout_find(__func__, layout, status, count, rows, base, &positions);
    for (int64_t k = 0; status == TV_OK && k < count; ++k)
        owners[k] = tvi_layout_rank_at(layout, positions[k]);
    free(positions);
    return status;
}
