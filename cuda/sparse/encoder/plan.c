/* Groups rows into slices by their lengths. Neighbours stay together where that pads little, which
 * keeps diagonals whole and accesses coalesced; the other rows of a window are sorted by length. */
#include <string.h>

#include "cuda/sparse/encoder/format.h"

/* A larger window pads less, but scatters a slice's rows further. */
enum { WINDOW_ROWS = 4096 };

static void add_slice(sparse_plan *plan, tvk_slice_kind kind, int64_t row, sparse_stage stage,
                      int64_t first, int64_t end)
{
    plan->slices[plan->slice_count++] =
        (planned_slice){{.row = (uint32_t)row, .kind = (uint8_t)kind}, stage, false, first, end};
}

static int64_t pieces_of_row(const tvk_csr *csr, int64_t row)
{
    const int64_t length = tvk_row_length(csr, row);
    return length <= TVK_PIECE_ENTRIES ? 0 : tvk_divide_up(length, TVK_PIECE_ENTRIES);
}

static void add_long_row(sparse_plan *plan, const tvk_csr *csr, int64_t row)
{
    const int64_t start = csr->starts[row], end = csr->starts[row + 1];
    if (pieces_of_row(csr, row) == 0) {
        add_slice(plan, TVK_LONG_ROW, row, STAGE_INTERIOR, start, end);
        return;
    }
    for (int64_t first = start; first < end; first += TVK_PIECE_ENTRIES)
        add_slice(plan, TVK_PIECE, plan->pieces++, STAGE_INTERIOR, first,
                  tvk_min(first + TVK_PIECE_ENTRIES, end));
}

static void add_joins(sparse_plan *plan, const tvk_csr *csr)
{
    for (int64_t row = 0, first = 0; first < plan->pieces; ++row) {
        const int64_t end = first + pieces_of_row(csr, row);
        if (end > first) {
            add_slice(plan, TVK_JOINED_ROW, row, STAGE_JOINS, first, end);
            ++plan->joins;
        }
        first = end;
    }
}

/* Whether these rows are short, and padding them to the longest adds at most a quarter. */
static bool are_alike(const tvk_csr *csr, int64_t first, int64_t end)
{
    int64_t longest = 0;
    for (int64_t row = first; row < end; ++row)
        if (tvk_row_length(csr, row) > longest)
            longest = tvk_row_length(csr, row);
    const int64_t entries = csr->starts[end] - csr->starts[first];
    return longest <= TVK_SHORT_ROW && 4 * longest * (end - first) <= 5 * entries;
}

/* A counting sort, longest first, which keeps rows of one length in their order. */
static void sort_by_length(const tvk_csr *csr, const int32_t *rows, int count, int32_t *list)
{
    int places[TVK_SHORT_ROW + 2] = {0};
    for (int k = 0; k < count; ++k)
        ++places[TVK_SHORT_ROW - tvk_row_length(csr, rows[k]) + 1];
    for (int key = 0; key < TVK_SHORT_ROW; ++key)
        places[key + 1] += places[key];
    for (int k = 0; k < count; ++k)
        list[places[TVK_SHORT_ROW - tvk_row_length(csr, rows[k])]++] = rows[k];
}

static void add_listed_rows(sparse_plan *plan, const tvk_csr *csr, row_order order,
                            const int32_t *rows, int count)
{
    int32_t *list = plan->row_list + plan->listed_rows;
    if (order == ROWS_BY_LENGTH)
        sort_by_length(csr, rows, count, list);
    else
        memcpy(list, rows, (size_t)count * sizeof *rows);
    for (int k = count; k % TVK_SLICE_LANES != 0; ++k)
        list[k] = -1;
    for (int k = 0; k < count; k += TVK_SLICE_LANES) {
        add_slice(plan, TVK_LISTED_ROWS, plan->listed_rows, STAGE_INTERIOR, 0, 0);
        plan->listed_rows += TVK_SLICE_LANES;
    }
}

static void add_window(sparse_plan *plan, const tvk_csr *csr, row_order order, int64_t start,
                       int64_t window_end)
{
    int32_t uneven[WINDOW_ROWS];
    int uneven_count = 0;
    for (int64_t first = start; first < window_end; first += TVK_SLICE_LANES) {
        const int64_t end = tvk_min(first + TVK_SLICE_LANES, window_end);
        if (are_alike(csr, first, end)) {
            add_slice(plan, TVK_CONSECUTIVE_ROWS, first, STAGE_INTERIOR, 0, 0);
            continue;
        }
        for (int64_t row = first; row < end; ++row) {
            if (tvk_row_length(csr, row) > TVK_SHORT_ROW)
                add_long_row(plan, csr, row);
            else
                uneven[uneven_count++] = (int32_t)row;
        }
    }
    add_listed_rows(plan, csr, order, uneven, uneven_count);
}

tv_status tvg_plan_slices_on_host(const tvk_csr *csr, row_order order, sparse_plan *plan)
{
    const int64_t groups = csr->rows / TVK_SLICE_LANES + 1;
    int64_t most_slices = groups;
    for (int64_t row = 0; row < csr->rows; ++row)
        if (tvk_row_length(csr, row) > TVK_SHORT_ROW)
            most_slices += 1 + pieces_of_row(csr, row);

    *plan = (sparse_plan){.slices = tvi_allocate(most_slices, sizeof *plan->slices),
                          .row_list = tvi_allocate(groups * TVK_SLICE_LANES, sizeof(int32_t))};
    if (!plan->slices || !plan->row_list)
        return TV_ERROR_MEMORY;
    for (int64_t start = 0; start < csr->rows; start += WINDOW_ROWS)
        add_window(plan, csr, order, start, tvk_min(start + WINDOW_ROWS, csr->rows));
    add_joins(plan, csr);
    return TV_OK;
}
