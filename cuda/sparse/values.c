/* New values for a matrix. On one device the format depends on the pattern alone, so the new arrays
 * are formatted as the old ones were, and all but the values must come out the same. */
#include <stdlib.h>
#include <string.h>

#include "cuda/sparse/format.h"
#include "cuda/transfer/transfer.h"

static tv_status refuse_pattern(const char *call)
{
    return TVI_REFUSE("%s: the pattern is not the matrix's: as many nonzeros, but in other places",
                      call);
}

static bool knows_all_columns(const tvi_column_map *map, const tvi_csr *csr)
{
    for (int64_t k = 0; map->owned < csr->columns && k < tvi_csr_start(csr, csr->rows); ++k) {
        const int64_t column = tvi_csr_column(csr, k);
        if (column >= map->first && column < map->first + map->owned)
            continue;
        const int64_t ghost = tvi_count_below(map->ghosts, map->ghost_count, column);
        if (ghost == map->ghost_count || map->ghosts[ghost] != column)
            return false;
    }
    return true;
}

static tv_status compare_array(const char *call, const tv_sparse *a, const sparse_format *format,
                               sparse_array array)
{
    const int64_t bytes = a->bytes[array];
    if (format->bytes[array] != bytes)
        return refuse_pattern(call);
    if (bytes == 0)
        return TV_OK;
    void *old = tvi_allocate(bytes, 1);
    if (!old)
        return TV_ERROR_MEMORY;
    const tvk_transfer_task download =
        tvi_bytes_transfer(TVK_TO_HOST, bytes, old, a->arrays[array]->data);
    tv_status status = tvi_transfer(a->context->queue, &download);
    if (status == TV_OK && memcmp(old, format->arrays[array], (size_t)bytes) != 0)
        status = refuse_pattern(call);
    free(old);
    return status;
}

tv_status tvi_sparse_stage_values(const char *call, const tv_sparse *a, const tvi_csr *csr,
                                  void **staged)
{
    *staged = NULL;
    TVI_TRY(tvi_check_not_recording(call, a->context));
    TVI_TRY(tvi_check_host_type(call, "values", csr->type, a->type));
    if (tvi_csr_start(csr, csr->rows) != a->nonzeros)
        return TVI_REFUSE("%s: the pattern has %" PRId64 " nonzeros, but the matrix %" PRId64, call,
                          tvi_csr_start(csr, csr->rows), a->nonzeros);
    const tvi_column_map map = {a->first_column, a->columns, a->ghost_count, a->ghosts};
    if (!knows_all_columns(&map, csr))
        return refuse_pattern(call);

    sparse_format format;
    tv_status status = tvg_format_slices(call, a->context, csr, &map, &format);
    for (sparse_array array = SLICES; array < SPARSE_ARRAYS; ++array) {
        if (array == VALUES)
            continue;
        if (status == TV_OK)
            status = compare_array(call, a, &format, array);
        free(format.arrays[array]);
    }
    if (status == TV_OK)
        *staged = format.arrays[VALUES];
    else
        free(format.arrays[VALUES]);
    return status;
}

tv_status tvi_sparse_write_values(tv_sparse *a, const void *staged)
{
    const tvk_transfer_task upload = tvi_bytes_transfer(TVK_TO_DEVICE, a->bytes[VALUES],
                                                        (void *)staged, a->arrays[VALUES]->data);
    return tvi_transfer(a->context->queue, &upload);
}

tv_status tv_sparse_set_values_as(tv_sparse *a, const int64_t *row_starts, const int64_t *indices,
                                  tv_type type, const void *values, int base)
{
    const char *const call = "tv_sparse_set_values";
    TVI_TRACE(call);
    TVI_TRY(tvi_check_pointer(call, "a", a));
    tvi_csr csr = {0, a->rows, a->columns, row_starts, indices, type, values, base, NULL};
    TVI_TRY(tvi_csr_tidy(call, &csr));
    void *staged = NULL;
    tv_status status = tvi_sparse_stage_values(call, a, &csr, &staged);
    if (status == TV_OK)
        status = tvi_sparse_write_values(a, staged);
    free(staged);
    free(csr.copy);
    return status;
}
