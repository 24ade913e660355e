/* The 7-point Laplacian, with the first grid coordinate running fastest. */
#include <stdio.h>
#include <stdlib.h>

#include "tools/solve/solve.h"

enum { STENCIL_POINTS = 7 };

/* An imaginary part stays the zero that calloc made it. */
static void append(tv_csr *csr, int64_t *count, int64_t column, float value)
{
    void *element = (char *)csr->values + (size_t)*count * tv_type_size(csr->type);
    if (tv_type_real(csr->type) == TV_FLOAT)
        *(float *)element = value;
    else
        *(double *)element = value;
    csr->indices[(*count)++] = column;
}

static void append_row(tv_csr *csr, int64_t *count, int64_t row, int64_t side)
{
    const int64_t strides[] = {1, side, side * side};
    const int64_t point[] = {row % side, row / side % side, row / strides[2]};
    for (int axis = 2; axis >= 0; --axis)
        if (point[axis] > 0)
            append(csr, count, row - strides[axis], -1);
    append(csr, count, row, 6);
    for (int axis = 0; axis <= 2; ++axis)
        if (point[axis] < side - 1)
            append(csr, count, row + strides[axis], -1);
}

static tv_status check_size(int64_t side, int64_t rows, tv_type type, int ranks_on_node)
{
    if (rows > INT32_MAX)
        return REFUSE("--poisson %" PRId64 " would put %" PRId64
                      " rows on one rank, past the limit of %" PRId32 "; use more ranks",
                      side, rows, INT32_MAX);
    /* These rows, and the library's copy with its narrower indices, are in memory together. */
    const size_t entry_bytes = sizeof(int64_t) + sizeof(int32_t) + 2 * tv_type_size(type);
    const size_t row_bytes = sizeof(int64_t) + tv_type_size(type) + STENCIL_POINTS * entry_bytes;
    char purpose[64];
    (void)snprintf(purpose, sizeof purpose, "--poisson %" PRId64, side);
    return tv_device_check_memory(TV_BACKEND_HOST, 0, ranks_on_node,
                                  (double)rows * (double)row_bytes, purpose);
}

tv_status build_poisson(tv_csr *csr, const tv_layout *layout, int64_t side, tv_type type,
                        int ranks_on_node)
{
    const int64_t rows = tv_layout_local_rows(layout), first = tv_layout_first_row(layout);
    TRY(check_size(side, rows, type, ranks_on_node));
    const int64_t capacity = STENCIL_POINTS * rows + 1; /* a rank may have no row */
    *csr = (tv_csr){
        .rows = rows,
        .row_starts = calloc(rows + 1, sizeof(int64_t)),
        .indices = calloc(capacity, sizeof(int64_t)),
        .type = type,
        .values = calloc(capacity, tv_type_size(type)),
    };
    if (!csr->row_starts || !csr->indices || !csr->values)
        return tv_fail(TV_ERROR_MEMORY, "no host memory for --poisson %" PRId64, side);
    int64_t count = 0;
    for (int64_t i = 0; i < rows; ++i) {
        append_row(csr, &count, first + i, side);
        csr->row_starts[i + 1] = count;
    }
    return TV_OK;
}
